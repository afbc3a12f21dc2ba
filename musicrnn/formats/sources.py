"""Music as a caller may hand it over: a Piece, a Recording or a file."""

from __future__ import annotations

import os

from musicrnn.errors import naming
from musicrnn.files import user_path
from musicrnn.formats.mixing import balanced
from musicrnn.formats.performing import perform
from musicrnn.piece import Key, Meter, Piece, Recording

Source = Piece | Recording | str | os.PathLike[str]


def as_recording(music: Source, key: Key | None = None, meter: Meter | None = None) -> Recording:
    """Of a file with several tunes, the first is taken. `key` and `meter` are for a chart.

    A composed piece, which is one with a seed, is mixed.
    """
    if isinstance(music, Piece):
        return perform(music) if music.seed is None else balanced(perform(music))
    if isinstance(music, Recording):
        return music
    from musicrnn.formats.reading import read_recordings

    with naming(music):
        return read_recordings(user_path(music), key, meter)[0]
