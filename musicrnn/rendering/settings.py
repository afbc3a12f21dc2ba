"""How music is to be played and printed."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path

from musicrnn.formats.graces import with_graces_sounded
from musicrnn.formats.marks import loop_points, marked_key
from musicrnn.formats.mixing import balanced, is_mixed
from musicrnn.formats.sources import as_recording
from musicrnn.options.table import MODERATE, Options
from musicrnn.piece import STRAIGHT, Piece, Recording, Track
from musicrnn.rendering.music import Music


@dataclass(frozen=True)
class Rendering:
    """The options that bear on sound and on scores. None is one that was not given."""

    soundfont: Path | None = None
    humanize: float | None = None
    swing: float | None = None
    stems: Path | None = None
    lead_sheet: bool = False
    paper: str = "a4"
    title: str | None = None

    @classmethod
    def of(cls, options: Options) -> Rendering:
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})

    def titled(self, music: Music) -> Music:
        return music if self.title is None else replace(music, title=self.title)

    def for_midi(self, music: Music) -> Recording:
        """Return the music as it is, unless a feel was asked for."""
        return self._played(as_recording(music), 0)

    def for_sound(self, music: Music) -> Recording:
        """Return what is heard: a composed piece is mixed, and by default played with some feel."""
        if not _is_composed(music):
            return _to_loop_end(with_graces_sounded(self.for_midi(music)))
        recording = as_recording(music)
        recording = (
            recording if is_mixed(recording) else balanced(recording)
        )  # as release 2 left it
        return with_graces_sounded(self._played(recording, MODERATE))

    def _played(self, recording: Recording, default: float) -> Recording:
        humanize = default if self.humanize is None else self.humanize
        if not humanize and self.swing in (None, STRAIGHT):
            return recording
        from musicrnn.performance.feel import with_feel

        return with_feel(
            with_graces_sounded(recording), float(humanize), float(self.swing or STRAIGHT)
        )


def _is_composed(music: Music) -> bool:
    """A Piece that has a seed, or a MIDI file that musicrnn wrote and nobody has edited."""
    return (music.seed if isinstance(music, Piece) else marked_key(music)) is not None


def _to_loop_end(recording: Recording) -> Recording:
    """A game never plays what follows a loop's end, so its sound stops there."""
    if recording.loop or not (points := loop_points(recording)):
        return recording
    start, end = points

    def cut(track: Track) -> Track:
        notes = (n for n in track.notes if n.start_tick < end)
        return replace(
            track,
            notes=tuple(replace(n, end_tick=min(n.end_tick, end)) for n in notes),
            events=tuple(event for event in track.events if event.tick <= end),
        )

    tracks = tuple(map(cut, recording.tracks))
    return replace(recording, tracks=tracks, loop=True, loop_start_tick=start, end_tick=end)
