"""Read the options that take more than one call of a parser: keys, lists, and the user's music."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from musicrnn.analysis.style.plan import Role
from musicrnn.errors import OptionError, cure, naming, quoted, warn
from musicrnn.files import user_path
from musicrnn.formats.sources import as_recording
from musicrnn.grooves.genre import SUFFIX
from musicrnn.options.kinds import Context, as_text
from musicrnn.parsing.choices import check_number, choose, plain, squeeze
from musicrnn.parsing.forms import Heading, split_section_chords
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.parsing.notes import parse_notes
from musicrnn.parsing.theory import parse_key
from musicrnn.piece import MODES, Key, Piece, Recording

if TYPE_CHECKING:
    from musicrnn.grooves.groove import Groove

VOCAL = "vocal"
ROLES = {name: Role[name.upper()] for name in ("melody", "counter", "chords", "bass", "drums")}
ROLES[VOCAL] = Role.MELODY
_OTHER_NAMES = dict.fromkeys(("vocals", "voice", "singer"), VOCAL) | {
    "drum": "drums",
    "chord": "chords",
    "countermelody": "counter",
    "lead": "melody",
}
# Semitones by which an instrument's part is written above its sound.
_WRITTEN_ABOVE = {
    "(bb|bflat)?(trumpet|cornet|flugelhorn|clarinet|sopranosax)?(inbb|inbflat)?(?<=.)": 2,
    "(bb|bflat)?tenorsax": 14, "eb|eflat|(eb|eflat)?altosax": 9, "(eb|eflat)?bari(tone)?sax": 21,
    "f|(f|french)?horn(inf)?": 7,
}  # fmt: skip


@dataclass(frozen=True)
class GivenNotes:
    """A primer or a theme."""

    piece: Piece
    end_steps: int
    is_typed: bool  # so the key, meter and tempo of `piece` mean nothing


def read_key(text: str) -> dict[str, Any]:
    """`A` names a tonic, `minor` a mode, and `A minor` both."""
    if squeeze(text) in MODES:
        return {"mode": squeeze(text)}
    key = parse_key(text)
    names_mode = key.mode != "major" or "m" in text.lower() or "ionian" in text.lower()
    return {"key": key, "mode": key.mode if names_mode else None}


def read_transposition(text: str) -> int | Key:
    """Read semitones, the key to move to, or the transposing instrument that is to read it."""
    player = re.sub("^for(an?)?|(instruments?|players?|part)$|ophone", "", squeeze(text))
    for pattern, up in _WRITTEN_ABOVE.items():
        if re.fullmatch(pattern, player) and not re.fullmatch("[be](b|flat)|f", squeeze(text)):
            return up
    if re.fullmatch(r"[+-]? ?[0-9]{1,9}", spelled := plain(text)):
        check_number("transpose", up := int(spelled.replace(" ", "")), -24, 24)
        return up
    try:
        return parse_key(text)
    except OptionError:
        cause = (
            "give semitones such as +2 or -3, a key such as Bb, or an instrument such as trumpet."
        )
        raise OptionError(cause, transpose=quoted(text)) from None


def read_names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.strip(", ").split(",")) if text else ()


def read_programs(text: str) -> tuple[int, ...]:
    return tuple(map(parse_instrument, text.strip(", ").split(",")))


def read_roles(text: str) -> dict[str, Any]:
    words = [word for word in re.split(r"[\s,;+&]+", text.lower()) if word not in ("", "and")]
    if not words:
        raise OptionError(f"names no role. Try {', '.join(ROLES)}.", add=True)
    names = [choose(_OTHER_NAMES.get(word, word), ROLES, "add", "a role") for word in words]
    if names.count(VOCAL) > 1:
        raise OptionError("add one vocal at a time.", add=True)
    vocal = names.index(VOCAL) if VOCAL in names else None
    return {"add": tuple(ROLES[name] for name in names), "vocal": vocal}


def read_chords(name: str, value: Any, context: Context) -> dict[str, Any]:
    """Read a file's chords, or typed ones. Those given by section make a form, if none is given."""
    if _is_music(value, context):
        from musicrnn.harmony.file_chords import progression_of

        recording = _opened(name, value, context)
        is_bars = recording.is_chart and len(recording.meters) == 1 and context.command == "compose"
        meter = {"meter": recording.meters[0][1]} if is_bars else {}
        return {"chords": progression_of(recording), **meter}
    from musicrnn.formats.charts.typed import parse_progression, parse_progressions

    text = as_text(value, " | ")
    if not (texts := split_section_chords(text)):
        return {"chords": parse_progression(text, context.key)}
    by_section = dict(zip(texts, parse_progressions([*texts.values()], context.key), strict=True))
    if context.command != "compose":
        raise OptionError('only a new piece has sections. Give them as "Am F | C G7".', chords=True)
    return {"section_chords": by_section, "form": tuple(map(Heading, by_section))}


