"""Give a plan its chords: those that are known stay, and the network draws the rest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from musicrnn.analysis.style.plan import Change, Plan, Role, chord_check
from musicrnn.analysis.timing.timeline import without_repeats
from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.half_bars import PLAN_CHORDS, at_changes, chords_at, half_bar_chords
from musicrnn.composing.constraints import Originality
from musicrnn.composing.planned.planning import Planner
from musicrnn.composing.planned.predictor import Predictor
from musicrnn.composing.planned.sections import root_nats
from musicrnn.composing.planned.statements import chord_nats
from musicrnn.encoding.planned.chord_tracker import ChordTracker, chord_number, numbered_chord
from musicrnn.encoding.planned.scene import Scene
from musicrnn.encoding.planned.vocabulary import CHORD, TOKENS
from musicrnn.nn.parameters import Array
from musicrnn.parsing.forms import BRIDGE
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import MODES, Chord, Piece

_NUMBERS: Array = np.arange(len(PLAN_CHORDS))
_ROOTS: Array = _NUMBERS % 12
_DRAWS, _COOL_DRAWS, _WARMING = 14, 3, 1.25
_LONGEST_COPY = 12  # chords in a row, which is the shortest run that fingerprints know
# The chords from which a piece comes home, over a major tonic and over a minor one.
_CADENCES = (
    ((7, ""), (7, "7"), (7, "sus4"), (7, "5"), (5, ""), (5, "m"), (10, "")),
    ((7, ""), (7, "7"), (7, "m"), (7, "m7"), (7, "5"), (5, "m"), (10, ""), (10, "5"), (1, "")),
)


def settle_chords(planner: Planner, scene: Scene, predictor: Predictor) -> Chords:
    task, halves = planner.task, planner.bars.halves()[:-1]
    open_bars = _open_bars(planner)
    if (task.controls.chords and not open_bars) or all(p.is_drum for p in task.piece.parts):
        return task.piece.chords
    known = () if open_bars else _known_chords(planner)
    end = planner.bars.at(known[-1][0] if known else -1) + 1
    end = max(end, planner.harmonised) if known else 0
    if 2 * end >= len(halves):
        return known
    given: list[int | None] = [None] * len(halves)
    given[: 2 * end] = (chord_number(c, scene.shift) for c in chords_at(known, halves[: 2 * end]))
    is_minor = 3 in MODES[task.piece.key.mode]
    for bar in (bar for bar in planner.closing if bar >= end):
        given[2 * bar : 2 * bar + 2] = [12 * is_minor] * 2
    for half, chord in enumerate(chords_at(task.piece.chords, halves) if open_bars else ()):
        if half // 2 not in open_bars:
            given[half] = chord_number(chord, scene.shift)
    for draws in range(_DRAWS):  # ever warmer, for a network that knows its chords by heart
        temperature = task.controls.biases.melody_temperature * _WARMING ** max(
            draws - _COOL_DRAWS, 0
        )
        numbers = _draw(planner, scene, given, predictor, temperature)
        if _is_new(numbers, scene.plan, halves, predictor):
            break
    chords = [numbered_chord(number, scene.shift) for number in numbers]
    if open_bars:
        drawn = (
            own for h, own in enumerate(zip(halves, chords, strict=True)) if h // 2 in open_bars
        )
        return tuple(without_repeats(sorted((*task.piece.chords, *drawn), key=lambda own: own[0])))
    return (*known, *at_changes(chords[2 * end :], halves[2 * end :]))


def _open_bars(planner: Planner) -> set[int]:
    """Return the bars that have no chords, where the user gave those of only some sections."""
    chords = planner.task.controls.chords
    first = planner.count - len(chords)
    return (
        set()
        if all(chords)
        else {*range(first), *(b for b, c in enumerate(chords, first) if not c)}
    )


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
    if is_line and is_alone and (found := _implied(piece)):
        for half, chord in zip(bare, chords_at(found, [halves[h] for h in bare]), strict=True):
            chords[half] = chord
    return at_changes(chords, halves)


def _implied(piece: Piece) -> Chords:
    from musicrnn.harmony.harmoniser import find_chords  # which a new piece does not wait for

    return find_chords(piece)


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
    approaches = [tracker.origins[2 * bar - 1] for bar in planner.closing if bar]
    halves, wanted = planner.bars.halves(), task.controls.character
    qualities = wanted.qualities if wanted else ()
    in_genre = np.array([chord.quality in qualities for chord in PLAN_CHORDS])
    theme = task.controls.theme
    suiting = chord_nats(theme, planner.statements, scene) if theme else None
    predictor.restart()
    while tracker.is_open:
        limits, nats = [in_scale], np.zeros(TOKENS)
        start, end = halves[tracker.half], halves[tracker.half + tracker.halves]
        if suiting is not None:
            nats[CHORD:] += suiting[tracker.half : tracker.half + tracker.halves].sum(axis=0)
        for section in (own for own in task.sections if own.start <= start < own.end):
            nats[CHORD:] += root_nats(section, start, end, is_minor=is_minor)[_ROOTS]
            limits += [_ROOTS > 0] * (section.kind == BRIDGE and 0 < start == section.start)
        if not tracker.chords or tracker.half == tracker.again:
            limits.append(at_home)
        if any(0 <= half - tracker.half < tracker.halves for half in approaches):
            limits.append(cadences)
        limits.append(in_genre)
        if tracker.chords and (change := scene.plan.changes[tracker.half]) != Change.HOLD:
            keeps_root = np.equal(_ROOTS, tracker.chords[-1] % 12)
            limits.append(np.not_equal(_NUMBERS, tracker.chords[-1]))
            limits.append(keeps_root == (change == Change.SAME_ROOT))
        if tracker.following is not None:
            limits.append(np.not_equal(_NUMBERS, tracker.following))
        mask = np.zeros(TOKENS, bool)
        mask[CHORD:] = True
        for limit in limits:  # each gives way if those before it leave it no chord
            mask[CHORD:] &= limit if (mask[CHORD:] & limit).any() else True
        token = predictor.draw(predictor.columns.chord_row(tracker)[None], mask, temperature, nats)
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
