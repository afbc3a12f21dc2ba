"""Make and change takes, by the functions that the commands call."""

from __future__ import annotations

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, cast

from musicrnn.composing.compose import compose_piece, with_request
from musicrnn.composing.controls import MAX_BARS, EditOptions, Primer, read_controls
from musicrnn.composing.controls import Options as ComposeOptions
from musicrnn.composing.fill import settle_seed
from musicrnn.composing.rework import rework
from musicrnn.errors import MusicWarning, UnreadableError
from musicrnn.formats.reading import SUFFIXES, read_recordings
from musicrnn.model import DEFAULT_STYLE, load_model
from musicrnn.parsing.choices import check_number
from musicrnn.parsing.chords import parse_progression
from musicrnn.parsing.commands import command_line
from musicrnn.parsing.notes import parse_notes
from musicrnn.piece import Piece
from musicrnn.rendering.music import Music, as_written, printable
from musicrnn.rendering.roll import facts
from musicrnn.rendering.writing import write
from musicrnn.requests.understanding import understand
from musicrnn.studio.models import model_option
from musicrnn.studio.store import Take, TakeStore, Version, claim_folder
from musicrnn.studio.wording import rework_label

DEFAULT_TAKES, MAX_TAKES = 3, 8
_MORE_BARS = 8
_SKETCH_NOTES = 48
_KEPT_CONTROLS = tuple(EditOptions.__annotations__)

Options = dict[str, Any]


class TakeEditor:
    """Models are opened afresh for each job, so a retrained file is never stale."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = TakeStore(folder / "studio" / "takes")

    def read_request(self, options: Options) -> tuple[Options, dict[str, Any] | None]:
        """Fill the options from their `request`, and say what became of each part of it."""
        options = dict(options)
        if "chords" in options:  # refuses a path, which the library would read
            parse_progression(options["chords"])
        if not (request := options.pop("request", None)):
            return options, None
        # The library would take the primer and the model for paths, and a seed is no control.
        checked = options | {"primer": None, "seed": None}
        if "model" in options:
            checked["model"] = model_option(self.folder, options["model"])
        with warnings.catch_warnings(action="ignore", category=MusicWarning):
            added = with_request(request, checked)[1]
        added = {name: value for name, value in added.items() if name not in options}
        meant, options = understand(request), options | added
        used = {name: value for name, value in meant.options.items() if options.get(name) == value}
        overruled = {name: value for name, value in meant.options.items() if name not in used}
        return options, {"understood": used | added, "overruled": overruled, "unused": meant.unused}

    def compose(self, options: Options) -> list[Take]:
        options = {"model": DEFAULT_STYLE} | options
        count, first = options.pop("count", DEFAULT_TAKES), settle_seed(options.pop("seed", None))
        check_number("count", count, 1, MAX_TAKES)
        source = model_option(self.folder, options["model"])
        model = load_model(source)
        given = {name: options[name] for name in options if name not in ("model", "primer")}
        controls = read_controls(cast(ComposeOptions, given), model.encoding)
        if "primer" in options:  # read here as notes, since the library would also take a path
            notes, end_steps = parse_notes(options["primer"])
            controls = replace(controls, primer=Primer(Piece(notes), end_steps, is_typed=True))
        pieces = [compose_piece(model, controls, seed) for seed in range(first, first + count)]
        takes = []
        for piece in pieces:
            command = command_line("compose", options | {"model": source, "seed": piece.seed})
            takes.append(self._add(self._new(piece.title, options), piece, "Composed", command))
        return takes

    def open_file(self, name: str, data: bytes) -> Take:
        """Make a take of the user's own music."""
        name = printable(PureWindowsPath(name).name)  # which knows both kinds of slash
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"upload{music_suffix(name)}")
            path.write_bytes(data)
            try:
                first, *others = read_recordings(path)
                as_written(first)  # refuses a file that could not be shown
            except UnreadableError as error:
                raise UnreadableError(f"{name}: {error}") from error
        if others:
            text = f"{name} holds {len(others) + 1} tunes, and the first was opened."
            warnings.warn(text, MusicWarning, stacklevel=2)
        return self._add(self._new(Path(name).stem or "Untitled", {}), first, "Opened", None)

    def rework(self, take: Take, options: Options) -> Take:
        return self._edit(take, options, rework_label(options))

    def extend(self, take: Take, options: Options) -> Take:
        """Continue a take by `bars` more."""
        options = dict(options)
        more = options["extend"] = options.pop("bars", _MORE_BARS)
        check_number("bars", more, 1, MAX_BARS)
        return self._edit(take, options, f"Continued by {more} bar{'s' * (more > 1)}")

    def _edit(self, take: Take, options: Options, label: str) -> Take:
        """Rework a take under the controls, and by default with the model, that composed it."""
        own = {name: take.options[name] for name in _KEPT_CONTROLS if name in take.options}
        options = own | options | {"seed": settle_seed(options.get("seed"))}
        if style_id := options.get("model") or take.options.get("model"):
            options["model"] = model_option(self.folder, style_id)
            if load_model(options["model"]).is_planned:  # which reads the density off the take
                options.pop("density", None)
        path = self.store.path(take, take.version)
        return self._add(
            take, rework(path, **options), label, command_line("rework", options, path)
        )

    def _new(self, title: str, options: Options) -> Take:
        return Take(claim_folder(self.store.folder), printable(title), options)

    def _add(self, take: Take, music: Music, label: str, command: str | None) -> Take:
        """Save music as the take's next version, and make that the current one."""
        piece = replace(as_written(music).piece, seed=None)
        sketch = [[n.onset_steps, n.end_steps, n.pitch] for n in piece.top_line()[:_SKETCH_NOTES]]
        about = facts(piece) + ["a pickup"] * piece.has_pickup
        version = Version(label, about, sketch, command, take.version or None)
        take = replace(take, versions=(*take.versions, version), version=len(take.versions) + 1)
        write(music, self.store.path(take, take.version))
        return self.store.save(take)


def music_suffix(name: str) -> str:
    """Return all of an upload's name that reaches the disk."""
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), ".unknown")
