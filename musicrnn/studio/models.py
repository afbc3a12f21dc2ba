"""The styles on offer. The browser names one by its id, and never by a path."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from musicrnn.errors import ModelError, OptionError
from musicrnn.model import KIND, STYLES
from musicrnn.nn import storage
from musicrnn.training import checkpoint


@dataclass(frozen=True)
class Style:
    id: str  # a bundled style's name, or a file's
    name: str
    texture: str
    about: str


def list_styles(folder: Path) -> list[Style]:
    """Return the bundled styles, and then the model files in the folder."""
    styles = [Style(name, name.capitalize(), *about) for name, about in STYLES.items()]
    for path in sorted(folder.glob(f"[!.]*{storage.SUFFIX}")):
        if path.is_file() and not path.name.endswith(checkpoint.SUFFIX):
            with suppress(ModelError, KeyError):
                header = storage.read_header(path)
                if header["kind"] == KIND:
                    what = "melodies" if header["texture"] == "melody" else "all the parts"
                    about = f"your model: {what} of {header['info']['pieces']} pieces"
                    styles.append(Style(path.name, path.stem, header["texture"], about))
    return styles


def model_option(folder: Path, style_id: str) -> str | Path:
    """Return what `-m` would be for a style's id."""
    if style_id in STYLES:
        return style_id
    if style_id not in (style.id for style in list_styles(folder)):
        raise OptionError(f'"{style_id}": no such style or model. Reload the page, and pick one.')
    return folder / style_id
