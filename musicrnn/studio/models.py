"""The styles on offer. The browser names one by its id, and never by a path."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from musicrnn.errors import ModelError, OptionError, counted, quoted
from musicrnn.model import KIND, STYLES
from musicrnn.nn import storage
from musicrnn.studio.store import claim_folder
from musicrnn.training import checkpoint

_NAME_CHARACTERS = 40
_IN_NAMES = "_-'&+(),!\u200c\u200d"  # the last two are part of the spelling in several scripts


@dataclass(frozen=True)
class Style:
    id: str  # a bundled style's name, or a file's
    name: str
    texture: str
    about: str


def list_styles(folder: Path) -> tuple[list[Style], list[str]]:
    """Return the bundled styles and then the folder's, and the names of its damaged model files."""
    styles = [Style(name, name.capitalize(), *about) for name, about in STYLES.items()]
    damaged = []
    for path in _model_files(folder):
        try:
            if (header := storage.read_header(path))["kind"] == KIND:
                what = "melodies" if header["texture"] == "melody" else "all the parts"
                state = "" if header["info"].get("is_finished", True) else " (unfinished)"
                about = f"your model{state}: {what} of {counted(header['info']['pieces'], 'piece')}"
                styles.append(Style(path.name, path.stem + state, header["texture"], about))
        except (ModelError, KeyError):
            damaged.append(path.name)
    return styles, damaged


def _model_files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob(f"[!.]*{storage.SUFFIX}"))
    return [path for path in paths if path.is_file() and not path.name.endswith(checkpoint.SUFFIX)]


def model_option(folder: Path, style_id: str) -> str | Path:
    """Return what `-m` would be for a style's id."""
    return style_id if style_id in STYLES else _file(folder, style_id)


def _file(folder: Path, style_id: str) -> Path:
    if style_id not in (path.name for path in _model_files(folder)):
        raise OptionError(f'"{style_id}": no such style or model. Reload the page, and pick one.')
    return folder / style_id


def file_stem(name: str) -> str:
    """Keep what any file system takes. A word keeps its marks: Hindi's vowels are among them."""
    signs = unicodedata.normalize("NFC", name)[:_NAME_CHARACTERS]
    kept = (s if unicodedata.category(s)[0] in "LMN" or s in _IN_NAMES else " " for s in signs)
    return " ".join("".join(kept).split()).lstrip("- ")


def rename_style(folder: Path, style_id: str, name: str) -> str:
    """Return the new id."""
    old, new = _file(folder, style_id), folder / f"{file_stem(name)}{storage.SUFFIX}"
    if not name or file_stem(name) != unicodedata.normalize("NFC", name):
        cause = f"use up to {_NAME_CHARACTERS} letters, digits, spaces and hyphens."
        raise OptionError(cause, name=quoted(name))
    if (new.exists() and not new.samefile(old)) or (
        new != old and checkpoint.checkpoint_path(new).exists()
    ):
        raise OptionError("another style has that name.", name=quoted(name))
    _move(old, new)
    return new.name


def remove_style(folder: Path, style_id: str) -> None:
    """Move it to `studio/removed`, from where it can be had back."""
    old, removed = _file(folder, style_id), folder / "studio" / "removed"
    _move(old, removed / str(claim_folder(removed)) / old.name)


def _move(old: Path, new: Path) -> None:
    old.rename(new)
    if (unfinished := checkpoint.checkpoint_path(old)).exists():
        unfinished.rename(checkpoint.checkpoint_path(new))
