"""Tell a game where an audio file loops: a `smpl` chunk in WAV, and comments in Ogg and FLAC.

libsndfile writes neither. So the comments take the place of two that it does write, which are
reserved before any sound, at just the right length.
"""

from __future__ import annotations

import os
import struct
from dataclasses import dataclass
from pathlib import Path

import soundfile

from musicrnn.rendering.audio.bank import RATE_HZ

_COMMENTED = ("OGG", "FLAC")
_SPARE_FIELDS = ("title", "album")
_HEADER_BYTES = 1024  # within which the comments lie
_MIDDLE_C = 60


@dataclass(frozen=True)
class LoopPoints:
    """On reaching `end_frame`, which is not played, a player goes back to `start_frame`."""

    start_frame: int
    end_frame: int

    def reserve(self, file: soundfile.SoundFile) -> None:
        """Call this on a file that has just been opened, and `write` once it is closed."""
        if file.format in _COMMENTED:
            for field, comment in self._comments().items():
                setattr(file, field, _filler(field, comment))

    def write(self, path: Path) -> None:
        """An Ogg file's checksums are left for the caller to renew. MP3 has no loop points."""
        kind = path.suffix[1:].upper()
        with path.open("rb+") as file:
            if kind in _COMMENTED:
                header = file.read(_HEADER_BYTES).lower()
                for field, comment in self._comments().items():
                    file.seek(header.index(f"{field}={_filler(field, comment)}".encode("ascii")))
                    file.write(comment.encode("ascii"))
            elif kind == "WAV":
                size = file.seek(0, os.SEEK_END) + file.write(self._sampler_chunk())
                file.seek(4)
                file.write(struct.pack("<I", size - 8))

    def _comments(self) -> dict[str, str]:
        length = self.end_frame - self.start_frame
        comments = f"LOOPSTART={self.start_frame}", f"LOOPLENGTH={length}"
        return dict(zip(_SPARE_FIELDS, comments, strict=True))

    def _sampler_chunk(self) -> bytes:
        """One endless forward loop. The chunk names its last frame, and not the one after."""
        period_ns = round(1e9 / RATE_HZ)
        sampler = struct.pack("<8x2I12xI4x", period_ns, _MIDDLE_C, 1)
        loop = struct.pack("<8x2I8x", self.start_frame, self.end_frame - 1)
        return b"smpl" + struct.pack("<I", len(sampler + loop)) + sampler + loop


def _filler(field: str, comment: str) -> str:
    return "#" * (len(comment) - len(f"{field}="))
