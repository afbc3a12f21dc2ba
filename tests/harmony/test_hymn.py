from itertools import combinations, pairwise

import pytest
from harmonies import melody

from musicrnn import Key, harmonize

OLD_HUNDREDTH = (
    "G4 G4 F#4 E4 D4 G4 A4 B4 B4 B4 B4 A4 G4 C5 B4 A4 G4 A4 B4 A4 G4 E4 F#4 G4 D5 B4 G4 A4 C5 B4 A4"
    " G4:2"
)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_hymn_has_no_parallels_a_cadence_and_symbols_that_its_voices_sing(seed):
    music = harmonize(melody(OLD_HUNDREDTH, 72, key=Key(7)), model="hymn", seed=seed)
    voices = [track.notes for track in music.tracks if track.notes]

    def sounding(tick):
        found = ((n.pitch for n in notes if n.start_tick <= tick < n.end_tick) for notes in voices)
        return [next(pitches, None) for pitches in found]

    ticks = sorted({note.start_tick for notes in voices for note in notes})
    for before, after in pairwise(map(sounding, ticks)):
        moves = [(a, b) for a, b in zip(before, after, strict=True) if a and b and a != b]
        for (a, b), (c, d) in combinations(moves, 2):
            assert not (b - a == d - c and abs(a - c) % 12 in (0, 7))
    assert [chord.root for _, chord in music.chords[-2:]] == [2, 7]
    sung = [{p % 12 for p in sounding(tick) if p} <= {*c.pitch_classes} for tick, c in music.chords]
    assert len(voices) == 4 and sum(sung) >= 0.9 * len(sung)
