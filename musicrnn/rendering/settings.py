"""How music is to be played when it is written or heard."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from musicrnn.formats.marks import marked_key
from musicrnn.formats.sources import as_recording
from musicrnn.parsing.choices import check_number
from musicrnn.piece import Piece, Recording
from musicrnn.rendering.music import Music

MODERATE = 0.5  # the amount of --humanize in the sound of a composed piece
STRAIGHT, MAX_SWING = 0.5, 0.8


@dataclass(frozen=True)
class Rendering:
    """The options --soundfont, --humanize, --swing and --stems. None is one that was not given."""

    soundfont: Path | None = None
    humanize: float | None = None
    swing: float | None = None
    stems: Path | None = None

    def __post_init__(self) -> None:
        if self.humanize is not None:
            check_number("humanize", self.humanize, 0.0, 1)
        if self.swing is not None:
            check_number("swing", self.swing, STRAIGHT, MAX_SWING)

    def for_midi(self, music: Music) -> Recording:
        """Return the music as it is, unless a feel was asked for."""
        return self._played(as_recording(music), 0)

    def for_sound(self, music: Music) -> Recording:
        """Return what is heard: a composed piece is mixed, and by default played with some feel."""
        if not _is_composed(music):
            return self.for_midi(music)
        from musicrnn.rendering.mixing import balanced

        return balanced(self._played(as_recording(music), MODERATE))

    def _played(self, recording: Recording, default: float) -> Recording:
        humanize = default if self.humanize is None else self.humanize
        if not humanize and self.swing in (None, STRAIGHT):
            return recording
        from musicrnn.performance.feel import with_feel

        return with_feel(recording, float(humanize), float(self.swing or STRAIGHT))


def _is_composed(music: Music) -> bool:
    """A Piece that has a seed, or a MIDI file that musicrnn wrote and nobody has edited."""
    return (music.seed if isinstance(music, Piece) else marked_key(music)) is not None
