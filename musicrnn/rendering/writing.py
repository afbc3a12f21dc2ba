"""Write a piece in the format that a file's suffix names.

Each format's module is imported only when it is asked for, so that writing MIDI stays quick.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from musicrnn.errors import OptionError
from musicrnn.files import write_bytes
from musicrnn.formats.midi import midi_bytes
from musicrnn.formats.sources import as_recording
from musicrnn.rendering.music import Music, as_written

MIDI_SUFFIXES = (".mid", ".midi")
AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")
SUFFIXES = (*MIDI_SUFFIXES, *AUDIO_SUFFIXES, ".musicxml", ".svg", ".png", ".html")


def write(music: Music, path: str | os.PathLike[str], *, soundfont: Path | None = None) -> None:
    """Write MIDI, audio, a score, a piano roll or a page. The file appears whole or not at all.

    A Recording sounds as it was played, and is tidied for its score and roll. With `soundfont`,
    FluidSynth makes the sound.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in MIDI_SUFFIXES:
        write_bytes(path, midi_bytes(as_recording(music)))
    elif suffix in AUDIO_SUFFIXES:
        from musicrnn.rendering.audio.stream import write_audio

        write_audio(as_recording(music), path, soundfont=soundfont)
    elif suffix == ".musicxml":
        from musicrnn.rendering.notation.musicxml import musicxml

        write_bytes(path, musicxml(as_written(music).piece).encode("utf-8"))
    elif suffix == ".svg":
        from musicrnn.rendering.notation.engraving import score_svg

        write_bytes(path, score_svg(as_written(music).piece).encode("utf-8"))
    elif suffix == ".png":
        from musicrnn.rendering.roll import roll_png

        write_bytes(path, roll_png(as_written(music).piece))
    elif suffix == ".html":
        write_page([music], path, soundfont=soundfont)
    else:
        raise OptionError(f"{path}: not a kind of file that is written. Use {' '.join(SUFFIXES)}.")


def write_page(
    musics: Sequence[Music], path: str | os.PathLike[str], *, soundfont: Path | None = None
) -> None:
    """Write one self-contained page with the sound, score and piano roll of each take."""
    from musicrnn.rendering.page import page_html

    write_bytes(Path(path), page_html(musics, soundfont=soundfont).encode("utf-8"))
