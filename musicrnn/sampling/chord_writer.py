"""Write the chords that a chart leaves open: from its notes if it has any, or by the network."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from musicrnn.analysis.style.plan import Plan, Role, chord_check
from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.half_bars import (
    PLAN_CHORDS,
    at_changes,
    chords_at,
    with_struck_chords,
)
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.chart.chart import ChartChords
from musicrnn.chart.progressions import chord_at
from musicrnn.chart.strains import chart_strains
from musicrnn.encoding.planned import chord_network
from musicrnn.encoding.planned.chord_tracker import ChordTracker, chord_number, numbered_chord
from musicrnn.encoding.planned.context import PieceContext
from musicrnn.encoding.planned.vocabulary import CHORD, TOKENS
from musicrnn.nn.parameters import Array
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import MODES, Chord
from musicrnn.sampling.guarantees import Originality
from musicrnn.sampling.predictor import Predictor
from musicrnn.sampling.theme_notes import chord_fits

_NUMBERS: Array = np.arange(len(PLAN_CHORDS))
# Chords that copy are drawn again, ever warmer, for a network that knows its chords by heart.
_WARMTHS = (1, 1, 1, *(1.25**draw for draw in range(11)))
_LONGEST_COPY = 12  # chords in a row, which is the shortest run that fingerprints know
# The chords from which a piece comes home, over a major tonic and over a minor one.
_CADENCES = (
    ((7, ""), (7, "7"), (7, "sus4"), (7, "5"), (5, ""), (5, "m"), (10, "")),
    ((7, ""), (7, "7"), (7, "m"), (7, "m7"), (7, "5"), (5, "m"), (10, ""), (10, "5"), (1, "")),
)


def write_chords(arrangement: Arrangement, context: PieceContext, predictor: Predictor) -> Chords:
    """Return chords for the whole piece. The network's change at half bars."""
    if all(part.is_drum for part in arrangement.piece.parts):
        return arrangement.piece.chords
    known, halves = arrangement.chart.chords or _heard(arrangement), arrangement.bars.halves()[:-1]
    stated, at_halves = [(s, c) for s, c in known if c], [chord_at(known, s) for s in halves]
    if all(at_halves):
        return tuple(stated)
    given = [chord_number(chord, context.shift) if chord else None for chord in at_halves]
    tonic = 12 * (3 in MODES[arrangement.chart.key.mode])
    for bar in (bar for bar in arrangement.closing_bars if given[2 * bar] is None):
        given[2 * bar : 2 * bar + 2] = tonic, tonic
    for warmth in _WARMTHS:
        numbers = _draw(arrangement, context, given, predictor, warmth)
        if _is_new(numbers, arrangement.plan, halves, predictor):
            break
    drawn = [
        (step, numbered_chord(numbers[half], context.shift))
        for half, step in enumerate(halves)
        if not at_halves[half]
        and (not half or at_halves[half - 1] or numbers[half] != numbers[half - 1])
    ]
    return tuple(sorted(stated + drawn, key=lambda change: change[0]))


