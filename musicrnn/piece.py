"""What every other part speaks: a tidy Piece, and a Recording of a file as it stands."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, Literal, TypeVar

from musicrnn.qualities import intervals

STEPS_PER_QUARTER = 24  # so that triplets and 32nd notes are whole numbers
MIN_BPM, MAX_BPM = 20, 400  # of a tempo that is typed, or written to be read back
MAX_PITCHED_PARTS = 12  # that a file is read into; a drum part comes on top
MAX_LINES = 48  # of a file that are looked at; any more are the emptiest
DRUM_CHANNEL = 9
STRAIGHT = 0.5  # the share of a quarter note that its first eighth takes, without swing

_Value = TypeVar("_Value")
Texture = Literal["melody", "full"]

MODES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
}
# The key signature of each mode on C.
MODE_SHARPS = dict(zip(MODES, (0, -3, -2, -1, -4, 1, -5), strict=True))


def without_repeats(changes: Iterable[tuple[int, _Value]]) -> list[tuple[int, _Value]]:
    """Leave out of a map the entries that change nothing."""
    return [next(run) for _, run in groupby(changes, lambda pair: pair[1])]


def _letter(fifths: int) -> str:
    """Name the note so many fifths above C."""
    sharps, place = divmod(fifths + 1, 7)
    return "FCGDAEB"[place] + "#" * sharps + "b" * -sharps


@dataclass(frozen=True)
class Key:
    """A tonic (a pitch class, 0 for C) and one of MODES."""

    tonic: int = 0
    mode: str = "major"
    flats: bool | None = field(default=None, compare=False)  # Gb or F#; None takes the simpler

    @property
    def sharps(self) -> int:
        """The key signature: -7 to 7, negative for flats."""
        sharps = (self.tonic * 7 + MODE_SHARPS[self.mode]) % 12
        flats = self.flats
        if flats is None or not 5 <= sharps <= 7:
            flats = sharps > 6 or (sharps == 6 and self.mode == "minor")
        return sharps - 12 if flats else sharps

    @property
    def scale(self) -> tuple[int, ...]:
        """The seven pitch classes, from the tonic up."""
        return tuple((self.tonic + degree) % 12 for degree in MODES[self.mode])

    def moved(self, up: int) -> Key:
        return Key((self.tonic + up) % 12, self.mode) if up % 12 else self

    def spell(self, pitch: int) -> str:
        """Name a pitch class as this key writes it, such as `F#` or `Bb`."""
        flattest = self.sharps - (2 if self.mode == "minor" else 4)
        return _letter(flattest + (pitch * 7 - flattest) % 12)

    def __str__(self) -> str:
        return f"{self.spell(self.tonic)} {self.mode}"


@dataclass(frozen=True)
class Meter:
    """A time signature. The denominator is a power of two up to 32."""

    numerator: int = 4
    denominator: int = 4

    @cached_property
    def bar_steps(self) -> int:
        return self.numerator * 4 * STEPS_PER_QUARTER // self.denominator

    @property
    def is_compound(self) -> bool:
        return self.numerator % 3 == 0 and self.denominator >= 8

    @cached_property
    def beat_steps(self) -> int:
        """The felt beat: a dotted quarter in 6/8."""
        return (3 if self.is_compound else 1) * 4 * STEPS_PER_QUARTER // self.denominator

    @cached_property
    def beats(self) -> range:
        """Where in a bar the felt beats are. 7/8 is felt as 2 + 2 + 3."""
        length = self.beat_steps * (2 if self.denominator >= 8 and not self.is_compound else 1)
        return range(0, max(1, self.bar_steps // length) * length, length)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


@dataclass(frozen=True)
class Chord:
    """A root (a pitch class), a quality such as `m7`, and the bass of a slash chord."""

    root: int
    quality: str = ""
    bass: int | None = None

    @cached_property
    def pitch_classes(self) -> tuple[int, ...]:
        return tuple((self.root + interval) % 12 for interval in intervals(self.quality))

    @property
    def triad(self) -> tuple[int, ...]:
        """The root, third and fifth. A power chord has its root again in place of a third."""
        tones = self.pitch_classes
        return tones[:3] if len(tones) > 2 else (self.root, *tones)

    @property
    def lowest(self) -> int:
        return self.root if self.bass is None else self.bass

    @property
    def third(self) -> int | None:
        """The third, or the note that a suspension has in its place."""
        tones = intervals(self.quality)
        return next(((self.root + tone) % 12 for tone in (4, 3, 5, 2) if tone in tones), None)

    @property
    def colours(self) -> tuple[int, ...]:
        """The notes that tell it from a power chord, the most telling first.

        They are the third, an altered fifth, the seventh and the extensions, without a ninth that
        only comes along with a higher one.
        """
        tones = [tone for tone in intervals(self.quality) if tone not in (0, 7)]
        tones = [t for i, t in enumerate(tones) if not (t == 2 and 1 < i < len(tones) - 1)]
        return tuple((self.root + tone) % 12 for tone in tones)

    def moved(self, up: int) -> Chord:
        if self == NO_CHORD:
            return self
        bass = None if self.bass is None else (self.bass + up) % 12
        return Chord((self.root + up) % 12, self.quality, bass)

    def symbol(self, key: Key) -> str:
        if self == NO_CHORD:
            return self.quality
        slash = "" if self.bass is None else f"/{key.spell(self.bass)}"
        return f"{key.spell(self.root)}{self.quality}{slash}"


# Stands among the chords of a Recording or a typed progression. A Piece has `no_chords` for it.
NO_CHORD = Chord(0, "N.C.")


@dataclass(frozen=True, order=True, slots=True)
class Note:
    """A sounded note. `pitch` and `velocity` are MIDI's; `part` indexes `Piece.parts`."""

    onset_steps: int
    length_steps: int
    pitch: int
    part: int = 0
    velocity: int = 80

    @property
    def end_steps(self) -> int:
        return self.onset_steps + self.length_steps


