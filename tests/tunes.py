"""Small pieces, made from a seed or drawn by hypothesis, and tiny models trained on them."""

import random
from dataclasses import replace

from hypothesis import strategies as st

from musicrnn.formats.midi import midi_bytes
from musicrnn.formats.performing import perform
from musicrnn.piece import MODES, Key, Meter, Note, Part, Piece

RHYTHMS = [(24, 24, 24, 24), (12, 12, 24, 24, 24), (24, 12, 12, 12, 12, 24), (12,) * 8]
G_MAJOR = (62, 64, 66, 67, 69, 71, 72, 74, 76, 78, 79)


def tune(seed, voices=1):
    """Sixteen bars, A A B A, that walk about G major and end on G."""
    rng = random.Random(seed)

    def phrase():
        notes, place = [], 3
        for length in (length for _ in range(3) for length in rng.choice(RHYTHMS)):
            place = min(max(place + rng.choice((-2, -1, -1, 1, 1, 2)), 0), len(G_MAJOR) - 1)
            notes.append((G_MAJOR[place], length))
        return [*notes, (67, 96)]

    first, second, notes, now = phrase(), phrase(), [], 0
    for pitch, length in first + first + second + first:
        notes.append(Note(now, length, pitch))
        now += length
    for part in range(1, voices):
        pitches = [(59, 60, 57, 59), (43, 48, 50, 43)][part == voices - 1]
        notes += [Note(bar * 96, 96, pitches[bar % 4], part) for bar in range(16)]
    return Piece(tuple(notes), Key(7), parts=tuple(Part(f"Part {i}") for i in range(voices)))


def write_tunes(folder, seeds, voices=1):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / f"tune{seed}.mid").write_bytes(midi_bytes(perform(tune(seed, voices))))
    return folder


keys = st.builds(Key, st.integers(0, 11), st.sampled_from(list(MODES)))
meters = st.builds(Meter, st.integers(1, 13), st.sampled_from([2, 4, 8, 16]))
lengths = st.sampled_from([3, 4, 6, 8, 12, 16, 18, 24, 36, 48]) | st.integers(1, 700)
pitches = st.sampled_from([60, 62, 64, 67]) | st.integers(0, 127)


@st.composite
def melodies(draw):
    notes, now = [], 0
    for rest, length, pitch in draw(
        st.lists(st.tuples(st.just(0) | lengths, lengths, pitches), min_size=1, max_size=30)
    ):
        notes.append(Note(now + rest, length, pitch))
        now += rest + length
    meter = draw(meters)
    changes = ((meter.bar_steps * draw(st.integers(2, 4)), draw(meters)),) * draw(st.booleans())
    return Piece(tuple(notes), draw(keys), meter, meter_changes=changes)


@st.composite
def ensembles(draw):
    parts = [Part()] * draw(st.integers(1, 5)) + [Part("Drums", 0, True)] * draw(st.booleans())
    onsets = st.sampled_from([0, 12, 24, 96]) | st.integers(0, 400)
    places = st.tuples(onsets, pitches, st.integers(0, len(parts) - 1))
    notes = draw(st.dictionaries(places, lengths, min_size=1, max_size=40))
    notes = [Note(onset, length, pitch, part) for (onset, pitch, part), length in notes.items()]
    return Piece(tuple(notes), draw(keys), draw(meters), parts=tuple(parts))


def song(seed, bars=16):
    """A tune over C Am F G, with chords, a bass in eighth notes, and a beat with a fill."""
    rng, notes = random.Random(seed), []
    triads = [(60, 64, 67), (57, 60, 64), (57, 60, 65), (55, 59, 62)]
    for bar in range(bars):
        line, triad, root = 96 * bar, triads[bar % 4], (36, 33, 41, 43)[bar % 4]
        lengths = rng.choice(RHYTHMS)
        for i, length in enumerate(lengths):
            notes.append(Note(line + sum(lengths[:i]), length, rng.choice(triad) + 12, 0, 96))
        notes += [Note(line + half, 48, pitch, 1, 64) for half in (0, 48) for pitch in triad]
        notes += [Note(line + step, 12, root, 2) for step in range(0, 96, 12)]
        beat = [(0, 36), (24, 38), (48, 36), (72, 38), *((step, 42) for step in range(0, 96, 12))]
        beat += [(78, 45), (90, 43)] * (bar % 4 == 3)
        notes += [Note(line + step, 6, drum, 3, 60 if drum == 42 else 100) for step, drum in beat]
    parts = Part("Lead", 80), Part("Keys", 4), Part("Bass", 33), Part("Drums", 0, True)
    return Piece(tuple(notes), parts=parts)


def only(piece, *parts):
    """Return some parts of a piece, in that order."""
    notes = (replace(n, part=parts.index(n.part)) for n in piece.notes if n.part in parts)
    return replace(piece, notes=tuple(notes), parts=tuple(piece.parts[i] for i in parts))


def write_pieces(folder, pieces):
    folder.mkdir(parents=True, exist_ok=True)
    for number, piece in enumerate(pieces):
        (folder / f"piece{number}.mid").write_bytes(midi_bytes(perform(piece)))
    return folder
