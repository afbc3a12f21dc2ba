"""The controls as a musician gives them, read and checked once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from musicrnn.analysis.similarity.fingerprints import WINDOW_NOTES
from musicrnn.encoding.interleaved.tokens import melody_of
from musicrnn.errors import OptionError
from musicrnn.files import user_path
from musicrnn.harmony.accompaniment import PATTERNS
from musicrnn.parsing.choices import check_number, choose, squeeze, suggestion
from musicrnn.parsing.chords import parse_progression
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.parsing.notes import parse_form, parse_notes
from musicrnn.parsing.theory import SCALES, parse_key, parse_meter, parse_range
from musicrnn.piece import MODES, Chord, Key, Meter, Piece, Texture

MAX_BARS = 1024
LIMITS: dict[str, tuple[float, float]] = {
    "bars": (1, MAX_BARS),
    "seconds": (1.0, 7200),
    "tempo": (20.0, 400),
    "density": (0.1, 4),
    "temperature": (0.0, 5),
    "rhythm_temperature": (0.0, 5),
    "top_p": (0.01, 1),
    "max_copy": (WINDOW_NOTES, 100_000),
    "seed": (0, 2**64),
    "vary": (0.0, 1),
}


class Options(TypedDict, total=False):
    """Each is the command line's option of that name. None means that it is not given."""

    bars: int | None
    seconds: float | None
    pickup: bool | None
    loop: bool | None
    form: str | None
    key: str | Key | None
    scale: str | None
    range: str | None
    chords: str | None
    meter: str | Meter | None
    tempo: float | None
    density: float | None
    instrument: str | Sequence[str] | None
    accompany: str | bool | None
    primer: str | os.PathLike[str] | Piece | None
    drop_primer: bool | None
    temperature: float | None
    rhythm_temperature: float | None
    top_p: float | None
    max_copy: int | None


@dataclass(frozen=True)
class Primer:
    piece: Piece
    end_steps: int
    is_typed: bool  # so that it has no key, meter or tempo of its own


@dataclass(frozen=True)
class Controls:
    """Options that have been read. What is None is left to the style."""

    bars: int | None = None
    seconds: float | None = None
    pickup: bool | None = None
    loop: bool = False
    form: tuple[str, ...] = ()
    key: Key | None = None
    mode: str | None = None  # only if it was named: `--key A` leaves it to `--scale`
    scale: str | None = None
    range: tuple[int, int] | None = None
    chords: tuple[tuple[Chord, ...], ...] = ()
    meter: Meter | None = None
    tempo: float | None = None
    density: float = 1.0
    instrument: tuple[int, ...] = ()
    accompany: str | None = None
    primer: Primer | None = None
    drop_primer: bool = False
    temperature: float = 1.0
    rhythm_temperature: float | None = None
    top_p: float = 1.0
    max_copy: int = 20

    @property
    def scale_kept(self) -> str:
        """A church mode keeps to its seven notes. Major and minor have their accidentals."""
        return self.scale or ("chromatic" if self.mode in (None, "major", "minor") else "diatonic")


def read_controls(controls: Options, texture: Texture) -> Controls:
    values: dict[str, Any] = {name: value for name, value in controls.items() if value is not None}
    readers: dict[str, Any] = {
        "form": parse_form,
        "scale": lambda text: choose(text, SCALES, "--scale", "a scale"),
        "range": parse_range,
        "chords": parse_progression,
        "meter": lambda meter: parse_meter(str(meter)),
        "instrument": _programs,
        "accompany": _pattern,
        "primer": lambda primer: _primer(primer, texture),
    }
    for name, value in values.items():
        if name not in Options.__annotations__:
            raise OptionError(f"{name}: not a control.{suggestion(name, Options.__annotations__)}")
        if name in LIMITS:
            check_number(name, value, *LIMITS[name])
        elif name in readers:
            values[name] = readers[name](value)
    if "key" in values:
        values["key"], values["mode"] = _key(str(values["key"]))
    wishes = Controls(**values)
    _refuse_clashes(wishes, texture)
    return wishes


def _key(text: str) -> tuple[Key | None, str | None]:
    if squeeze(text) in MODES:
        return None, squeeze(text)
    key = parse_key(text)
    names_mode = key.mode != "major" or "m" in text.lower() or "ionian" in text.lower()
    return key, key.mode if names_mode else None


def _programs(names: str | Sequence[str]) -> tuple[int, ...]:
    text = names if isinstance(names, str) else ",".join(names)
    return tuple(parse_instrument(name) for name in text.strip(", ").split(","))


def _pattern(pattern: str | bool) -> str | None:
    if isinstance(pattern, bool):
        return "auto" if pattern else None
    return choose(pattern, ("auto", *PATTERNS), "--accompany", "a pattern")


def _primer(primer: str | os.PathLike[str] | Piece, texture: Texture) -> Primer:
    if isinstance(primer, str) and not _is_path(primer):
        notes, end_steps = parse_notes(primer)
        return Primer(Piece(notes), end_steps, is_typed=True)
    if not isinstance(primer, Piece):
        from musicrnn.analysis.tidy import read

        primer = read(user_path(primer), texture=texture)[0]
    piece = melody_of(primer) if texture == "melody" else primer
    if not piece.notes:
        raise OptionError("--primer: has no notes.")
    return Primer(piece, max(note.end_steps for note in piece.notes), is_typed=False)


def _is_path(text: str) -> bool:
    return os.path.lexists(text) or Path(text).suffix[1:].isalpha()


def _refuse_clashes(wishes: Controls, texture: Texture) -> None:
    if wishes.bars and wishes.seconds:
        raise OptionError("--bars and --seconds both set the length. Give one of them.")
    if wishes.drop_primer and not wishes.primer:
        raise OptionError("--drop-primer: there is no --primer to drop.")
    if wishes.pickup and wishes.loop:
        raise OptionError("--pickup and --loop clash: a loop is whole bars. Give one of them.")
    if wishes.bars and wishes.form and wishes.bars % len(wishes.form):
        sections = len(wishes.form)
        raise OptionError(
            f"--bars {wishes.bars} and --form clash: its {sections} sections are equally long."
            f" Try --bars {max(1, round(wishes.bars / sections)) * sections}."
        )
    if wishes.accompany and texture == "full":
        raise OptionError(
            "--accompany and -m clash: this model writes its own accompaniment."
            " Leave --accompany out, or use -m folk or -m song."
        )
