"""Write and announce the pieces that `compose`, `rework` and `harmonize` make."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from musicrnn.cli.options import print_json
from musicrnn.errors import OptionError
from musicrnn.files import check_writable, output_paths
from musicrnn.listening.music import Music
from musicrnn.listening.writing import AUDIO_SUFFIXES, SUFFIXES, write, write_page
from musicrnn.names.instruments import INSTRUMENTS
from musicrnn.piece import Piece


class Results:
    """Where a batch goes. Every path is checked before anything is made.

    Audio keeps its MIDI file beside it. So does a page, which all the pieces share.
    """

    def __init__(
        self, output: Path | None, stem: str, count: int, force: bool, soundfont: Path | None = None
    ) -> None:
        is_page = output is not None and output.suffix.lower() == ".html" and not output.is_dir()
        self.page = output_paths(output, stem, SUFFIXES, force=force)[0] if is_page else None
        if self.page:
            self.midis = output_paths(
                self.page.with_suffix(".mid"), stem, SUFFIXES, count=count, force=force
            )
            self.paths = [self.page] * count
        else:
            self.paths = output_paths(output, stem, SUFFIXES, count=count, force=force)
            is_audio = self.paths[0].suffix.lower() in AUDIO_SUFFIXES
            self.midis = [path.with_suffix(".mid") for path in self.paths if is_audio]
            for path in self.midis:
                check_writable(path, force=force)
        if soundfont and not self.midis:
            raise OptionError("--soundfont: this output holds no sound. Try -o tune.mp3.")
        self.soundfont = soundfont
        self._on_page: list[Music] = []
        self._described: list[dict[str, Any]] = []

    def add(self, index: int, music: Music, about: dict[str, Any]) -> None:
        if self.midis:
            write(music, self.midis[index])
        if not self.page:
            write(music, self.paths[index], soundfont=self.soundfont)
        else:
            self._on_page.append(music)
            if index == len(self.paths) - 1:
                write_page(self._on_page, self.page, soundfont=self.soundfont)
        midi = {"midi": str(self.midis[index])} if self.midis else {}
        self._described.append({"path": str(self.paths[index]), **midi, **about})

    def print(self, as_json: bool) -> None:
        if as_json:
            print_json({"pieces": self._described})
        else:
            click.echo("\n".join(dict.fromkeys(piece["path"] for piece in self._described)))


def facts(piece: Piece) -> dict[str, Any]:
    return {
        "key": str(piece.key),
        "meter": str(piece.meter),
        "bars": piece.bars,
        "tempo": round(piece.tempo_bpm, 2),
        "instrument": INSTRUMENTS[piece.parts[0].program],
        "seed": piece.seed,
    }
