"""One attempt at a piece, token by token: what it has played, and what its plan asks next."""

from __future__ import annotations

import copy
from bisect import bisect_left
from collections import deque

from musicrnn.analysis.similarity.fingerprints import Fingerprints, move
from musicrnn.composing.plan import Plan, Span
from musicrnn.encoding.interleaved.context import Tracker
from musicrnn.encoding.interleaved.grammar import Sound
from musicrnn.encoding.interleaved.inputs import LIMITS
from musicrnn.encoding.interleaved.tokens import turns
from musicrnn.encoding.interleaved.vocabulary import (
    ABSENT,
    LENGTH,
    MELODY,
    REST,
    length_tokens,
)

FREE, ANY_PITCH, ANY_LENGTH = -1, -2, -3  # places in a script that are left to the network


class Take:
    """Call `prepare`, then `advance` with the token that it gives, or else with one of your own."""

    def __init__(self, plan: Plan, fingerprints: Fingerprints) -> None:
        self.plan, self.fingerprints, self.end = plan, fingerprints, plan.end
        self.players = {player.role: player for player in plan.players}
        self.tracker = Tracker(plan.frame)
        self.cursor = self.tracker.cursor
        self.spans = {role: deque(spans) for role, spans in plan.spans.items()}
        self.scripts: dict[int, deque[int]] = {role: deque() for role in plan.spans}
        self.begun: dict[int, int] = {}  # the start of each role's last span to be scripted
        self.last_bar = dict.fromkeys(plan.spans, -1)  # in which each role began a note
        self.melody: dict[int, int] = {}  # the top pitch token at each onset
        self.line: list[int] = []
        self.openings: dict[int, list[int]] = {role: [] for role in plan.spans}  # of each bar
        self.moves = bytearray()
        self.circling = [0] * len(plan.circling)
        self.echoes = 0
        self.rested_until = -1  # within a bar, one rest does not follow another
        self.join_nats = 0.0
        self.failed = False

    @property
    def done(self) -> bool:
        return self.failed or self.cursor.now >= self.end

    def fork(self) -> Take:
        fixed = [self.plan, self.plan.frame, self.fingerprints, self.players, *self.cursor.sounds]
        fixed += [span for spans in self.spans.values() for span in spans]
        return copy.deepcopy(self, {id(shared): shared for shared in fixed})

    def prepare(self) -> tuple[bytearray, int]:
        """Return the next row of context, and the token that must come or a negative wildcard."""
        cursor, row = self.cursor, self.tracker.row()
        role, now = cursor.role, cursor.now
        if role not in self.spans:
            self.span, self.wanted = Span(0, self.end), ABSENT
            return row, ABSENT
        if cursor.is_opening:
            while self.spans[role][0].end <= now:
                self.spans[role].popleft()
            self.span = self.spans[role][0]
            if self.span.keep != "nothing" and self.begun.get(role) != self.span.start:
                self.begun[role] = self.span.start
                self.scripts[role] = self._script(self.span)
        script = self.scripts[role]
        if script and script[0] == ANY_LENGTH and ANY_LENGTH not in list(script)[1:]:
            script = self.scripts[role] = deque(length_tokens(self.span.end - now))
        self.wanted = script.popleft() if script else FREE
        if self.wanted < 0:
            until = self.span.end if self.wanted == FREE else None
            if self.plan.is_new_meter and until:
                until = min(until, self.plan.frame.bar_lines[cursor.bar + 1])
            row[LIMITS] = cursor.limits(until)
        return row, self.wanted

    def _script(self, span: Span) -> deque[int]:
        """Return the tokens of a span, with wildcards for what it does not keep."""
        sounds = list(span.sounds)
        if span.lag:
            earlier = self._sounds(span.start - span.lag, span.end - span.lag)
            sounds = [sound._replace(onset=sound.onset + span.lag) for sound in earlier]
        taken = [tokens for _, tokens in turns(sounds, self.plan.frame, self.cursor.now, span.end)]
        if span.keep == "pitches":
            chords = [[token for token in tokens if token < LENGTH] for tokens in taken]
            taken = [[*chord, ANY_LENGTH] for chord in chords if chord]
        elif span.keep == "rhythm":
            taken = [[ANY_PITCH if t < LENGTH else t for t in tokens] for tokens in taken]
        return deque(token for tokens in taken for token in tokens)

    def _sounds(self, start: int, end: int) -> list[Sound]:
        """Return what the part whose turn it is began between two times."""
        sounds = self.cursor.sounds
        between = sounds[bisect_left(sounds, (start,)) : bisect_left(sounds, (end,))]
        return [sound for sound in between if sound.role == self.cursor.role]

    def is_closing(self) -> bool:
        return self.plan.frame.bar_lines[self.cursor.bar] == self.plan.closing_bar

    def has_closed(self) -> bool:
        return self.is_closing() and self.last_bar[self.cursor.role] == self.cursor.bar

    def _move(self, token: int) -> bytes:
        pitches, last_onset = self.players[MELODY].pitches, next(reversed(self.melody))
        return move(pitches[token] - pitches[self.line[-1]], self.cursor.now - last_onset)

    def would_copy(self, token: int) -> bool:
        most = self.plan.wishes.max_copy
        if len(self.line) < most:
            return False
        return self.fingerprints.ends_in_copy(self.moves, self._move(token), most)

    def would_echo(self, token: int) -> bool:
        now, before = self.cursor.now, self.plan.original.get(self.cursor.now)
        if before and before.token == token:
            return True
        return any(self.melody.get(now - lag) == token for lag in self.span.unlike)

    def advance(self, token: int) -> None:
        cursor = self.cursor
        if token < LENGTH:
            if cursor.role == MELODY and not cursor.pitches:
                self._extend_melody(token)
            if self.last_bar[cursor.role] < cursor.bar:
                self.openings[cursor.role].append(token % 12)
            self.last_bar[cursor.role] = cursor.bar
        elif token == REST and self.wanted == FREE and self.has_closed():
            self._finish()
        was_melody_rest = cursor.is_rest and cursor.role == MELODY and self.wanted == FREE
        bar_end = self.plan.frame.bar_lines[cursor.bar + 1]
        self.tracker.advance(token)
        if was_melody_rest and cursor.clocks[MELODY] < bar_end:
            self.rested_until = cursor.clocks[MELODY]

    def _extend_melody(self, token: int) -> None:
        if self.wanted >= 0 and not self.span.is_supplied and self.would_copy(token):
            self.failed = True  # a repeat has run on from the notes before it into a copy
        self.echoes = self.echoes + 1 if self.would_echo(token) else 0
        runs = zip(self.circling, reversed(self.line), strict=False)
        self.circling[: len(self.line)] = [(run + 1) * (token == before) for run, before in runs]
        if self.line:
            self.moves += self._move(token)
        self.melody[self.cursor.now] = token
        self.line.append(token)

    def _finish(self) -> None:
        """Rest to the end. Only a lone melody that closed by itself leaves that rest silent."""
        cursor = self.cursor
        end = self.plan.frame.bar_lines[cursor.bar + 1]
        self.scripts[cursor.role].extend(length_tokens(end - cursor.now))
        if not (cursor.is_full or self.plan.wishes.loop or self.plan.home):
            return
        for i in range(bisect_left(cursor.sounds, (self.plan.closing_bar,)), len(cursor.sounds)):
            sound = cursor.sounds[i]
            if sound.role == cursor.role and sound.onset + sound.length == cursor.now:
                cursor.sounds[i] = sound._replace(length=end - sound.onset)
