"""The controls as a musician gives them, read and checked once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, cast

from musicrnn.analysis.similarity.fingerprints import WINDOW_NOTES
from musicrnn.composing.biases import Biases
from musicrnn.encoding.features import Encoding
from musicrnn.encoding.interleaved.tokens import melody_of
from musicrnn.errors import OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.harmony.accompaniment import PATTERNS
from musicrnn.parsing.choices import check_number, choose, squeeze, suggestion
from musicrnn.parsing.chords import Progression, parse_progression
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.parsing.notes import parse_form, parse_notes
from musicrnn.parsing.theory import SCALES, parse_key, parse_meter, parse_range
from musicrnn.piece import MODES, Chord, Key, Meter, Piece, Recording, Texture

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
    "extend": (1, MAX_BARS),
}
_NOT_TEXT = ("accompany", "primer", "like", "chords", "instrument")
_BETWEEN = {"range": ":", "instrument": ",", "chords": " | ", "meter": "/"}


class EditOptions(TypedDict, total=False):
    """Each is the command line's option of that name. None means that it is not given."""

    key: str | Key | None
    scale: str | None
    range: str | tuple[str | int, str | int] | None
    chords: str | os.PathLike[str] | Sequence[str | Chord] | None
    density: float | None
    temperature: float | None
    rhythm_temperature: float | None
    top_p: float | None
    max_copy: int | None


class Options(EditOptions, total=False):
    """Those that only a new piece takes."""

    bars: int | None
    seconds: float | None
    pickup: bool | None
    loop: bool | None
    form: str | None
    meter: str | Meter | None
    tempo: float | None
    instrument: str | int | Sequence[str | int] | None
    accompany: str | bool | None
    primer: str | os.PathLike[str] | Piece | None
    drop_primer: bool | None
    like: str | os.PathLike[str] | Piece | None
    keep_bars: bool | None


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
    like: Piece | None = None
    temperature: float = 1.0
    rhythm_temperature: float | None = None
    top_p: float = 1.0
    max_copy: int = 20
    biases: Biases = Biases()

    @property
    def scale_kept(self) -> str:
        """A church mode keeps to its seven notes. Major and minor have their accidentals."""
        return self.scale or ("chromatic" if self.mode in (None, "major", "minor") else "diatonic")


def read_controls(options: Options, encoding: Encoding) -> Controls:
    values: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    keep_bars = bool(values.pop("keep_bars", False))
    readers: dict[str, Any] = {
        "form": parse_form,
        "scale": lambda text: choose(text, SCALES, "--scale", "a scale"),
        "range": parse_range,
        "chords": lambda chords: _chords(chords, keep_bars),
        "like": lambda like: _from_file(like, encoding, keep_bars),
        "meter": parse_meter,
        "instrument": read_programs,
        "accompany": _pattern,
        "primer": lambda primer: _primer(primer, encoding, keep_bars),
    }
    for name, value in values.items():
        if name not in Options.__annotations__:
            raise OptionError(f"{name}: not a control.{suggestion(name, Options.__annotations__)}")
        if name in LIMITS:
            values[name] = read_number(name, value)
        elif name in readers:
            values[name] = readers[name](value if name in _NOT_TEXT else _as_text(name, value))
    if "key" in values:
        values["key"], values["mode"] = _key(str(values["key"]))
    controls = Controls(**values)
    _refuse_clashes(controls, encoding.texture)
    return controls


def read_edit_controls(options: EditOptions, encoding: Encoding) -> Controls:
    for name in options.keys() - EditOptions.__annotations__.keys():
        raise OptionError(
            f"{name}: not a control here.{suggestion(name, EditOptions.__annotations__)}"
        )
    return read_controls(cast(Options, options), encoding)


def read_number(name: str, value: Any) -> Any:
    """Check a number against its LIMITS. From Python it may come as text."""
    with suppress(ValueError):
        value = type(LIMITS[name][0])(value) if isinstance(value, str) else value
    check_number(name, value, *LIMITS[name])
    return value


