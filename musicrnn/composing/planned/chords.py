"""Give a plan its chords: those that are known stay, and the network draws the rest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from musicrnn.analysis.style.plan import Change, Plan, Role, chord_check
from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.half_bars import PLAN_CHORDS, at_changes, chords_at, half_bar_chords
from musicrnn.composing.constraints import Originality
from musicrnn.composing.planned.planning import Planner
from musicrnn.composing.planned.predictor import Predictor
from musicrnn.encoding.planned.chord_tracker import ChordTracker, chord_number, numbered_chord
from musicrnn.encoding.planned.rows import chord_row
from musicrnn.encoding.planned.scene import Scene
from musicrnn.encoding.planned.vocabulary import CHORD, TOKENS
from musicrnn.harmony.harmoniser import find_chords
from musicrnn.nn.parameters import Array
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import MODES, Chord

_DRAWS, _WARMING = 12, 1.25
_LONGEST_COPY = 12  # chords in a row, which is the shortest run that fingerprints know
# The chords from which a piece comes home, over a major tonic and over a minor one.
_CADENCES = (
    ((7, ""), (7, "7"), (7, "sus4"), (7, "5"), (5, ""), (5, "m"), (10, "")),
    ((7, ""), (7, "7"), (7, "m"), (7, "m7"), (7, "5"), (5, "m"), (10, ""), (10, "5"), (1, "")),
)


def settle_chords(planner: Planner, scene: Scene, predictor: Predictor) -> Chords:
    task, halves = planner.task, planner.bars.halves()[:-1]
    if task.controls.chords or all(part.is_drum for part in task.piece.parts):
        return task.piece.chords
    known = _known_chords(planner)
    end = planner.bars.at(known[-1][0] if known else -1) + 1
    end = max(end, planner.harmonised) if known else 0
    if 2 * end >= len(halves):
        return known
    given: list[int | None] = [None] * len(halves)
    given[: 2 * end] = (chord_number(c, scene.shift) for c in chords_at(known, halves[: 2 * end]))
    is_minor = 3 in MODES[task.piece.key.mode]
    if planner.closing is not None and planner.closing >= end:
        given[2 * planner.closing : 2 * planner.closing + 2] = [12 * is_minor] * 2
    for draws in range(_DRAWS):  # ever warmer, for a network that knows its chords by heart
        temperature = task.controls.biases.chord_temperature * _WARMING**draws
        numbers = _draw(planner, scene, given, predictor, temperature)
        if _is_new(numbers, scene.plan, halves, predictor):
            break
    chords = [numbered_chord(number, scene.shift) for number in numbers]
    return (*known, *at_changes(chords[2 * end :], halves[2 * end :]))


def _known_chords(planner: Planner) -> Chords:
    """Return the chords as far as there are notes: the piece's own, or those that it implies."""
    piece, parts, roles = planner.task.piece, planner.own.parts, planner.own.plan.parts
    if all(piece.parts[note.part].is_drum for note in piece.notes):
        return ()
    if piece.chords:
        return piece.chords
    halves = planner.bars.halves()[: 2 * planner.harmonised]
    chords = half_bar_chords(piece, planner.bars, parts)[: len(halves)]
    # A bare melody says more of its harmony to the harmoniser than its notes add up to.
    pitched = [bars for bars, part in zip(parts, piece.parts, strict=True) if not part.is_drum]
    bare = [h for h in range(len(halves)) if not any(bars[h // 2] for bars in pitched[1:])]
    is_line = roles[0].role == Role.MELODY and roles[0].polyphony == 1
    is_alone = 2 * len(bare) > len(halves) or bare[-1:] == [len(halves) - 1]
    if is_line and is_alone and (found := find_chords(piece)):
        for half, chord in zip(bare, chords_at(found, [halves[h] for h in bare]), strict=True):
            chords[half] = chord
    return at_changes(chords, halves)


def _draw(
    planner: Planner,
    scene: Scene,
    given: Sequence[int | None],
    predictor: Predictor,
    temperature: float,
) -> list[int]:
    task, mode = planner.task, planner.task.piece.key.mode
    scale, is_minor = set(scale_degrees(task.controls.scale_kept, mode)), 3 in MODES[mode]
    in_scale = np.array([scale.issuperset(chord.pitch_classes) for chord in PLAN_CHORDS])
    at_home = _marks(((0, "m" * is_minor), (0, "5"), (0, "m7" if is_minor else "maj7")))
    cadences = _marks(_CADENCES[is_minor])
    tracker = ChordTracker(scene, given)
    predictor.restart()
    while tracker.is_open:
        limits = [in_scale]
        if not tracker.chords:
            limits.append(at_home)
        if tracker.half + tracker.halves == 2 * (planner.closing or 0):
            limits.append(cadences)
        if tracker.chords and scene.plan.changes[tracker.half] != Change.HOLD:
            numbers, is_recoloured = (
                np.arange(len(PLAN_CHORDS)),
                scene.plan.changes[tracker.half] == Change.SAME_ROOT,
            )
            limits += (
                numbers != tracker.chords[-1],
                (numbers % 12 == tracker.chords[-1] % 12) == is_recoloured,
            )
        if tracker.following is not None:
            limits.append(np.arange(len(PLAN_CHORDS)) != tracker.following)
        mask = np.zeros(TOKENS, bool)
        mask[CHORD:] = True
        for limit in limits:  # each gives way if those before it leave it no chord
            mask[CHORD:] &= limit if (mask[CHORD:] & limit).any() else True
        token = predictor.draw(chord_row(tracker)[None], mask, temperature)
        tracker.advance(token - CHORD)
    return tracker.chords


def _marks(chords: Sequence[tuple[int, str]]) -> Array:
    return np.array([(chord.root, chord.quality) in chords for chord in PLAN_CHORDS])


def _is_new(
    numbers: Sequence[int], plan: Plan, halves: Sequence[int], predictor: Predictor
) -> bool:
    """Say whether the chords are not the skeleton's own, nor for long any training piece's."""
    roots = [number % 12 for number in numbers]
    if any(
        check == chord_check(roots, bar) for bar, check in enumerate(plan.chord_checks) if check
    ):
        return False
    fingerprints = predictor.model.corpus.fingerprints
    line = ((onset, chord.root) for onset, chord in at_changes([*map(Chord, roots)], halves))
    return Originality(fingerprints, _LONGEST_COPY, is_melody=False).allows_all(line)
