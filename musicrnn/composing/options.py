"""The options as a musician gives them, read and checked once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, cast

from musicrnn.composing.clashes import refuse_clashes
from musicrnn.composing.controls import LIMITS, Controls, Primer
from musicrnn.composing.moods import GENRES, MOODS
from musicrnn.composing.theme import Theme
from musicrnn.encoding.encodings import PLANNED_MELODY, encoding_named
from musicrnn.encoding.features import Encoding
from musicrnn.encoding.interleaved.tokens import melody_of
from musicrnn.errors import OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.harmony.accompaniment import PATTERNS
from musicrnn.parsing.choices import check_number, choose, squeeze, suggestion
from musicrnn.parsing.chords import Progression, parse_progression
from musicrnn.parsing.forms import Heading, parse_form, parse_section_chords
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.parsing.notes import parse_notes
from musicrnn.parsing.teaching import parse_leap, parse_note_values
from musicrnn.parsing.theory import SCALES, parse_key, parse_meter, parse_range
from musicrnn.piece import MODES, Chord, Key, Meter, Piece, Recording

_NOT_TEXT = ("accompany", "primer", "theme", "like", "chords", "instrument")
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
    intro: int | None
    theme: str | os.PathLike[str] | Piece | None
    mood: str | None
    genre: str | None
    drums: bool | None
    pace: float | None
    max_leap: int | str | None
    note_values: str | Sequence[str] | None
    ties: bool | None
    grade: int | None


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
        "theme": lambda theme: _theme(theme, keep_bars),
        "mood": lambda text: choose(text, MOODS, "--mood", "a mood"),
        "genre": lambda text: choose(text, GENRES, "--genre", "a genre"),
        "max_leap": parse_leap,
        "note_values": parse_note_values,
    }
    chords = values.get("chords")
    is_typed = isinstance(chords, str) and not _is_path(chords)
    by_section = parse_section_chords(values["chords"]) if is_typed else {}
    if by_section:
        del values["chords"]
    for name, value in values.items():
        if name not in Options.__annotations__:
            raise OptionError(f"{name}: not a control.{suggestion(name, Options.__annotations__)}")
        if name in LIMITS:
            values[name] = read_number(name, value)
        elif name in readers:
            values[name] = readers[name](value if name in _NOT_TEXT else _as_text(name, value))
    if "key" in values:
        values["key"], values["mode"] = _key(str(values["key"]))
    values.setdefault("form", tuple(map(Heading, by_section)))
    controls = Controls(**values, section_chords=by_section)
    refuse_clashes(controls, encoding.texture)
    return controls


def read_edit_controls(options: EditOptions, encoding: Encoding) -> Controls:
    for name in options.keys() - EditOptions.__annotations__.keys():
        raise OptionError(
            f"{name}: not a control here.{suggestion(name, EditOptions.__annotations__)}"
        )
    controls = read_controls(cast(Options, options), encoding)
    if controls.section_chords:
        raise OptionError('--chords: only a new piece has sections. Give them as "Am F | C G7".')
    return controls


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


def _typed(music: Any, option: str) -> Primer | None:
    """Read typed notes. Return None for a file or a Piece."""
    if isinstance(music, os.PathLike | Piece | Recording) or _is_path(text := _as_text("", music)):
        return None
    notes, end_steps = parse_notes(text if isinstance(music, str | list | tuple) else "", option)
    return Primer(Piece(notes), end_steps, is_typed=True)


def _theme(theme: Any, keep_bars: bool) -> Theme:
    if typed := _typed(theme, "--theme"):
        return Theme.of(typed.piece, is_typed=True)
    if not isinstance(theme, Piece):
        theme = _from_file(theme, encoding_named(PLANNED_MELODY), keep_bars)
    if not theme.top_line():
        raise OptionError("--theme: has no notes.")
    return Theme.of(theme, is_typed=False)


def _primer(primer: Any, encoding: Encoding, keep_bars: bool) -> Primer:
    if typed := _typed(primer, "--primer"):
        return typed
    is_melody, most = encoding.texture == "melody", encoding.most_parts
    if not isinstance(primer, Piece) or (not is_melody and len(primer.parts) > most):
        primer = _from_file(primer, encoding, keep_bars)
    piece = replace(melody_of(primer) if is_melody else primer, length_steps=0)
    if not piece.notes:
        raise OptionError("--primer: has no notes.")
    return Primer(piece, max(note.end_steps for note in piece.notes), is_typed=False)


def _is_path(text: str) -> bool:
    return os.path.lexists(text) or Path(text).suffix[1:].isalpha()
