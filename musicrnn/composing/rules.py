"""The rules by which a take accepts a token. Those of `permits` are the guarantees."""

from __future__ import annotations

import math
from bisect import bisect_right
from itertools import takewhile

from musicrnn.composing.take import ANY_LENGTH, ANY_PITCH, Take
from musicrnn.encoding.interleaved.vocabulary import (
    ABSENT,
    DRUMS,
    LENGTH,
    LENGTHS,
    LONG_TIE,
    LOUD,
    MELODY,
    REST,
    RING,
    TIE,
)

_LONGEST_NOTE_STEPS = 192
_LONGEST_VAMP_BARS = 6


def permits(take: Take, token: int) -> bool:
    """Say whether a token that the grammar allows keeps every guarantee."""
    cursor = take.cursor
    if take.wanted == ANY_LENGTH:
        return LENGTH <= token < RING and _leaves_room(take, LENGTHS[token - LENGTH])
    if token < LENGTH:
        return _permits_pitch(take, token)
    if take.wanted == ANY_PITCH or token == ABSENT:
        return False
    if token == REST:
        return _permits_rest(take)
    if LOUD <= token < REST:
        return _may_begin_note(take)
    if token >= RING:
        is_one_line = take.players[cursor.role].polyphony == 1
        return token >= TIE or not (is_one_line or take.is_closing())
    return _permits_length(take, cursor.tied + LENGTHS[token - LENGTH])


def likes(take: Take, token: int) -> bool:
    """Say whether a token keeps the rules that give way if no permitted token does."""
    cursor = take.cursor
    if token in (TIE, LONG_TIE):
        return cursor.tied < _LONGEST_NOTE_STEPS and not cursor.is_rest
    if take.plan.is_choir and token < LENGTH and _crosses(take, token):
        return False
    if cursor.role != MELODY:
        return token >= LENGTH or not _vamps(take, token)
    if take.wanted == ANY_LENGTH:
        before = take.plan.original.get(cursor.now)
        return not before or before.length != LENGTHS[token - LENGTH]
    if token >= LENGTH or cursor.pitches:
        return True
    if take.echoes >= take.plan.echo_limit and take.would_echo(token):
        return False
    if take.plan.occupied and _is_occupied(take, token):
        return False
    runs = zip(take.circling, take.plan.circling, reversed(take.line), strict=False)
    return not any(run >= limit and token == before for run, limit, before in runs)


def _vamps(take: Take, token: int) -> bool:
    """Say whether a lower part would open yet another bar as it did one or two bars before."""
    role = take.cursor.role
    if role == DRUMS or take.last_bar[role] == take.cursor.bar or take.is_closing():
        return False
    openings = [*take.openings[role][-_LONGEST_VAMP_BARS:], token % 12]
    return len(openings) > _LONGEST_VAMP_BARS and openings[2:] == openings[:-2]


def _crosses(take: Take, token: int) -> bool:
    """Say whether a pitch would lie beyond that of a neighbouring voice that is sounding."""
    role, now, is_higher = take.cursor.role, take.cursor.now, True
    pitch = take.players[role].pitches[token]
    for other in take.plan.players:
        line = take.tracker.lines[other.role]
        if other.role == role:
            is_higher = False
        elif line.silent_at > now:
            theirs = other.pitches[line.pitch]
            if theirs < pitch if is_higher else theirs > pitch:
                return True
    return False


def _ringing(take: Take) -> list[int]:
    """Return the pitches that the part holds over from earlier turns."""
    role, now = take.cursor.role, take.cursor.now
    if not take.cursor.is_full:
        return []
    return [s.token for s in take.tracker.ringing[role] if s.onset < now < s.onset + s.length]


def _may_begin_note(take: Take) -> bool:
    cursor = take.cursor
    if take.wanted == ANY_PITCH:
        return True
    if cursor.now == 0 and take.plan.has_pickup:
        return False
    if take.plan.home and not cursor.pitches and take.has_closed():
        return False
    return len(_ringing(take)) + len(cursor.pitches) < take.players[cursor.role].polyphony


def _permits_pitch(take: Take, token: int) -> bool:
    cursor, player = take.cursor, take.players[take.cursor.role]
    if not player.playable[token] or not _may_begin_note(take) or token in _ringing(take):
        return False
    if take.wanted == ANY_PITCH and not _leaves_pitches(take, token):
        return False
    home = take.plan.home.get(cursor.role)
    if home and take.is_closing() and player.pitches[token] % 12 not in home:
        return False
    return cursor.role != MELODY or bool(cursor.pitches) or not take.would_copy(token)


def _permits_rest(take: Take) -> bool:
    cursor, player = take.cursor, take.players[take.cursor.role]
    if not _may_begin_note(take):
        return True
    if take.is_closing():
        return take.has_closed() or not player.is_pitched
    if cursor.role == MELODY and cursor.now in (take.plan.downbeat, take.rested_until):
        return False
    return cursor.bar - take.last_bar[cursor.role] <= player.rest_bars + 1


def _permits_length(take: Take, steps: int) -> bool:
    cursor = take.cursor
    if not cursor.is_rest:
        return True
    bar_start, bar_end = take.plan.frame.bar_lines[cursor.bar : cursor.bar + 2]
    ends_bar = cursor.now + steps == bar_end
    is_pickup_bar = take.plan.has_pickup and cursor.now == 0
    if is_pickup_bar and 2 * steps < bar_end:  # a pickup is half a bar at most
        return False
    if cursor.role == MELODY and cursor.now == bar_start:
        return not ends_bar or not (is_pickup_bar or take.players[MELODY].rest_bars == 0)
    return True


def _leaves_pitches(take: Take, token: int) -> bool:
    """Say whether the rest of a chord whose rhythm is kept can still be found below a pitch."""
    role = take.cursor.role
    rest_of_turn = takewhile(lambda later: not LENGTH <= later < RING, take.scripts[role])
    needed = sum(later == ANY_PITCH for later in rest_of_turn)
    return not needed or sum(take.players[role].playable[:token]) >= needed + len(_ringing(take))


def _is_occupied(take: Take, token: int) -> bool:
    held, now = take.plan.occupied.get(take.players[MELODY].pitches[token], ()), take.cursor.now
    after = bisect_right(held, now, key=lambda stretch: stretch[0])
    return after > 0 and held[after - 1][1] > now


def _leaves_room(take: Take, steps: int) -> bool:
    """Say whether the pitches still to come fit after a note, on the grid that they had."""
    span = take.span
    offsets = {sound.onset - span.start for sound in span.sounds}
    unit = math.gcd(6, span.end - span.start, *offsets)
    if unit * len(offsets) == span.end - span.start:  # even notes can only change on a finer one
        unit = max(unit // 2, 1)
    later = take.scripts[take.cursor.role].count(ANY_LENGTH)
    return steps % unit == 0 and take.cursor.now + steps + (later - 1) * unit < span.end