@dataclass(frozen=True)
class Part:
    """One player. `program` is General MIDI's, counted from 0."""

    name: str = "Melody"
    program: int = 0
    is_drum: bool = False


@dataclass(frozen=True)
class Piece:
    """Music on a grid of 24 steps a quarter note, in bars, with a key.

    Time zero is a bar line, so a pickup is a first bar that opens with silence. The melody is
    part 0, the other pitched parts follow from high to low, and drums come last. Notes are kept
    sorted. Meter changes fall on bar lines. Each map pairs a step with what holds from there on.
    `key` and `tempo_bpm` are the prevailing ones, which hold until a map says otherwise.
    """

    notes: tuple[Note, ...]
    key: Key = Key()
    meter: Meter = Meter()
    tempo_bpm: float = 120.0  # quarter notes a minute
    parts: tuple[Part, ...] = (Part(),)
    meter_changes: tuple[tuple[int, Meter], ...] = ()
    chords: tuple[tuple[int, Chord], ...] = ()
    title: str = ""
    loop: bool = False
    seed: int | None = None  # of a composed piece
    key_changes: tuple[tuple[int, Key], ...] = ()
    tempo_changes: tuple[tuple[int, float], ...] = ()
    length_steps: int = 0  # the bars reach at least so far, with or without notes in them
    sections: tuple[tuple[int, str], ...] = ()  # where each starts, and its name
    loop_start_steps: int = 0  # of a loop whose first bars play only once
    no_chords: tuple[int, ...] = ()  # where the accompaniment stops, until the next chord
    # Only for the score of a file: a step, a part, and a syllable or the pitches of grace notes.
    lyrics: tuple[tuple[int, int, str], ...] = ()
    graces: tuple[tuple[int, int, tuple[int, ...]], ...] = ()

    def __post_init__(self) -> None:
        ordered = sorted(self.notes, key=attrgetter("onset_steps", "part", "pitch"))
        object.__setattr__(self, "notes", tuple(ordered))

    @cached_property
    def measures(self) -> tuple[tuple[int, Meter], ...]:
        """The onset and meter of every bar, a pickup's bar included."""
        end = max([self.length_steps, *(note.end_steps for note in self.notes)])
        changes = dict(self.meter_changes)
        measures, onset, meter = [], 0, self.meter
        while onset < end:
            meter = changes.get(onset, meter)
            measures.append((onset, meter))
            onset += meter.bar_steps
        return tuple(measures)

    @cached_property
    def bar_lines(self) -> tuple[int, ...]:
        """Every bar's onset, and the end."""
        return (0, *(onset + meter.bar_steps for onset, meter in self.measures))

    @property
    def end_steps(self) -> int:
        """The last bar line."""
        return self.bar_lines[-1]

    @property
    def has_pickup(self) -> bool:
        return len(self.measures) > 1 and self.opens_late

    @property
    def opens_late(self) -> bool:
        """Whether the first note misses the first beat. One just after the bar line does not."""
        grace = min(STEPS_PER_QUARTER, self.meter.bar_steps // 3)
        return not self.loop and any(note.onset_steps >= grace for note in self.notes[:1])

    @property
    def bars(self) -> int:
        """How many bars there are, a pickup not counted."""
        return len(self.measures) - self.has_pickup

    @property
    def symbols(self) -> tuple[tuple[int, Chord], ...]:
        """The chords as a chart has them, with NO_CHORD among them."""
        return tuple(sorted((dict(self.chords) | dict.fromkeys(self.no_chords, NO_CHORD)).items()))

    def with_symbols(self, symbols: Iterable[tuple[int, Chord]]) -> Piece:
        """Undo `symbols`."""
        every = dict(symbols)
        chords = tuple((step, chord) for step, chord in every.items() if chord != NO_CHORD)
        return replace(self, chords=chords, no_chords=tuple(sorted(every.keys() - dict(chords))))

    def key_at(self, step: int) -> Key:
        return next((key for onset, key in reversed(self.key_changes) if onset <= step), self.key)

    def with_notes(self, notes: Iterable[Note]) -> Piece:
        """Return other notes in the same bars."""
        return replace(self, notes=tuple(notes), length_steps=self.end_steps).tightened()

    def tightened(self) -> Piece:
        """Drop a length that the notes imply, so that equal music is equal, and can be cut."""
        if any(note.end_steps > self.bar_lines[-2] for note in reversed(self.notes)):
            return replace(self, length_steps=0)
        return self

    def melody_alone(self) -> Piece:
        """Return the top line of part 0, each note ending by the time that the next starts."""
        line = self.top_line()
        for i, (note, after) in enumerate(pairwise(line)):
            if note.end_steps > after.onset_steps:
                line[i] = replace(note, length_steps=after.onset_steps - note.onset_steps)
        return replace(self, notes=tuple(line), parts=self.parts[:1])

    def top_line(self, part: int = 0) -> list[Note]:
        """The highest note at each onset of a part."""
        return list({n.onset_steps: n for n in self.notes if n.part == part}.values())


@dataclass(frozen=True, order=True, slots=True)
class PlayedNote:
    """A key going down and coming up, with the program then set on its channel."""

    start_tick: int
    end_tick: int
    pitch: int
    velocity: int = 80
    channel: int = 0
    program: int = 0
    on_kit: bool | None = field(default=None, compare=False)  # None leaves it to the channel
    tuning: int = field(default=0, compare=False)  # semitones that its channel adds to `pitch`

    @property
    def sounding_pitch(self) -> int:
        return self.pitch if self.is_drum else min(max(self.pitch + self.tuning, 0), 127)

    @property
    def is_drum(self) -> bool:
        return self.channel == DRUM_CHANNEL if self.on_kit is None else self.on_kit


@dataclass(frozen=True, slots=True)
class Event:
    """A MIDI message as its bytes, such as a program change, the pedal or a lyric."""

    tick: int
    data: bytes


@dataclass(frozen=True)
class Track:
    """Notes, and every message that neither they nor the Recording's own fields stand for."""

    name: str = ""
    notes: tuple[PlayedNote, ...] = ()
    events: tuple[Event, ...] = ()
    # Every message as it was read, so that what is not edited is written back the same.
    source: tuple[Event, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Recording:
    """A file as it stands. Each of the maps pairs a tick with what holds from there on."""

    tracks: tuple[Track, ...]
    ticks_per_quarter: int = 480
    tempos: tuple[tuple[int, int], ...] = ()  # microseconds a quarter note; MIDI assumes 500,000
    meters: tuple[tuple[int, Meter], ...] = ()
    keys: tuple[tuple[int, Key], ...] = ()
    chords: tuple[tuple[int, Chord], ...] = ()  # a score's chord symbols
    end_tick: int = 0  # where the file ends, which may be after its last note
    title: str = ""
    loop: bool = False  # the end leads back to the start
    from_score: bool = False  # so its rhythm and bar lines are as written
    mended: tuple[str, ...] = ()  # what was wrong with the file, in a few words each
    keep_bars: bool = False  # the user vouches for its bar lines, so tidying must not move them
    warnings: tuple[str, ...] = ()  # what its reader skipped, or could not be sure of
    charset: str = field(default="utf-8", compare=False)  # of the text in its events
    # A MIDI file's first track, if the fields above stand for all of it and `tracks` omits it.
    conductor: Track | None = field(default=None, compare=False, repr=False)
    loop_start_tick: int = 0  # of a loop whose opening plays only once
    style: str = ""  # as a chart names it, such as "Medium Swing"

    @cached_property
    def drafts(self) -> dict[object, Any]:
        """What tidying has worked out so far. A changed Recording starts with none."""
        return {}

    @property
    def is_chart(self) -> bool:
        """Whether it has chords and no notes."""
        has_chords = any(chord != NO_CHORD for _, chord in self.chords)
        return has_chords and not any(track.notes for track in self.tracks)
