"""Every option, once. The commands, the Python API, and the studio's routes and form use it.

To add an option, add a field. Its first argument reads and checks the value, and the second names
the commands that take it. `entry.py` explains the rest.
"""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from musicrnn.analysis.similarity.fingerprints import WINDOW_NOTES
from musicrnn.analysis.style.plan import Role
from musicrnn.biases import Biases
from musicrnn.grooves.genre import GENRES, load_genre, parse_genre
from musicrnn.harmony import METHODS, PATTERNS
from musicrnn.model import BAND, ModelLike
from musicrnn.nn.cells import CELLS
from musicrnn.options import readers
from musicrnn.options.entry import Entry, option
from musicrnn.options.kinds import AsGiven, Choice, File, Music, Number, Switch, Text
from musicrnn.options.moods import MOODS, Character, character
from musicrnn.options.readers import GivenNotes
from musicrnn.parsing.chord_symbols import Progression
from musicrnn.parsing.forms import READY_MADE, Form, parse_form
from musicrnn.parsing.instruments import EVERYDAY_NAMES, INSTRUMENTS
from musicrnn.parsing.sight_reading import NOTE_VALUES, parse_leap, parse_note_values
from musicrnn.parsing.theory import SCALES, parse_bars, parse_meter, parse_range
from musicrnn.piece import MAX_BPM, MIN_BPM, STRAIGHT, Key, Meter, Piece, Texture

if TYPE_CHECKING:
    from musicrnn.analysis.tidy import Reading
    from musicrnn.grooves.groove import Groove

MAX_BARS = 1024
TEMPOS = Number(float(MIN_BPM), MAX_BPM, "BPM")
MODERATE = 0.5  # the amount of `humanize` in the sound of a composed piece

_EDITS = "rework arrange"
_WRITES_NOTES = f"compose {_EDITS}"
_SAMPLES = f"{_WRITES_NOTES} jam"
_WRITES_MUSIC = f"{_WRITES_NOTES} harmonize"
_OPENS_A_FILE = f"{_EDITS} harmonize render play"
_SOUNDS = f"{_WRITES_MUSIC} render play jam"
_READS_FOLDERS = "train evaluate inspect"

STYLE, PITCH, RHYTHM, SHAPE = "Style", "Key and chords", "Rhythm", "Length and form"
_YOURS, _READING, _CHANCE = "Your notes", "Sight-reading", "Takes and chance"
_CHANGE, _INPUT, _SOUND, _SCORE, _OUTPUT = "Change", "Input", "Sound", "Score", "Output"

_KEYS = (
    "major", "minor", *(f"{tonic} major" for tonic in ("C", "G", "D", "A", "F", "Bb", "Eb")),
    *(f"{tonic} minor" for tonic in "AEBDGC"), "D dorian", "A mixolydian",
)  # fmt: skip
_METERS = "4/4", "3/4", "2/4", "2/2", "6/8", "9/8", "12/8", "5/4", "7/8"
_FORMS = "song", "blues", "rondo", "intro:4 verse chorus outro", "AABA", "AABB", "ABAC", "AA'BA"
_INSTRUMENTS = dict.fromkeys([*EVERYDAY_NAMES, *map(str.lower, INSTRUMENTS)])