def read_notes(name: str, value: Any, context: Context) -> GivenNotes:
    """Read a primer in the parts that the model writes, or a theme as one line."""
    if not _is_music(value, context):
        text = as_text(value) if isinstance(value, str | list | tuple) else ""
        notes, end_steps = parse_notes(text, name)
        return GivenNotes(Piece(notes), end_steps, is_typed=True)
    context = replace(context, encoding=None) if name == "theme" else context
    most_parts = context.encoding.most_parts if _has_parts(context) and context.encoding else None
    piece = value
    if not isinstance(value, Piece) or (most_parts and len(value.parts) > most_parts):
        piece = read_piece(name, value, context)
    piece = piece if most_parts else piece.melody_alone()
    if not piece.notes:
        raise OptionError("has no notes.", **{name: True})
    end_steps = max(note.end_steps for note in piece.notes)
    return GivenNotes(replace(piece, length_steps=0), end_steps, is_typed=False)


def read_piece(name: str, value: Any, context: Context) -> Piece:
    """Tidy music for the model, or as a melody if there is none."""
    from musicrnn.analysis.tidy import tidy

    if (recording := _opened(name, value, context)).is_chart:
        play_it = cure("give it to {}", chords=True)
        raise OptionError("a chord chart has no notes.", play_it, **{name: True})
    if context.encoding and _has_parts(context):
        tidied = tidy(recording, texture="full", most_parts=context.encoding.most_parts)
    else:
        tidied = tidy(recording)
    for text in tidied.warnings:
        warn(text)
    return tidied.piece


def read_groove(name: str, value: Any, context: Context) -> tuple[Groove, ...]:
    """Read the grooves of a `.groove` file, or take one from any music."""
    from musicrnn.grooves.step_grids import read_groove_file
    from musicrnn.grooves.transcribing import transcribe

    is_path = isinstance(value, str | os.PathLike)
    with naming(value if is_path else name):
        if is_path and Path(value).suffix.lower() == SUFFIX:
            return read_groove_file(user_path(value))
        return (transcribe(_opened(name, value, context)),)


def _has_parts(context: Context) -> bool:
    return context.encoding is not None and context.encoding.texture == "full"


def _opened(name: str, value: Any, context: Context) -> Recording:
    if not isinstance(value, str | os.PathLike | Piece | Recording):
        cause = f"{value!r:.40} is not music. Give a path, a Piece or a Recording."
        raise OptionError(cause, **{name: True})
    return replace(as_recording(value, context.key), keep_bars=context.keep_bars)


def _is_music(value: Any, context: Context) -> bool:
    """Tell a Piece or a file from typed text. A file named `C` does not hide the chord."""
    if not (isinstance(value, str) and context.opens_paths):
        return isinstance(value, os.PathLike | Piece | Recording)
    has_suffix = Path(value).suffix[1:].isalpha()
    return (has_suffix or os.path.lexists(value)) and not _reads_as_chords(value)


def _reads_as_chords(text: str) -> bool:
    from musicrnn.formats.charts.typed import parse_progression

    try:
        return bool(parse_progression(text))
    except OptionError:
        return False
