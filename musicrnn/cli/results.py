"""Write and announce the pieces that `compose`, `rework` and `harmonize` make."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from musicrnn.cli.options import note, print_json
from musicrnn.errors import OptionError
from musicrnn.files import check_writable, output_paths
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import Piece
from musicrnn.rendering.music import Music
from musicrnn.rendering.writing import AUDIO_SUFFIXES, SUFFIXES, write, write_page


class Results:
    """Where a batch goes. Every path is checked before anything is made.

    All the pieces share a page. Audio and pages keep a MIDI file beside them, unless its name
    would be that of the `source` that they are made from.
    """

    def __init__(
        self,
        output: str | None,
        stem: str,
        count: int,
        force: bool,
        *,
        source: Path | None = None,
        soundfont: Path | None = None,
    ) -> None:
        self.paths = output_paths(output, stem, SUFFIXES, count=count, force=True)
        suffix = self.paths[0].suffix.lower()
        self.is_page, has_sound = suffix == ".html", suffix in (*AUDIO_SUFFIXES, ".html")
        if soundfont and not has_sound:
            raise OptionError("--soundfont: this output holds no sound. Try -o tune.mp3.")
        self.midis = {
            index: midi
            for index, midi in enumerate(path.with_suffix(".mid") for path in self.paths)
            if has_sound and not (source and midi.exists() and midi.resolve() == source.resolve())
        }
        if self.is_page:
            self.paths = output_paths(output, stem, SUFFIXES, force=True) * count
        for path in {*self.paths, *self.midis.values()}:
            check_writable(path, force=force)
        self.soundfont = soundfont
        self._on_page: list[Music] = []
        self._described: list[dict[str, Any]] = []

    def add(self, index: int, music: Music, about: dict[str, Any]) -> None:
        self._described.append({"path": str(self.paths[index]), **about})
        if index in self.midis:
            write(music, self.midis[index])
            self._described[-1]["midi"] = str(self.midis[index])
            note(f"The MIDI file is {self.midis[index]}")
        if self.is_page:
            self._on_page.append(music)
        else:
            write(music, self.paths[index], soundfont=self.soundfont)

    def finish(self, as_json: bool) -> None:
        if self.is_page:
            write_page(self._on_page, self.paths[0], soundfont=self.soundfont)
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
