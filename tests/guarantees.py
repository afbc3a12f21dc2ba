"""Random options, and every promise that a piece composed under them must keep.

`benchmarks/guarantees.py` runs the same checks over many more combinations.
"""

import re
from dataclasses import replace
from itertools import combinations, pairwise

from musicrnn.grooves.genre import GENRES
from musicrnn.options.moods import MOODS
from musicrnn.parsing.forms import parse_form
from musicrnn.parsing.instruments import instrument_range, parse_instrument
from musicrnn.parsing.notes import parse_notes
from musicrnn.parsing.sight_reading import NOTE_VALUES, parse_note_values
from musicrnn.parsing.theory import SCALES, parse_key, parse_range, pitch_name, scale_degrees
from musicrnn.piece import MODES, Note, Part, Piece

METERS = ["4/4", "3/4", "6/8", "2/4", "2/2", "9/8", "5/4", "7/8", "3/8", "12/8", "1/4", "11/16"]
FORMS = ["AABA", "A A' B A", "AB", "AA", "A A'", "ABAC", "ABC", "A B A' A''"]
PRIMERS = ["C4 E4 G4:2 r:1/2", "r:3 G4 C5:3/2", "D5:1/3 E5:1/3 F#5:1/3 A4:5", "A4"]
CHORDS = ["Am F C G", "C | F G7", "Dm7 G7/B", "Esus4 E"]
DUET = Piece(
    (
        *(Note(24 * beat, 24, 67 + beat * 5 % 12) for beat in range(16)),
        *(Note(48 * half, 48, (48, 43, 45, 41)[half // 2], 1) for half in range(8)),
    ),
    parts=(Part("Tune", 73), Part("Bass", 32)),
)
GRADE_LEAPS = {1: 4, 2: 5, 3: 7, 4: 9, 5: 12}


def any_values(rng):
    """Return a value for every musical option of `compose` but the length."""
    low = rng.randrange(40, 80)
    return {
        "key": f"{rng.choice('ABCDEFG')}{rng.choice(['', '', '#', 'b'])} {rng.choice(list(MODES))}",
        "scale": rng.choice(SCALES),
        "range": f"{pitch_name(low)}:{pitch_name(low + rng.choice([0, 1, 4, 7, 12, 19, 30]))}",
        "meter": rng.choice(METERS),
        "tempo": rng.randrange(40, 220),
        "instrument": rng.choice(["flute", "tuba", "guitar", "piccolo", "cello"]),
        "form": rng.choice(FORMS),
        "density": rng.choice([0.3, 0.5, 2, 4]),
        "temperature": rng.choice([0, 0.5, 1.5, 4]),
        "rhythm_temperature": rng.choice([0, 0.5, 3]),
        "top_p": rng.choice([0.1, 0.9]),
        "pickup": rng.random() < 0.3,
        "loop": True,
        "primer": rng.choice(PRIMERS),
        "drop_primer": True,
        "chords": rng.choice(CHORDS),
        "accompany": "auto",
        "max_copy": rng.choice([12, 30]),
        "like": DUET,
        "keep_bars": True,
        "intro": rng.choice([1, 2]),
        "theme": "E4 G4 A4 G4:1/2",
        "mood": rng.choice(list(MOODS)),
        "genre": rng.choice(list(GENRES)),
        "drums": rng.random() < 0.5,
        "pace": rng.randrange(60, 180),
        "grade": rng.randint(1, 5),
        "max_leap": rng.choice([3, 5, 9]),
        "note_values": rng.choice(["quarter, eighth", "half, quarter, sixteenth"]),
        "ties": False,
        "transpose": rng.choice([2, -3]),
    }


def random_options(rng, most_bars=12, without=()):
    values = any_values(rng).items()
    options = {name: value for name, value in values if rng.random() < 0.17 and name not in without}
    options.pop("drop_primer", None)
    if "primer" in options and rng.random() < 0.4:
        options["drop_primer"] = True
    sections = len(parse_form(options.get("form", "A")))
    if rng.random() < 0.15:
        return options | {"seconds": rng.randrange(2, 2 * most_bars)}
    return options | {"bars": sections * rng.randint(1, most_bars // sections)}


def check(piece, options):
    given = ()
    if "primer" in options and not options.get("drop_primer"):
        up = options.get("transpose", 0)
        given = tuple(replace(n, pitch=n.pitch + up) for n in parse_notes(options["primer"])[0])
    melody = [note for note in piece.notes if note.part == 0]
    assert tuple(melody[: len(given)]) == given, "primer"
    _check_length(piece, options)
    _check_pitches(piece, options, melody, melody[len(given) :])
    voices = {}
    for note in piece.notes:
        voices.setdefault((note.part, note.pitch), []).append(note)
    for notes in voices.values():
        assert all(a.end_steps <= b.onset_steps for a, b in pairwise(notes)), "stuck note"
    if len(piece.parts) == 1 or "accompany" in options:
        assert all(a.end_steps <= b.onset_steps for a, b in pairwise(melody)), "overlap"
    if "form" in options:
        _check_form(piece, options)
    if "drums" in options and "like" not in options:
        assert any(piece.parts[n.part].is_drum for n in piece.notes) == options["drums"], "drums"
    if not given:
        _check_sight_reading(options, melody)


def _check_length(piece, options):
    intro = options.get("intro", 0)
    assert str(piece.meter) == options.get("meter", str(piece.meter)), "meter"
    assert piece.tempo_bpm == options.get("tempo", piece.tempo_bpm), "tempo"
    assert piece.bars - intro == options.get("bars", piece.bars - intro), "bars"
    if "seconds" in options:
        bar_s = piece.meter.bar_steps / 24 * 60 / piece.tempo_bpm
        unit = 12 if options.get("genre") == "blues" else len(parse_form(options.get("form", "A")))
        is_near = (
            abs((len(piece.measures) - intro * piece.loop) * bar_s - options["seconds"])
            <= unit * bar_s / 2 + 0.01
        )
        assert is_near or piece.bars - intro <= unit, "seconds"
    if options.get("loop") or options.get("pickup") is False:
        assert piece.notes[0].onset_steps == 0, "pickup"
    assert piece.loop == options.get("loop", False), "loop"


def _check_pitches(piece, options, melody, composed):
    up = options.get("transpose", 0)
    if "key" in options:
        assert piece.key == parse_key(options["key"]).moved(up), "key"
    scale = options.get("scale")
    if not scale and re.search("ian", options.get("key", "")):
        scale = "diatonic"
    degrees = scale_degrees(scale or "chromatic", piece.key.mode)
    assert all((note.pitch - piece.key.tonic) % 12 in degrees for note in composed), "scale"
    if "range" in options:
        low, high = parse_range(options["range"])
        assert all(low <= note.pitch <= high for note in melody), "range"
    if "instrument" in options:
        assert piece.parts[0].program == parse_instrument(options["instrument"]), "instrument"
        if not {"range", "primer", "transpose"} & set(options):
            low, high = instrument_range(piece.parts[0].program)
            assert all(low <= note.pitch <= high for note in melody), "instrument's range"


def _check_form(piece, options):
    labels = [heading.label for heading in parse_form(options["form"])]
    intro = options.get("intro", 0)
    size = (piece.bars - intro) // len(labels) * piece.meter.bar_steps
    start, sections = (piece.has_pickup + intro) * piece.meter.bar_steps, [[] for _ in labels]
    for note in piece.notes:
        index, onset = divmod(note.onset_steps - start, size)
        if index >= 0 and (note.part == 0 or not {"accompany", "genre"} & set(options)):
            sections[index].append((onset, note.length_steps, note.pitch, note.part))
    for (one, its), (other, theirs) in combinations(zip(labels, sections, strict=True), 2):
        assert (its == theirs) == (one == other), "form"


def _check_sight_reading(options, melody):
    if most := options.get("max_leap") or GRADE_LEAPS.get(options.get("grade")):
        assert all(abs(a.pitch - b.pitch) <= most for a, b in pairwise(melody)), "leap"
    if "note_values" in options or "ties" in options:
        values = parse_note_values(options.get("note_values", ",".join(NOTE_VALUES)))
        assert {note.length_steps for note in melody} <= set(values), "note values"
