"""A Task as the interleaved sampler takes it: each role's passages, in the network's own key."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from musicrnn.analysis.style.profile import Profile
from musicrnn.composing.interleaved.players import Player, cast_players
from musicrnn.composing.spans import Span, cut, origin
from musicrnn.composing.task import Task
from musicrnn.encoding.interleaved.grammar import Frame, Sound
from musicrnn.encoding.interleaved.inputs import MAX_BARS_LEFT
from musicrnn.encoding.interleaved.vocabulary import DRUMS
from musicrnn.model import Model
from musicrnn.piece import Note

_JOIN_BARS = 2  # that are scored after the new ones


@dataclass(frozen=True)
class Passage(Span):
    """A Span with the sounds that it may keep. A role's passages leave no gaps."""

    sounds: tuple[Sound, ...] = ()
    is_supplied: bool = False  # the user's own notes, which no rule applies to
    is_join: bool = False  # how likely its notes are tells how well what came before leads in


@dataclass(frozen=True)
class Score:
    model: Model
    task: Task
    template: Profile
    frame: Frame  # in the key that the network thinks it is in
    players: tuple[Player, ...]  # by part
    passages: dict[int, tuple[Passage, ...]]  # by role; sampling stops where they do
    home: dict[int, frozenset[int]] = field(default_factory=dict)  # the closing bar's pitch classes

    @classmethod
    def of(cls, model: Model, task: Task, template: Profile) -> Score:
        piece, lines = task.piece, task.piece.bar_lines
        players = cast_players(model, template, task.controls, piece)
        end = lines[min(bisect_right(lines, task.end - 1) + _JOIN_BARS, len(lines) - 1)]
        passages = {p.role: (*_passages(task, i, p, end),) for i, p in enumerate(players)}
        measures, spans = piece.measures, task.spans[min(task.spans)]
        # A bar is counted from the end as at its last hearing, so a repeat can close the piece.
        left = [MAX_BARS_LEFT if piece.loop else len(measures) - bar for bar in range(len(lines))]
        for bar, line in enumerate(lines[:-1]):
            left[bisect_left(lines, origin(spans, line))] = left[bar]
        if piece.loop and task.end == piece.end_steps:
            # One more bar, the first again, shows how well the end leads back to it.
            first = piece.loop_start_steps
            meter = dict(measures)[first]
            again = Passage(end, end + meter.bar_steps, "all", end - first, (), (), True, True)
            passages = {role: (*own, again) for role, own in passages.items()}
            measures += ((end, meter),)
        move = template.key.tonic - piece.key.tonic
        chords = piece.chords if task.end <= task.harmony_end else ()
        chords = tuple((step, chord.moved(move)) for step, chord in chords)
        frame = Frame(template.key, measures, model.texture, chords, tuple(left))
        return cls(model, task, template, frame, players, passages)

    @cached_property
    def end(self) -> int:
        return max(own[-1].end for own in self.passages.values())

    @cached_property
    def is_choir(self) -> bool:
        """Whether there are several parts, each of one note at a time."""
        return len(self.players) > 1 and all(
            p.polyphony == 1 and p.role != DRUMS for p in self.players
        )

    @cached_property
    def is_new_meter(self) -> bool:
        """Whether the network cannot count the bars, so that no note may cross a bar line."""
        return str(self.task.piece.measures[-1][1]) not in self.model.info["meters"]

    def new_notes(self, sounds: Iterable[Sound]) -> list[Note]:
        parts = {player.role: i for i, player in enumerate(self.players)}
        return [
            Note(onset, length, self.players[parts[role]].pitches[token], parts[role], velocity)
            for onset, length, token, role, velocity in sounds
            if self.task.span_at(parts[role], onset)
        ]


def _passages(task: Task, part: int, player: Player, end: int) -> Iterator[Passage]:
    sounds = [player.sound(note) for note in task.piece.notes if note.part == part]
    spans = cut(task.spans.get(part, ()), [task.closing_bar or 0])
    for start, stop in pairwise(sorted({0, end, *(t for s in spans for t in (s.start, s.end))})):
        own = tuple(sounds[bisect_left(sounds, (start,)) : bisect_left(sounds, (stop,))])
        if span := task.span_at(part, start):
            yield Passage(
                start, stop, span.keep, span.lag, span.unlike, own, task.is_supplied(part, start)
            )
        else:
            yield Passage(
                start, stop, "all", sounds=own, is_supplied=True, is_join=stop > task.start
            )
