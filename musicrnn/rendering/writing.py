"""Write a piece in the format that a file's suffix names.

Each format's module is imported only when it is asked for, so that writing MIDI stays quick.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from musicrnn.errors import OptionError, cure
from musicrnn.files import as_path, write_bytes
from musicrnn.formats.limits import AUDIO_SUFFIXES
from musicrnn.formats.midi_writing import midi_bytes
from musicrnn.formats.sources import Source, as_recording
from musicrnn.options.given import keywords, read_options
from musicrnn.piece import Piece, Recording
from musicrnn.rendering.checking import check_music, has_notes
from musicrnn.rendering.chords_alone import audible, chart_of, in_other_key
from musicrnn.rendering.music import Music, as_written
from musicrnn.rendering.settings import Rendering

MIDI_SUFFIXES = (".mid", ".midi")
SCORE_SUFFIXES = (".musicxml", ".svg", ".pdf")
BOOK_SUFFIXES = (".pdf", ".html")  # which hold a whole batch
SUFFIXES = (*MIDI_SUFFIXES, *AUDIO_SUFFIXES, *SCORE_SUFFIXES, ".png", ".html", ".txt")

PathName = str | os.PathLike[str]


@keywords("write")
def write(music: Source, path: PathName, **given: Any) -> None:
    """Write MIDI, audio, a score, a PDF, a piano roll, a page or a chart, whole or not at all.

    `music` is a Piece, a Recording or a file. The last two sound as they were played, and are
    tidied for their score and roll. With `soundfont`, FluidSynth makes the sound. `humanize`
    (0 to 1) and `swing` (0.5 is straight) change MIDI and sound, and never a score. The folder
    `stems` gets an audio file for each part.
    """
    options = read_options("write", given)
    target, rendering = as_path("path", path), Rendering.of(options)
    check_format(target, rendering)
    if isinstance(music, Piece | Recording):
        check_music(music)
    elif isinstance(music, str | os.PathLike):
        music = as_recording(as_path("music", music))
    else:
        raise OptionError(f"music: is a {type(music).__name__}. Give one Piece, Recording or file.")
    if not (has_notes(music) or music.chords) and target.suffix.lower() not in MIDI_SUFFIXES:
        raise OptionError(f"{target}: the piece has no notes to show or play. Give it some.")
    render(in_other_key(music, options.transpose), target, rendering)


def check_format(path: Path, rendering: Rendering) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise OptionError(f"{path}: not a kind of file that is written. Use {' '.join(SUFFIXES)}.")
    if rendering.lead_sheet and path.suffix.lower() not in (*SCORE_SUFFIXES, ".html"):
        cause = f"{path.suffix} holds no score."
        raise OptionError(cause, cure("try {}", output="song.pdf"), lead_sheet=True)
    if rendering.stems and path.suffix.lower() not in AUDIO_SUFFIXES:
        raise OptionError(
            f"{path.suffix} is not audio, and stems take its format.",
            cure("try {}", output="tune.wav"),
            stems=True,
        )


def render(music: Music, path: Path, rendering: Rendering) -> list[Path]:
    """Write a file that `check_format` has passed, and return those of its stems."""
    suffix, music = path.suffix.lower(), rendering.titled(music)
    if suffix in BOOK_SUFFIXES:
        write_book([music], path, rendering)
        return []
    if suffix in SCORE_SUFFIXES:
        from musicrnn.rendering.lead_sheet import score_piece
        from musicrnn.rendering.notation.engraving import score_svg
        from musicrnn.rendering.notation.musicxml_writing import musicxml

        piece = score_piece(music, lead_sheet=rendering.lead_sheet)
        write_bytes(path, (score_svg if suffix == ".svg" else musicxml)(piece).encode("utf-8"))
        return []
    if suffix == ".txt":
        write_bytes(path, chart_of(music).encode("utf-8"))
        return []
    music = audible(music)
    if suffix in AUDIO_SUFFIXES:
        from musicrnn.rendering.audio.sound_files import write_audio
        from musicrnn.rendering.stems import stem_files

        heard = rendering.for_sound(music)
        stems = stem_files(heard, rendering.stems, path) if rendering.stems else {}
        write_audio(heard, path, stems, soundfont=rendering.soundfont)
        return list(stems)
    if suffix in MIDI_SUFFIXES:
        write_bytes(path, midi_bytes(rendering.for_midi(music)))
    else:
        from musicrnn.rendering.roll import roll_png

        write_bytes(path, roll_png(as_written(music).piece))
    return []


def write_book(musics: Sequence[Music], path: Path, rendering: Rendering) -> None:
    """Write the takes' scores as a PDF, or a self-contained page with their sound and rolls."""
    musics = [rendering.titled(music) for music in musics]
    if path.suffix.lower() == ".pdf":
        from musicrnn.rendering.lead_sheet import score_piece
        from musicrnn.rendering.notation.printing import book_pdf

        pieces = [score_piece(music, lead_sheet=rendering.lead_sheet) for music in musics]
        write_bytes(path, book_pdf(pieces, rendering.paper))
    else:
        from musicrnn.rendering.page import page_html

        write_bytes(path, page_html(musics, rendering).encode("utf-8"))