def _heard(arrangement: Arrangement) -> ChartChords:
    """Return the chords that the given notes make, as far as they go."""
    heard, count = arrangement.heard, 2 * arrangement.pitched_bars
    if not count:
        return ()
    halves, chords = arrangement.bars.halves(), heard.chords[:count]
    # A bare melody says more of its harmony to the harmoniser than its notes add up to.
    parts = zip(heard.parts, arrangement.piece.parts, strict=True)
    pitched, top = [bars for bars, part in parts if not part.is_drum], heard.plan.parts[0]
    bare = [half for half in range(count) if not any(bars[half // 2] for bars in pitched[1:])]
    is_mostly_bare = 2 * len(bare) > count or bare[-1:] == [count - 1]
    is_mostly_bare &= top.role == Role.MELODY and top.polyphony == 1
    if is_mostly_bare:
        from musicrnn.harmony.harmoniser import find_chords

        if found := find_chords(arrangement.piece):
            if len(bare) == count:
                return (
                    *(change for change in found if change[0] < halves[count]),
                    (halves[count], None),
                )
            for half, chord in zip(bare, chords_at(found, [halves[h] for h in bare]), strict=True):
                chords[half] = chord
    changes = at_changes(chords, halves)
    if arrangement.job is Job.ADD and not is_mostly_bare:
        changes = with_struck_chords(changes, arrangement.piece)
    return (*changes, (halves[count], None))


def _draw(
    arrangement: Arrangement,
    context: PieceContext,
    given: Sequence[int | None],
    predictor: Predictor,
    warmth: float,
) -> list[int]:
    """Return a chord's number for every half bar."""
    options, chart = predictor.options, arrangement.chart
    is_minor = 3 in MODES[chart.key.mode]
    scale = set(scale_degrees(options.allowed_scale, chart.key.mode))
    in_scale = np.array([scale.issuperset(chord.pitch_classes) for chord in PLAN_CHORDS])
    at_home = _marks(((0, "m" * is_minor), (0, "5"), (0, "m7" if is_minor else "maj7")))
    theme_nats = options.biases.theme_fit * chord_fits(arrangement, context)
    tracker, row = _tracker(arrangement, context, given, predictor)
    if arrangement.chord_style:
        predictor = predictor.with_network(
            chord_network.layout(), chord_network.load_chord_network()
        )
    approaches = [tracker.origins[2 * bar - 1] for bar in arrangement.closing_bars if bar]
    predictor.restart()
    while tracker.is_open:
        lasting = range(tracker.half, tracker.half + tracker.halves)
        limits = [in_scale]
        if tracker.half == tracker.again and (chart.is_loop or not chart.is_song):
            limits.append(at_home)
        if any(half in lasting for half in approaches):
            limits.append(_marks(_CADENCES[is_minor]))
        if chart.is_loop and lasting.stop == len(given) and tracker.following is not None:
            limits.append(np.not_equal(_NUMBERS, tracker.following))  # so it leads back
        mask, nats = np.arange(TOKENS) >= CHORD, np.zeros(TOKENS)
        for limit in limits:  # each gives way if those before it leave it no chord
            mask[CHORD:] &= limit if (mask[CHORD:] & limit).any() else True
        nats[CHORD:] = theme_nats[lasting].sum(axis=0)
        temperature = warmth * options.biases.melody_temperature
        tracker.advance(predictor.draw(row()[None], mask, temperature, nats) - CHORD)
    return tracker.chords


def _tracker(
    arrangement: Arrangement,
    context: PieceContext,
    given: Sequence[int | None],
    predictor: Predictor,
) -> tuple[ChordTracker, Callable[[], Array]]:
    """Return a tracker, and what makes its next row: for the chord network, or for the model."""
    if not (style := arrangement.chord_style):
        tracker = ChordTracker(context, given)
        return tracker, partial(predictor.columns.chord_row, tracker)
    chart = arrangement.chart
    lines = [line for line in chart.bar_lines if line >= chart.start]
    strains = chart_strains(chart) if style.source in chord_network.SONG_SOURCES else ()
    sections = {arrangement.bars.at(lines[strain.first]): strain.kind for strain in strains}
    song = chord_network.SongTracker(context, given, style, sections)
    return song, song.row


def _marks(chords: Sequence[tuple[int, str]]) -> Array:
    return np.array([(chord.root, chord.quality) in chords for chord in PLAN_CHORDS])


def _is_new(
    numbers: Sequence[int], plan: Plan, halves: Sequence[int], predictor: Predictor
) -> bool:
    """Say whether the chords are not the reference's, nor for long any training piece's."""
    roots = [number % 12 for number in numbers]
    checks = enumerate(plan.chord_checks)
    if any(check == chord_check(roots, bar) for bar, check in checks if check):
        return False
    fingerprints = predictor.model.corpus.fingerprints
    line = ((onset, chord.root) for onset, chord in at_changes([*map(Chord, roots)], halves))
    return Originality(fingerprints, _LONGEST_COPY, is_melody=False).allows_all(line)
