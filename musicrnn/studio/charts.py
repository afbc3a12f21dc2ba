"""Takes from chord charts, and changes to the chart of a take."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from musicrnn.analysis.excerpts import excerpt, joined
from musicrnn.analysis.parts.players import gather
from musicrnn.analysis.style.bars import music_start
from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.tidy import Tidied, tidy
from musicrnn.arrangement.lineup import heard_roles
from musicrnn.editing.splicing import with_chords
from musicrnn.errors import OptionError, UnreadableError, warn
from musicrnn.files import write_bytes
from musicrnn.formats.charts.songs import read_charts
from musicrnn.formats.charts.typed import spell_progression
from musicrnn.formats.marks import section_marks
from musicrnn.formats.messages import MARKER, text_event, text_of
from musicrnn.model import BAND
from musicrnn.operations.arrange import arrange
from musicrnn.operations.rework import rework
from musicrnn.options.given import read_options
from musicrnn.options.table import seeds
from musicrnn.parsing.commands import command_line
from musicrnn.parsing.implied import progression_in
from musicrnn.piece import Piece, Recording
from musicrnn.rendering.chords_alone import chart_of
from musicrnn.studio import tracks
from musicrnn.studio.editing import Fields, TakeEditor
from musicrnn.studio.store import Take

_UNTITLED = "Chart"
_BACKING = "Chords", "Bass"
_OF_THE_BAND = "genre", "mood", "groove", "count_in"
_LABEL = "Changed the chart"


class ChartEditor:
    def __init__(self, editor: TakeEditor) -> None:
        self.editor, self.store = editor, editor.store

    def text(self, take: Take, version: int) -> str:
        self.store.path(take, version)  # refuses a version that it does not have
        if (source := self._source(take, version)).exists():
            return source.read_text(encoding="utf-8")
        return chart_of(self.editor.recording(replace(take, version=version)))

    def arrange(self, options: Fields, name: str = _UNTITLED) -> list[Take]:
        """Make takes of a chart that was pasted or opened."""
        options = dict(options)
        text, takes = options.pop("chart", ""), []
        chance = {option: options.pop(option, None) for option in ("seed", "count")}
        chart = _read(text, options)
        for seed in seeds(read_options("arrange", chance)):
            given = self.editor.with_paths(options) | {"seed": seed}
            music = arrange(chart, **given)
            title = name if chart.title == _UNTITLED else chart.title
            take = replace(self.editor.new_take(title, options), seed=seed)
            takes.append(self._add(take, music, "Arranged", text, given))
        return takes

    def change(self, take: Take, options: Fields) -> Take:
        """Have the band play a new chart. A melody stays as it is."""
        text, before = options.get("chart", ""), self.editor.recording(take)
        is_typed = self._source(take, take.version).exists()
        kept = {n: v for n, v in take.options.items() if is_typed or n in _OF_THE_BAND}
        given = self.editor.with_paths(kept) | {"seed": take.seed or 0}
        chart = _read(text, kept)
        melody = take.melody(take.version)
        old = tidy(
            before, texture="full", track=str(melody) if melody else None, keep_silences=True
        )
        name = old.piece.parts[0].name
        has_melody = name not in _BACKING and (melody or heard_roles(old.piece)[0] == Role.MELODY)
        is_backing = all(line.name in (*_BACKING, "Drums") for line in gather(before))
        if is_typed or (is_backing and not has_melody):
            return self._add(take, arrange(chart, **given), _LABEL, text, given)
        given.pop("count_in", None)
        after = _with_band(old.with_even_notes(), tidy(chart).piece, given)
        return self.editor.add_edit(take, after, _LABEL, None)

    def _source(self, take: Take, version: int) -> Path:
        """Return where a version that was arranged from a chart keeps it, as it was typed."""
        return self.store.folder / str(take.id) / str(version) / f"{_UNTITLED}.txt"

    def _add(self, take: Take, music: Recording, label: str, text: str, given: Fields) -> Take:
        source = self._source(take, len(take.versions) + 1)
        write_bytes(source, text.encode("utf-8", "replace"))
        return self.editor.add(take, music, label, command_line("arrange", given, source))


def _read(text: str, options: Fields) -> Recording:
    asked = read_options("arrange", {name: options.get(name) for name in ("key", "meter")})
    first, *others = read_charts(text, asked.key, asked.meter)
    if isinstance(first, UnreadableError):
        raise OptionError(first.cause, *first.cures, chart=True)
    if others:
        warn(f"There are {len(others) + 1} songs, and the first is played.")
    return replace(first, title=first.title.strip() or _UNTITLED)


def _with_band(old: Tidied, chart: Piece, given: Fields) -> Recording:
    """Put a chart under the melody, and write again the bars and the parts that must follow it."""
    piece, start = old.piece, music_start(old.piece)
    body = excerpt(piece, start, piece.end_steps)
    if body.measures != chart.measures:
        cause = f"the take has {len(body.measures)} bars, and its melody keeps them and its meter."
        raise OptionError(cause, "change only the chords, sections and tempo", chart=True)
    new = joined([excerpt(piece, 0, start), chart]) if start else chart
    recording = _with_sections(with_chords(old, new, start, piece.end_steps), old, new)
    if abs(chart.tempo_bpm - piece.tempo_bpm) > 0.01 and not piece.tempo_changes:
        recording = replace(recording, tempos=((0, round(60e6 / chart.tempo_bpm)),))
    backing = [x for x in gather(recording) if str(x) != old.source and not x.part.is_drum]
    if not backing or given.keys() & {"genre", "groove"}:
        alone = tracks.without(recording, [x for x in gather(recording) if str(x) != old.source])
        return arrange(alone, add="chords,bass,drums", **given)
    bars, was = progression_in(chart), progression_in(body)
    changed = [bar for bar in range(len(bars)) if bars[bar] != was[bar]]
    if not changed:
        return recording
    first, last = (piece.bar_lines.index(start) + bar + 1 for bar in (changed[0], changed[-1]))
    return rework(
        recording, model=BAND, bars=(first, last), only=[x.number for x in backing],
        chords=spell_progression(bars, chart.key), seed=given["seed"],
    )  # fmt: skip


def _with_sections(recording: Recording, old: Tidied, new: Piece) -> Recording:
    stale = set(section_marks(recording))
    first, *others = (
        replace(t, events=tuple(e for e in t.events if (e.tick, text_of(e, MARKER)) not in stale))
        for t in recording.tracks
    )
    names = (text_event(max(old.tick_at(step), 0), MARKER, name) for step, name in new.sections)
    events = sorted((*first.events, *names), key=lambda event: event.tick)
    return replace(recording, tracks=(replace(first, events=tuple(events)), *others))
