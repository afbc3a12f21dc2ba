"""Where a melody states its theme, which chords suit it there, and how it follows the others."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from musicrnn.analysis.style.bars import Bar, Bars, Onset
from musicrnn.analysis.tonality.half_bars import PLAN_CHORDS
from musicrnn.composing.task import Task
from musicrnn.composing.theme import Theme, Tone
from musicrnn.encoding.planned.scene import Scene
from musicrnn.errors import OptionError
from musicrnn.nn.parameters import Array
from musicrnn.parsing.forms import BRIDGE, INTRO, OUTRO

_FEWEST = 3  # statements, where there is room
_MOVES = (0, 1, -1, 2, -2, 3, -3)  # degrees, the nearest first
_FIT_NATS = 8.0  # for a chord that holds all of the theme's notes over it, against one with none
_LOYALTY = 0.3  # the share of its notes that must fit better before a statement is moved, or left


class Statement(NamedTuple):
    first: int  # bar
    bars: list[list[Tone]]
    is_moved: bool  # along the chords, where the others have their chords fitted to them


def statements(task: Task, bars: Bars, closed: Collection[int]) -> list[Statement]:
    """Open each phrase with the theme, but for every fourth, and never in the `closed` bars."""
    if not (theme := task.controls.theme):
        return []
    tones, count = theme.in_meter(task.piece.meter), len(bars.meters)
    if bars.steps(0) != task.piece.meter.bar_steps:
        raise OptionError(f"--theme and --meter clash: a bar of {task.piece.meter} is too long.")
    tuneful = [own for own in task.sections if own.kind not in (INTRO, BRIDGE, OUTRO)]
    ranges = [
        range(bars.at(own.start), bars.at(own.end - 1) + 1) for own in tuneful or task.sections
    ]

    def spaced(phrase: int, *, rests: bool) -> Iterator[Statement]:
        for own in ranges or [range(task.has_pickup, count)]:
            for number, first in enumerate(own[::phrase]):
                fits = all(b in own and b not in closed for b in range(first, first + len(tones)))
                if fits and not (rests and number % 4 == 2):
                    yield Statement(
                        first, tones, is_moved=number % 4 == 1 or own != (ranges or [own])[0]
                    )

    phrase = 4 * -(-len(tones) // 2)
    ways = (phrase, True), (phrase, False), (max(phrase // 2, len(tones)), False)
    tries = [list(spaced(every, rests=rests)) for every, rests in ways]
    if not tries[-1]:
        raise OptionError(
            f"--theme: its {len(tones)} bar(s) and an ending do not fit. Ask for a longer piece."
        )
    return next((found for found in tries if len(found) >= _FEWEST), tries[-1])


def chord_nats(theme: Theme, stated: Sequence[Statement], scene: Scene) -> Array:
    """Return (half bars, chords): how well each chord suits a statement that is not to be moved."""
    halves, key = scene.bars.halves(), scene.piece.key
    heard = np.zeros((len(halves) - 1, 12))
    for own in (own for own in stated if not own.is_moved):
        for step, tone in _timed(own, scene):
            pitch = (theme.pitch(tone, key, 0) + scene.shift) % 12
            heard[np.searchsorted(halves, step, "right") - 1, pitch] += _weight(step, tone, scene)
    tones = np.array([[pitch in chord.triad for pitch in range(12)] for chord in PLAN_CHORDS])
    nats: Array = _FIT_NATS * heard @ tones.T / np.maximum(heard.sum(axis=1, keepdims=True), 1)
    return nats


def stated_bars(
    theme: Theme, stated: Sequence[Statement], scene: Scene, part: int, playable: Array
) -> dict[int, Bar]:
    """Return the theme's bars, at the degree that suits their chords, in the part's range."""
    plan, key, found = scene.plan.parts[part], scene.piece.key, dict[int, Bar]()
    allowed, register = np.flatnonzero(playable), plan.register + scene.shift
    for own in stated:
        timed = list(_timed(own, scene))
        up = _best_move(theme, own, scene) if found else 0
        pitches = np.array([theme.pitch(tone, key, up) + scene.shift for _, tone in timed])
        within = _within(pitches, allowed, register)
        placed, register = iter(within), register if found else round(fmean(within))
        for bar, tones in enumerate(own.bars, own.first):
            found[bar] = tuple(
                Onset(tone.onset, (next(placed),), (tone.length,), (plan.velocity,))
                for tone in tones
            )
    return found


def _best_move(theme: Theme, own: Statement, scene: Scene) -> int:
    """Return by how many degrees a statement is moved, to suit its chords."""

    def worth(up: int) -> float:
        fits, weights = [], []
        for step, tone in _timed(own, scene):
            pitch = theme.pitch(tone, scene.piece.key, up) + scene.shift
            fits.append(scene.tones[step] >> pitch % 12 & 1)
            weights.append(_weight(step, tone, scene))
        return fmean(fits, weights) + (-_LOYALTY / 2 if own.is_moved else _LOYALTY) * (not up)

    return max(_MOVES, key=worth)


def _timed(own: Statement, scene: Scene) -> Iterator[tuple[int, Tone]]:
    for bar, tones in enumerate(own.bars, own.first):
        yield from ((scene.bars.lines[bar] + tone.onset, tone) for tone in tones)


def _weight(step: int, tone: Tone, scene: Scene) -> int:
    is_on_a_beat = scene.positions[step] % scene.beat_steps[step] == 0
    return min(tone.length, 48) * (1 + int(is_on_a_beat) + (not tone.onset))


def _within(pitches: Array, allowed: Array, register: int) -> list[int]:
    """Choose the octave in which most notes can be played, and move the rest to the nearest."""
    octaves = pitches + 12 * np.arange(-10, 11)[:, None]
    best = min(octaves, key=lambda own: (-np.isin(own, allowed).sum(), abs(own.mean() - register)))
    return list(allowed[np.abs(allowed - best[:, None]).argmin(axis=1)].tolist())