def _as_text(name: str, value: object) -> str:
    """Spell what Python hands over, such as a list of chords, as it would be typed."""
    if isinstance(value, list | tuple):
        return _BETWEEN.get(name, " ").join(_as_text(name, item) for item in value)
    return value.symbol(Key()) if isinstance(value, Chord) else str(value)


def _key(text: str) -> tuple[Key | None, str | None]:
    if squeeze(text) in MODES:
        return None, squeeze(text)
    key = parse_key(text)
    names_mode = key.mode != "major" or "m" in text.lower() or "ionian" in text.lower()
    return key, key.mode if names_mode else None


def read_programs(names: object) -> tuple[int, ...]:
    words = [] if names is None else _as_text("instrument", names).strip(", ").split(",")
    return tuple(map(parse_instrument, words))


def _chords(chords: Any, keep_bars: bool) -> Progression:
    """Read typed chords, or take those of a file."""
    if not isinstance(chords, os.PathLike):
        try:
            return parse_progression(text := _as_text("chords", chords))
        except OptionError:
            if not _is_path(text):
                raise
    from musicrnn.harmony.arranging import progression_of

    return progression_of(replace(as_recording(chords), keep_bars=keep_bars))


def _from_file(music: Source, encoding: Encoding, keep_bars: bool) -> Piece:
    from musicrnn.composing.files import open_music

    if not isinstance(music, str | os.PathLike | Piece | Recording):
        raise OptionError(f"{music!r:.40}: is not music. Give a path, a Piece or a Recording.")
    return open_music(as_recording(music), encoding, None, keep_bars, keep_silences=False).piece


def _pattern(pattern: str | bool) -> str | None:
    if isinstance(pattern, bool):
        return "auto" if pattern else None
    return choose(str(pattern), ("auto", *PATTERNS, "band"), "--accompany", "a pattern")


def _primer(primer: Any, encoding: Encoding, keep_bars: bool) -> Primer:
    if not isinstance(primer, os.PathLike | Piece | Recording) and not _is_path(
        text := _as_text("primer", primer)
    ):
        notes, end_steps = parse_notes(text if isinstance(primer, str | list | tuple) else "")
        return Primer(Piece(notes), end_steps, is_typed=True)
    is_melody, most = encoding.texture == "melody", encoding.most_parts
    if not isinstance(primer, Piece) or (not is_melody and len(primer.parts) > most):
        primer = _from_file(primer, encoding, keep_bars)
    piece = replace(melody_of(primer) if is_melody else primer, length_steps=0)
    if not piece.notes:
        raise OptionError("--primer: has no notes.")
    return Primer(piece, max(note.end_steps for note in piece.notes), is_typed=False)


def _is_path(text: str) -> bool:
    return os.path.lexists(text) or Path(text).suffix[1:].isalpha()


def _refuse_clashes(controls: Controls, texture: Texture) -> None:
    if controls.bars and controls.seconds:
        raise OptionError("--bars and --seconds both set the length. Give one of them.")
    if controls.like and controls.primer and len(controls.primer.piece.parts) > 1:
        raise OptionError("--like and --primer both settle the parts. Give one of them.")
    if controls.drop_primer and not controls.primer:
        raise OptionError("--drop-primer: there is no --primer to drop.")
    if controls.pickup and controls.loop:
        raise OptionError("--pickup and --loop clash: a loop is whole bars. Give one of them.")
    if controls.bars and controls.form and controls.bars % len(controls.form):
        sections = len(controls.form)
        raise OptionError(
            f"--bars {controls.bars} and --form clash: its {sections} sections are equally long."
            f" Try --bars {max(1, round(controls.bars / sections)) * sections}."
        )
    if controls.accompany and texture == "full":
        raise OptionError(
            "--accompany and -m clash: this model writes its own accompaniment."
            " Leave --accompany out, or use -m folk or -m song."
        )
