"""Random controls, and every promise that a piece composed under them must keep.

`benchmarks/controls.py` runs the same checks over many more combinations.
"""

import re
from itertools import combinations, pairwise

from musicrnn.parsing.forms import parse_form
from musicrnn.parsing.instruments import instrument_range, parse_instrument
from musicrnn.parsing.notes import parse_notes
from musicrnn.parsing.theory import SCALES, parse_key, parse_range, pitch_name, scale_degrees
from musicrnn.piece import MODES

METERS = ["4/4", "3/4", "6/8", "2/4", "2/2", "9/8", "5/4", "7/8", "3/8", "12/8", "1/4", "11/16"]
FORMS = ["AABA", "A A' B A", "AB", "AA", "A A'", "ABAC", "ABC", "A B A' A''"]
PRIMERS = ["C4 E4 G4:2 r:1/2", "r:3 G4 C5:3/2", "D5:1/3 E5:1/3 F#5:1/3 A4:5", "A4"]
CHORDS = ["Am F C G", "C | F G7", "Dm7 G7/B", "Esus4 E"]


def random_controls(rng, most_bars=12):
    low = rng.randrange(40, 80)
    options = {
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
        "chords": rng.choice(CHORDS),
        "accompany": "auto",
        "max_copy": rng.choice([12, 30]),
    }
    controls = {name: value for name, value in options.items() if rng.random() < 0.3}
    if "primer" in controls and rng.random() < 0.4:
        controls["drop_primer"] = True
    sections = len(parse_form(controls.get("form", "A")))
    if rng.random() < 0.15:
        return controls | {"seconds": rng.randrange(2, 2 * most_bars)}
    return controls | {"bars": sections * rng.randint(1, most_bars // sections)}


def check(piece, controls):
    given = ()
    if "primer" in controls and not controls.get("drop_primer"):
        given = parse_notes(controls["primer"])[0]
    melody = [note for note in piece.notes if note.part == 0]
    assert tuple(melody[: len(given)]) == given, "primer"
    _check_length(piece, controls)
    _check_pitches(piece, controls, melody, melody[len(given) :])
    voices = {}
    for note in piece.notes:
        voices.setdefault((note.part, note.pitch), []).append(note)
    for notes in voices.values():
        assert all(a.end_steps <= b.onset_steps for a, b in pairwise(notes)), "stuck note"
    if len(piece.parts) == 1 or "accompany" in controls:
        assert all(a.end_steps <= b.onset_steps for a, b in pairwise(melody)), "overlap"
    if "form" in controls:
        _check_form(
            piece, [own.label for own in parse_form(controls["form"])], "accompany" in controls
        )


def _check_length(piece, controls):
    assert str(piece.meter) == controls.get("meter", str(piece.meter)), "meter"
    assert piece.tempo_bpm == controls.get("tempo", piece.tempo_bpm), "tempo"
    assert piece.bars == controls.get("bars", piece.bars), "bars"
    if "seconds" in controls:
        bar_s = piece.meter.bar_steps / 24 * 60 / piece.tempo_bpm
        unit = len(parse_form(controls.get("form", "A")))
        is_near = abs(len(piece.measures) * bar_s - controls["seconds"]) <= unit * bar_s / 2 + 0.01
        assert is_near or piece.bars == unit, "seconds"
    if controls.get("loop") or controls.get("pickup") is False:
        assert piece.notes[0].onset_steps == 0, "pickup"
    assert piece.loop == controls.get("loop", False), "loop"


def _check_pitches(piece, controls, melody, composed):
    if "key" in controls:
        assert piece.key == parse_key(controls["key"]), "key"
    scale = controls.get("scale")
    if not scale and re.search("ian", controls.get("key", "")):
        scale = "diatonic"
    degrees = scale_degrees(scale or "chromatic", piece.key.mode)
    assert all((note.pitch - piece.key.tonic) % 12 in degrees for note in composed), "scale"
    if "range" in controls:
        low, high = parse_range(controls["range"])
        assert all(low <= note.pitch <= high for note in melody), "range"
    if "instrument" in controls:
        assert piece.parts[0].program == parse_instrument(controls["instrument"]), "instrument"
        if not {"range", "primer"} & set(controls):
            low, high = instrument_range(piece.parts[0].program)
            assert all(low <= note.pitch <= high for note in melody), "instrument's range"


def _check_form(piece, labels, is_accompanied):
    size = piece.bars // len(labels) * piece.meter.bar_steps
    start, sections = piece.has_pickup * piece.meter.bar_steps, [[] for _ in labels]
    for note in piece.notes:
        index, onset = divmod(note.onset_steps - start, size)
        if index >= 0 and (note.part == 0 or not is_accompanied):
            sections[index].append((onset, note.length_steps, note.pitch, note.part))
    for (one, its), (other, theirs) in combinations(zip(labels, sections, strict=True), 2):
        assert (its == theirs) == (one == other), "form"