# fmt: off
@dataclass(frozen=True)
class Options:
    """The options of one call, read and checked. What is None or empty was left open."""

    bar_range: tuple[int, int] | None = option(
        Text(parse_bars, "FIRST-LAST", "-"), _EDITS, _CHANGE,
        "Bars to compose anew, as a sequencer counts.",
        {"arrange": "Where the new parts play. Default: throughout."}, keyword="bars", label="Bars",
    )
    vary: float | None = option(
        Number(0.0, 1, "SHARE"), "rework", _CHANGE, "The share of the notes to change, 0 to 1.",
        label="Vary",
    )
    keep: str | None = option(
        Choice(("rhythm", "pitches"), "one of the two", "rhythm|pitches"), "rework", _CHANGE,
        "Hold one, and change the other.", label="Same",
    )
    extend: int | None = option(
        Number(1, MAX_BARS), "rework", _CHANGE, "Go on for so many more bars.",
    )
    only: tuple[str, ...] = option(
        Text(readers.read_names, "PARTS", ","), "rework", _CHANGE,
        "The parts to write, such as Keys,Bass.", default=(), label="Tracks",
    )
    add: tuple[Role, ...] = option(
        Text(readers.read_roles, "ROLES", ","), "arrange", _CHANGE,
        f"Any of {', '.join(readers.ROLES)}. Default: what a small band lacks.",
        default=(), label="Add",
    )
    vocal: int | None = None  # set by `add`: the place in it of a melody that is to be sung

    input: str | None = option(
        AsGiven("NAME"), "jam", _INPUT,
        "The MIDI port that you play on. `musicrnn ports` lists them.",
    )
    pause: float = option(
        Number(0.2, 30, "SECONDS"), "jam", _INPUT, "The silence that ends your turn. Default: 1.",
        default=1.0,
    )
    texture: Texture | None = option(
        Choice(("melody", "full"), "a texture", "melody|full"), "train inspect", _INPUT,
        "Take the melody alone (the default), or every part.", functions="train read",
        label="Learn",
    )
    track: str | None = option(
        Text(str, "NAME|N"), f"{_EDITS} harmonize {_READS_FOLDERS}", _INPUT,
        "The part with the melody. Default: the likeliest.",
        functions=f"{_EDITS} harmonize train evaluate read",
    )
    tune: int | None = option(
        Number(1, 1_000_000), _OPENS_A_FILE, _INPUT,
        "Which tune or song of a file that holds several. Default: the first.", functions="",
    )
    valid: Any = option(
        AsGiven("FOLDER"), "train", _INPUT, "Pieces to measure on. Default: a tenth of the others.",
    )
    against: Path | None = option(
        File("FOLDER"), "inspect", _INPUT,
        "Name the longest passage that each melody shares with a file in this folder.",
    )

    model: ModelLike | None = option(
        AsGiven("STYLE|FILE"), f"{_WRITES_MUSIC} jam evaluate", STYLE,
        "A bundled style, or a model file. Default: folk.",
        {
            "rework": "The style. Default: one that suits the file, for the melody alone. One of"
            " the full texture reworks every pitched part.",
            "arrange": "band, the default; piano; or a model tuned from base.",
            "harmonize": "A file from `train --harmoniser`, or a style such as hymn to write the"
            " voices.",
        },
        label="Style",
    )
    mood: str | None = option(
        Choice(MOODS, "a mood"), "compose arrange", STYLE, f"{', '.join(MOODS).capitalize()}.",
        label="Mood",
    )
    genre: str | None = option(
        Choice(GENRES, "a genre", parse=parse_genre), "compose arrange", STYLE,
        f"{', '.join(GENRES).capitalize()}.", label="Genre",
    )
    groove: tuple[Groove, ...] = option(
        Music(readers.read_groove, "FILE", is_file=True), "compose arrange", STYLE,
        "Play as this file's band does. It borrows the file's figures, and not its melody.",
        default=(), label="Groove of take",
    )
    accompany: str | None = option(
        Choice(("auto", *PATTERNS, BAND), "a pattern", "[PATTERN]", bare="auto"),
        "compose harmonize", STYLE,
        f"Chords and a bass: {', '.join(PATTERNS)}, or a learned band. Default: by the meter.",
        label="Accompaniment", example="If asked for",
    )
    instrument: tuple[int, ...] = option(
        Text(readers.read_programs, "NAME", ",", _INSTRUMENTS), "compose arrange jam", STYLE,
        "A General MIDI name, or one for each part with commas between.",
        {"arrange": "For each new pitched part in turn, with commas between."},
        default=(), label="Instrument", example="any",
    )
    method: str | None = option(
        Choice(METHODS, "a method", "lstm|hmm"), "harmonize", STYLE,
        "Ask the bidirectional network (the default), or the hidden Markov model alone.",
    )
    keep_chords: bool = option(
        Switch(), "harmonize", STYLE,
        "Play the file's chord symbols, or the chords of its parts, and find no new ones.",
        default=False,
    )

    key: Key | None = option(
        Text(readers.read_key, "KEY", suggestions=_KEYS), _SAMPLES, PITCH,
        "Such as C, F#m, Bb major, D dorian, or just minor.",
        dict.fromkeys(("rework", "arrange", "jam"), "Such as D dorian. Default: the music's."),
        label="Key", example="D minor",
    )
    mode: str | None = None  # set by `key`, but only if it names one: `A` leaves it to `scale`
    scale: str | None = option(
        Choice(SCALES, "a scale"), _WRITES_NOTES, PITCH,
        "Such as diatonic, pentatonic, blues, harmonic minor.", label="Scale",
    )
    implied_scale: str | None = None  # for new notes, where a primer would lead them astray
    chords: Progression = option(
        Music(readers.read_chords, "CHORDS|FILE"), _WRITES_NOTES, PITCH,
        "To write over, from the first full bar. Default: the file's.",
        {"compose": 'To write over, such as "Am F | C G7" or "verse: Am F; chorus: C G".'},
        default=(), label="Chords", example="Am F | C G7",
    )
    section_chords: Mapping[str, Progression] = field(default_factory=dict)  # set by `chords`
    range: tuple[int, int] | None = option(
        Text(parse_range, "LOW:HIGH", ":"), _WRITES_NOTES, PITCH,
        "Of the melody, or else of the first part that is written, such as Bb3:G5.",
        label="Range", example="C4:G5",
    )

    transpose: int | Key | None = option(
        Text(readers.read_transposition, "N|KEY"), f"{_WRITES_MUSIC} render play", PITCH,
        "Semitones, such as +2; the key to move to, such as Bb; or for whom, such as alto sax.",
        functions=f"{_WRITES_MUSIC} write", label="Transpose", example="+2 or Bb",
    )
    meter: Meter | None = option(
        Text(parse_meter, "N/D", "/", _METERS), "compose arrange jam", RHYTHM,
        "Such as 4/4, 6/8 or 7/8.",
        {"jam": "Default: 4/4.", "arrange": "Of a chart, in place of its own."},
        label="Meter", example="6/8",
    )
    tempo: float | None = option(
        TEMPOS, "compose arrange jam", RHYTHM, "Quarter notes a minute.",
        {"jam": "Quarter notes a minute. Default: yours."}, label="Tempo", example="120",
    )
    pace: float | None = option(
        TEMPOS, "compose", RHYTHM, "A tempo that --seconds may bend.",
        label="Pace", example="a tempo that may bend",
    )
    density: float = option(
        Number(0.1, 4, "X"), _WRITES_NOTES, RHYTHM, "1 is as usual, 0.5 sparser, 2 busier.",
        default=1.0, label="Density", example="0.5 to 2",
    )
    pickup: bool | None = option(
        Switch(is_two_way=True), "compose", RHYTHM, "Open before the first bar, or on it.",
        label="Pickup",
    )
    drums: bool | None = option(
        Switch(is_two_way=True), "compose", RHYTHM, "Insist on drums, or leave them out.",
        label="Drums",
    )

    melody: bool = option(
        Switch(is_two_way=True), "compose", RHYTHM, "Without one, it is a backing track.",
        default=True, label="Melody",
    )
    bars: int | None = option(
        Number(1, MAX_BARS), "compose", SHAPE, f"1 to {MAX_BARS:,}, a pickup not counted.",
        label="Bars", example="16",
    )
    seconds: float | None = option(
        Number(1.0, 7200), "compose", SHAPE,
        "The length in time instead: of the whole, or of a loop.", label="Seconds", example="30",
    )
    form: Form = option(
        Text(parse_form, "SECTIONS", suggestions=_FORMS), "compose arrange", SHAPE,
        f'Such as AABA, "intro:4 verse chorus:8 outro", {", ".join(READY_MADE)} or blues.',
        {"arrange": 'Make a song, such as "intro verse=1-8 chorus=9-16 verse chorus bridge chorus".'
         " The bars after = are the file's, and the other sections are new."},
        default=(), label="Form", example="AABA",
    )
    intro: int = option(
        Number(0, MAX_BARS), "compose", SHAPE, "Bars that come first, and do not loop.",
        default=0, label="Intro bars", example="0",
    )
    loop: bool = option(
        Switch(), "compose", SHAPE, "End by leading back to the start.",
        default=False, label="Loop",
    )

    repeat: int | None = option(
        Number(1, 32), "compose arrange", SHAPE,
        "Go through the form so many times, played afresh, with one ending.",
        label="Choruses", example="1",
    )
    count_in: int = option(
        Number(0, 8), "compose arrange harmonize", SHAPE, "Bars of clicks that come first.",
        default=0, label="Count-in bars", example="0",
    )
    theme: GivenNotes | None = option(
        Music(readers.read_notes, "FILE|NOTES"), "compose", _YOURS,
        "A motif to state and develop, fitted to the key and meter.",
        label="Theme to develop", example="E4 G4 A4:2 G4 E4 D4:2",
    )
    primer: GivenNotes | None = option(
        Music(readers.read_notes, "FILE|NOTES"), "compose", _YOURS,
        'Music to continue: a file, or notes such as "C4 E4 G4:2 r:1/2".',
        label="Opening notes", example="C4 E4 G4:2",
    )
    drop_primer: bool = option(
        Switch(), "compose", _YOURS, "Leave the primer out.",
        default=False, label="Drop the opening",
    )
    like: Piece | None = option(
        Music(readers.read_piece, "FILE", is_file=True), "compose", _YOURS,
        "Take the instruments and layout of this file, and none of its notes.", label="Like take",
    )
    keep_bars: bool = option(
        Switch(), f"compose {_OPENS_A_FILE} {_READS_FOLDERS}", _YOURS,
        "Never move a file's bar lines to fit its notes.",
        functions=f"{_WRITES_MUSIC} train evaluate read", default=False, label="Trust bar lines",
    )

    grade: int | None = option(
        Number(1, 5, "1-5"), "compose", _READING, "Presets for the options below.",
        label="Grade", example="1 to 5",
    )
    has_left_hand: bool = False  # set by `grade`, with a model of piano music
    max_leap: int | None = option(
        Text(parse_leap, "N|NAME"), "compose", _READING, "Semitones, or a name such as third.",
        label="Widest leap", example="third",
    )
    note_values: tuple[int, ...] = option(
        Text(parse_note_values, "LIST"), "compose", _READING, 'Such as "half,quarter,eighth".',
        default=(), label="Note values", example="half, quarter",
    )
    ties: bool = option(
        Switch(is_two_way=True), "compose", _READING, "Whether notes may be tied.",
        default=True, label="Ties",
    )

    minutes: float | None = option(
        Number(0.001, 100_000), "train", "Length", "The most time to train for.", label="Minutes",
    )
    epochs: int | None = option(Number(1, 100_000), "train", "Length", "Passes over the music.")
    resume: bool = option(
        Switch(), "train", "Length", "Go on with a run that was stopped.", default=False,
    )
    base: ModelLike | None = option(
        AsGiven("STYLE|FILE|scratch"), "train", "Network",
        "The model to start from. Default: base for several parts, and for a small folder of"
        " melodies or hymns the nearest style.",
    )
    harmoniser: bool = option(
        Switch(), "train", "Network",
        "Learn to find chords for a melody instead, for `harmonize -m`.",
        default=False, functions="", alias="--harmonizer",
    )
    cell: str | None = option(
        Choice(CELLS, "a cell", "|".join(CELLS)), "train", "Network", "Default: lstm.",
    )
    hidden: int | None = option(Number(1, 2048), "train", "Network", "Units in a layer.")
    layers: int | None = option(Number(1, 8), "train", "Network", "Default: 1.")
    window: int | None = option(
        Number(1, 1024), "train", "Network", "Tokens that a gradient reaches back.",
    )
    workers: int | None = option(Number(1, 32), "train", "Network", "Processes to train with.")

    count: int = option(
        Number(1, 10_000), _WRITES_MUSIC, _CHANCE, "How many pieces to write.",
        default=1, functions="", label="Takes", example="3, unless asked",
    )
    seed: int | None = option(
        Number(0, 2**64), f"{_WRITES_MUSIC} jam train", _CHANCE,
        "The same seed and options give the same result.", label="Seed", example="random",
    )
    temperature: float = option(
        Number(0.0, 5, "X"), _SAMPLES, _CHANCE, "Below 1 is safer, and above 1 wilder.",
        default=1.0, label="Temperature", example="1; higher is wilder",
    )
    rhythm_temperature: float | None = option(
        Number(0.0, 5, "X"), _SAMPLES, _CHANCE, "The same, for lengths alone.",
        label="Rhythm temperature", example="the same",
    )
    top_p: float = option(
        Number(0.01, 1, "X"), _SAMPLES, _CHANCE,
        "Draw only from the likeliest choices that add up to this.",
        default=1.0, label="Top p", example="1; lower is safer",
    )
    max_copy: int = option(
        Number(WINDOW_NOTES, 100_000), _SAMPLES, _CHANCE,
        "The most notes in a row shared with a training piece. Default: 20.",
        default=20, label="Longest copy", example="20 notes",
    )
    biases: Biases = Biases()  # which only the benchmarks change

    soundfont: Path | None = option(
        File("FILE"), _SOUNDS, _SOUND,
        "Play an .sf2 or .sf3 file through FluidSynth, in place of the built-in sounds.",
        functions="write",
    )
    humanize: float | None = option(
        Number(0.0, 1, "AMOUNT"), _SOUNDS, _SOUND,
        f"Played timing and loudness, 0 to 1. Default: {MODERATE} in the sound of a composed"
        " piece, and otherwise 0.",
        functions="write",
    )
    swing: float | None = option(
        Number(STRAIGHT, 0.8, "RATIO"), _SOUNDS, _SOUND,
        "The first eighth's share of a beat: 0.5 is straight, 0.67 triplets, 0.8 most.",
        functions="write",
    )
    stems: Path | None = option(
        File("FOLDER"), f"{_WRITES_MUSIC} render", _SOUND,
        "Also write each part as an audio file, in the format of -o.", functions="write",
    )
    play: bool = option(
        Switch(), "compose", _SOUND, "Play the result through the speakers.",
        default=False, functions="",
    )
    port: str | None = option(
        AsGiven("NAME"), "compose play jam", _SOUND,
        "Play to a MIDI port in place of the speakers. `musicrnn ports` lists them.", functions="",
    )

    title: str | None = option(
        Text(str, "TEXT"), f"{_WRITES_MUSIC} render", _SCORE, "Of the score and the file.",
        functions="compose write", label="Title",
    )
    lead_sheet: bool = option(
        Switch(), f"{_WRITES_MUSIC} render", _SCORE,
        "Print only the melody, with chord symbols, sections and any lyrics.",
        default=False, functions="write",
    )
    paper: str = option(
        Choice(("a4", "letter"), "a size of paper", "a4|letter"), f"{_WRITES_MUSIC} render",
        _SCORE, "Of a PDF. Default: a4.", default="a4", functions="write",
    )

    server_port: int = option(
        Number(0, 65535), "studio", "Server",
        "Default: 8642. If it is busy, or 0, a free one is taken.", default=8642, keyword="port",
    )
    no_browser: bool = option(
        Switch(), "studio", "Server", "Print the address, and do not open it.", default=False,
    )

    output: str | Path | None = option(
        AsGiven("PATH"), f"{_WRITES_MUSIC} render jam train corpus studio", _OUTPUT,
        "A folder, or a file: {suffixes}. Default: a fresh name in outputs/.",
        {
            "corpus": "The folder to write. Default: a fresh one in outputs/.",
            "studio": "The folder in which takes and models are kept. Default: outputs/.",
        },
        functions="train",
    )
    force: bool = option(
        Switch(), f"{_WRITES_MUSIC} render jam train corpus", _OUTPUT,
        "Overwrite files that exist.", default=False, functions="train",
    )
    notes: bool = option(Switch(), "inspect", _OUTPUT, "List the notes too.", default=False)
    json: bool = option(
        Switch(), f"{_WRITES_MUSIC} render ports {_READS_FOLDERS}", _OUTPUT,
        "Print the result as JSON.", default=False, functions="",
    )
    # fmt: on

    @property
    def character(self) -> Character | None:
        """What the mood and the genre ask for together."""
        return character(self.mood, self.genre)

    @property
    def added(self) -> list[str]:
        """The names of the roles in `add`."""
        names = enumerate(role.name.lower() for role in self.add)
        return [readers.VOCAL if place == self.vocal else name for place, name in names]

    @property
    def has_groove(self) -> bool:
        return bool(self.genre or self.groove)

    @property
    def is_backed_later(self) -> bool:
        """Whether a new piece starts as a melody over chords, whatever else its model can write."""
        has_pattern = self.accompany not in (None, "auto", BAND)
        is_bare = not self.melody or self.has_left_hand
        return self.has_groove or is_bare or bool(self.mood and has_pattern)

    def groove_for(self, meter: Meter | None, seed: int) -> Groove | None:
        if self.groove:
            return self.groove[seed % len(self.groove)]
        return load_genre(self.genre).groove(meter, seed) if self.genre else None

    @property
    def reading(self) -> Reading:
        """How the files of a folder are to be tidied."""
        from musicrnn.analysis.tidy import Reading  # which a new piece does not wait for

        return Reading(self.texture or "melody", self.track, self.keep_bars)

    @property
    def allowed_scale(self) -> str:
        """A church mode keeps to its seven notes. Major and minor have their accidentals."""
        usual = "chromatic" if self.mode in (None, "major", "minor") else "diatonic"
        return self.scale or self.implied_scale or usual

    @property
    def allowed_lengths(self) -> tuple[int, ...]:
        """The lengths that notes may have, from the shortest up, or nothing if any will do."""
        return self.note_values or (() if self.ties else tuple(sorted(NOTE_VALUES.values())))


def seeds(options: Options) -> range:
    """Return a seed for each take, from the one that was given or else from a random one."""
    first = secrets.randbelow(1_000_000) if options.seed is None else int(options.seed)
    return range(first, first + options.count)


ENTRIES: dict[str, Entry] = {f.name: f.metadata["entry"] for f in fields(Options) if f.metadata}


@cache
def command_options(command: str) -> dict[str, Entry]:
    """Return the options of a command, by their keywords."""
    return {e.keyword or name: e for name, e in ENTRIES.items() if command in e.commands.split()}


@cache
def function_options(function: str) -> dict[str, Entry]:
    """Return the options of a function of the Python API, by their keywords."""
    return {
        entry.keyword or name: entry
        for name, entry in ENTRIES.items()
        if function in (entry.commands if entry.functions is None else entry.functions).split()
    }
