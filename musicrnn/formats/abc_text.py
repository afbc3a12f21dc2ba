"""Cut an ABC file into tunes and voices, and reduce each to the plain ABC that music21 reads.

music21 silently drops a note that bears a fermata, reads an inline field as a chord and knows
few kinds of bar line. So it is given only fields, notes and plain bar lines.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from musicrnn.errors import UnreadableError
from musicrnn.formats.limits import check_length, check_notes
from musicrnn.formats.repeats import signs_in

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])\s*(.*)")
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:[^\[\]\n]*)\]")
_WORDS = re.compile(r'("[^"\n]*"|![^!\s|]*!|\+[^+\s|]*\+)')
_CHORD_SYMBOL = re.compile(
    r'"\(?([A-G][#b]?(?:maj|min|dim|aug|sus|add|[mM0-9+#b]){0,6}(?:/[A-Ga-g][#b]?)?)\)?"'
)
_BAR_LINE = re.compile(
    r"((?:\[?[|:][|:\]]*|&)(?:\s*\[(?=\d))?(?:\d+(?:[,-]\d+)*)?|\[\d+(?:[,-]\d+)*)"
)
_TUPLET = re.compile(r"\((\d)(?::(\d?))?(?::(\d?))?")
_LENGTH = r"\d{0,3}/{0,4}\d{0,3}"
_NOTE = rf"(?:[\^_]{{1,2}}|=)?[A-Ga-g][,']{{0,4}}{_LENGTH}"
_SOUND = re.compile(
    rf"\(\d(?:;\d?){{0,2}}|\[[^\[\]]*\]{_LENGTH}|{_NOTE}|[zx]{_LENGTH}|[<>]{{1,3}}|-|[ZX]\d{{0,4}}|S|O"
)


@dataclass
class BarText:
    """The notes of a bar, and the bar line that closes it, as in `:|2`."""

    sounds: list[str] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)
    rests: int = 0  # whole bars of rest
    line: str = "|"


@dataclass
class Voice:
    name: str = ""
    settings: str = ""  # of its V: field
    program: int = 0
    bars: list[BarText] = field(default_factory=lambda: [BarText()])


@dataclass
class Tune:
    title: str = ""
    header: list[str] = field(default_factory=list)
    voices: dict[str, Voice] = field(default_factory=dict)


def split_tunes(text: str) -> list[str]:
    """Return each tune's text, after the meter and note length that the file sets for all."""
    preface, *tunes = re.split(r"(?m)^[ \t]*X[ \t]*:(?![|:]).*$", "\n".join(text.splitlines()))
    shared = "\n".join(re.findall(r"(?m)^[ML]:.{0,20}", preface)[-2:])
    return [shared + tune for tune in tunes] or [preface]


def simplify(text: str) -> Tune:
    """Sort the lines of one tune into its header and its voices."""
    lines = [line.split("%")[0].strip() for line in _directives_as_fields(text).split("\n")]
    check_notes(sum(_count_notes(line) for line in lines if not _FIELD.fullmatch(line)))
    tune = Tune()
    voice, is_header, has_music, is_over = Voice(), True, False, False
    for line in lines:
        # A blank line ends a tune and prose may follow, but people also leave one by mistake.
        is_over = (has_music and not line) or (is_over and not _looks_like_music(line))
        pieces = ["", line] if _FIELD.fullmatch(line) else _INLINE_FIELD.split(line)
        for i, piece in enumerate([] if is_over else pieces):
            if i % 2:
                voice = _read_field(tune, voice, piece[0], piece[2:].strip(), is_header)
                if piece[0] == "K" and is_header:
                    voice, is_header = next(iter(tune.voices.values()), voice), False
            elif piece and not is_header:
                if not tune.voices:
                    tune.voices["1"] = voice
                _read_music(voice.bars, piece)
                has_music = True
    return tune


def _directives_as_fields(text: str) -> str:
    """Keep `%%MIDI program`, and take other comment lines out so that they leave no blank."""
    text = re.sub(r"(?m)^%%MIDI[ \t]+program", "I:MIDI program", text)
    return re.sub(r"(?m)^[ \t]*%.*\n?", "", text)


def _count_notes(line: str) -> int:
    line = _WORDS.sub("", line)
    return sum(map(line.count, "ABCDEFGabcdefgzx"))


def _looks_like_music(line: str) -> bool:
    return "|" in line or line.startswith(("V:", "K:", "M:", "L:"))


def _read_field(tune: Tune, voice: Voice, letter: str, value: str, is_header: bool) -> Voice:
    """Take note of a field, and return the voice that the music after it belongs to."""
    if letter == "V" and value:
        voice = tune.voices.setdefault(value.split()[0], Voice())
        voice.settings = f"{voice.settings} {value}"[:200]
        if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', value):
            voice.name = name[1] or name[2] or ""
    elif letter == "T":
        tune.title = tune.title or value
    elif letter == "I" and (program := re.fullmatch(r"MIDI[ =]+program.* (\d{1,3})", value)):
        voice.program = int(program[1]) % 128
    elif letter == "M" and re.search(r"\d{3}", value):
        raise UnreadableError(f'"M:{value[:20]}" is not a meter. Correct it.')
    elif letter in "KLMQ":
        (tune.header if is_header else voice.bars[-1].sounds).append(f"\n{letter}:{value[:60]}\n")
    return voice


def _read_music(bars: list[BarText], text: str) -> None:
    for i, piece in enumerate(_WORDS.split(text)):
        if i % 2 == 0:
            _read_notes(bars, piece)
        elif chord := _CHORD_SYMBOL.fullmatch(piece):
            bars[-1].sounds.append(f'"{chord[1]}"')
        else:
            bars[-1].signs |= signs_in(piece[1:-1].lstrip("^_<>@"))


def _read_notes(bars: list[BarText], text: str) -> None:
    text = re.sub(r"\{[^{}|]*\}", "", text)  # grace notes take no time
    text = _TUPLET.sub(lambda match: match[0].replace(":", ";"), text)  # not a repeat sign
    for i, piece in enumerate(_BAR_LINE.split(text)):
        if i % 2:
            bars[-1].line = piece
            bars.append(BarText())
            check_length(len(bars))
            continue
        for sound in _SOUND.findall(piece):
            if sound in ("S", "O"):
                bars[-1].signs.add("segno" if sound == "S" else "coda")
            elif sound[0] in "ZX":
                bars[-1].rests = int(sound[1:] or 1)
            elif sound[0] == "[":
                inside, _, length = sound.partition("]")
                notes = "".join(re.findall(_NOTE, inside))
                bars[-1].sounds += [f"[{notes}]{length}" + "-" * ("-" in inside)] if notes else []
            else:
                bars[-1].sounds.append(sound.replace("x", "z").replace(";", ":"))
