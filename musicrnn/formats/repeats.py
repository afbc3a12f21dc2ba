"""Bars as a score writes them, and the order in which a player takes them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from musicrnn.piece import Chord, Key, Meter

MAX_TIMES = 16  # that a passage is played
_SIGNS = {
    "da capo": r"(\w+ )?(d\.? ?c\.?( ?al ?(fine|coda|segno).*)?|da ?capo.*)",
    "dal segno": r"d\.? ?s\.?( ?al ?(fine|coda).*)?|dal ?segno.*",
    "fine": r"fine\.?",
    "segno": r"segno",
    "coda": r"(to ?|al ?|da ?)?coda",
}


class WrittenNote(NamedTuple):
    """Ticks count from the start of the note's bar."""

    start_tick: int
    end_tick: int
    pitch: int
    track: int
    is_tied: bool = False  # to the next note of its pitch
    velocity: int = 80
    syllables: tuple[str, ...] = ()  # by verse; one that its word goes on from ends in a hyphen
    graces: tuple[int, ...] = ()  # the pitches of the grace notes before it


@dataclass
class Bar:
    """What lies between two bar lines, in all parts. It may be shorter than its meter."""

    notes: list[WrittenNote] = field(default_factory=list)
    chords: list[tuple[int, Chord]] = field(default_factory=list)
    ticks: int = 0
    meter: Meter | None = None
    key: Key | None = None
    tempos: list[tuple[int, float]] = field(default_factory=list)  # in quarter notes a minute
    opens_repeat: bool = False
    times: int = 1  # more if it ends with a repeat sign
    endings: frozenset[int] = frozenset()  # the turns on which it is played, if not on all
    ends_section: bool = False  # with a double bar line
    signs: set[str] = field(default_factory=set)
    section: str = ""  # the name of one that starts here


def signs_in(text: str) -> set[str]:
    """Return the jumps and their targets that words such as `D.C. al Fine` stand for."""
    words = text.strip().lower()[:60]
    return {sign for sign, pattern in _SIGNS.items() if re.fullmatch(pattern, words)}


def play_order(bars: Sequence[Bar]) -> Iterator[int]:
    """Yield the index of each bar as it is played.

    Real scores leave repeat signs unpaired, so no pairing is asked for: a repeat goes back to
    where its section began. One jump is taken, and after it no repeats until the coda.
    """
    last_turns = _last_turns(bars)
    codas = [i for i, bar in enumerate(bars) if "coda" in bar.signs]
    at, start, turn, has_jumped = 0, 0, 1, False
    in_coda = False
    while at < len(bars):
        bar, before = bars[at], bars[at - 1]
        follows_repeat = not bar.endings and (before.times > 1 or bool(before.endings))
        if at > start and (bar.opens_repeat or follows_repeat):
            start, turn = at, 1
        if (
            bar.endings
            and (last_turns[at] if has_jumped and not in_coda else turn) not in bar.endings
        ):
            at += 1
            continue
        yield at
        if has_jumped and "fine" in bar.signs:
            return
        if has_jumped and len(codas) > 1 and at == codas[0]:
            at = start = codas[-1]
            turn, in_coda = 1, True
        elif (
            (in_coda or not has_jumped) and bar.times > 1 and turn < min(last_turns[at], MAX_TIMES)
        ):
            at, turn = start, turn + 1
        elif not has_jumped and (target := _jump_target(bars, at)) is not None:
            at, has_jumped = target, True
        else:
            at += 1


def _last_turns(bars: Sequence[Bar]) -> list[int]:
    """For each bar, how many turns its repeat sign or its group of endings calls for."""
    turns = []
    for is_ending, run in itertools.groupby(bars, lambda bar: bool(bar.endings)):
        group = list(run)
        highest = max(2, *(max(bar.endings, default=0) for bar in group))
        turns += [highest if is_ending else bar.times for bar in group]
    return turns


def _jump_target(bars: Sequence[Bar], at: int) -> int | None:
    if "dal segno" in bars[at].signs:
        return next((i for i in range(at + 1) if "segno" in bars[i].signs), 0)
    return 0 if "da capo" in bars[at].signs else None
