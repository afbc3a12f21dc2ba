"""Cut an ABC file into tunes, a tune into voices, and a voice into bars of plain symbols."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass, field

from musicrnn.formats.limits import check_length, check_notes
from musicrnn.formats.repeats import signs_in

_FIELD = re.compile(r"([A-GXZa-gxz](?!:[|:])|[H-WYh-wy+]):\s*(.*)")  # but `A:|` is a note
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:(?![|:])[^\[\]\n]*)\]")
_WORDS = re.compile(r'("[^"\n]*"|![^!\s|]*!|\+[^+\s|]*\+)')
_TURNS = r"\d+(?:[,-]\d+)*"
_BAR_LINE = re.compile(rf"((?:\[?[|:][|:\]]*|&)(?:\s*\[?{_TURNS})?|\[{_TURNS})")
_TUPLET = re.compile(r"\((\d)(?::(\d?))?(?::(\d?))?")
LENGTH = r"\d{0,3}/{0,4}\d{0,3}"
NOTE = re.compile(rf"(\^\^|__|[\^_=]|)([A-Ga-gzx])([,']{{0,4}})({LENGTH})(-?)")
_SOUND = re.compile(
    rf"{{[^{{}}|]*}}|\(\d(?:;\d?){{0,2}}|\[[^\[\]]*\]{LENGTH}|{NOTE.pattern}|[<>]{{1,3}}|-|[ZX]\d{{0,4}}|S|O"
)
_SUNG = re.compile(r"\[|[\^_=]*[A-Ga-g](?!:)")
_SYLLABLE, _MOST_VERSES = re.compile(r"(?:\\-|[^\s*_|-])+-?|[*_|-]"), 16
_SILENT = re.compile(r"[\s.~H-Wh-wy()\\`$!*\]]")  # slurs, decorations and spacing
# What a word processor makes of the characters that ABC uses.
_PLAIN = str.maketrans(dict.fromkeys("“”„‟″", '"') | dict.fromkeys("‘’′´", "'") | {
    "‚": ",", "–": "-", "—": "-", "−": "-", "\xa0": " ", "\u200b": "",
})  # fmt: skip
_IN_NAMES = str.maketrans({"♭": "b", "♯": "#", "♮": ""})
_IN_NOTES = {"♭": "_", "♯": "^", "♮": "="}


@dataclass
class BarText:
    """The symbols of a bar, and the bar line that closes it, as in `:|2`.

    A symbol is a note, rest, chord, tie, tuplet or broken rhythm, a quoted text, or a field.
    Grace notes are one symbol, in their braces.
    """

    symbols: list[str] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)
    rests: int = 0  # whole bars of rest
    line: str = "|"
    # By the place of a symbol: what is sung to it, by verse.
    syllables: dict[int, tuple[str, ...]] = field(default_factory=dict)


@dataclass(eq=False)
class Voice:
    name: str = ""
    program: int = 0
    is_drum: bool = False
    bars: list[BarText] = field(default_factory=lambda: [BarText()])
    # Where its last line of music begins, as a bar and a symbol, and the verses under it so far.
    line_start: tuple[int, int] = (0, 0)
    verses: int = 0


@dataclass
class Tune:
    title: str = ""
    header: list[str] = field(default_factory=list)
    voices: dict[str, Voice] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def split_tunes(text: str) -> list[str]:
    """Return each tune's text, after the meter and note length that the file sets for all."""
    text = "\n".join(text.replace("\ufeff", "\n").splitlines())  # files may have been joined
    text = re.sub(r"(?ms)^%%begin(text|ps|svg)\b.*?(?:^%%end\1|(?=^X:)|\Z)", "%", text)
    preface, *tunes = re.split(r"(?m)^[ \t]*X[ \t]*:(?![|:]).*$", text)
    shared = "\n".join(re.findall(r"(?m)^[ML]:.{0,20}", preface)[-2:])
    return [shared + tune for tune in tunes] or [preface]


def simplify(text: str) -> Tune:
    """Sort the lines of one tune into its header and its voices."""
    lines = [re.split(r"(?<!\\)%", line)[0].strip() for line in _without_comments(text).split("\n")]
    check_notes(sum(_count_notes(line) for line in lines if not _FIELD.fullmatch(line)))
    tune = Tune()
    voice, is_header, has_music, is_over = Voice(), True, False, False
    begun, is_continued = list[Voice](), False
    for line in lines:
        # A blank line ends a tune and prose may follow, but people also leave one by mistake.
        is_over = (has_music and not line) or (is_over and not _looks_like_music(line))
        pieces = ["", line] if _FIELD.fullmatch(line) else _INLINE_FIELD.split(line)
        if is_over or (len(pieces) == 1 and not is_header and _is_prose(line)):
            tune.warnings += [f'text passed over: "{line[:30]}"'] * (bool(line) and not is_over)
            continue
        begun = begun if is_continued else []
        is_continued = line.endswith("\\")
        for i, piece in enumerate(pieces):
            if i % 2:
                voice = _read_field(tune, voice, piece[0], piece[2:].strip(), is_header)
                if piece[0] == "K" and is_header:
                    voice, is_header = next(iter(tune.voices.values()), voice), False
            elif piece.strip() and not is_header:
                if not tune.voices:
                    tune.voices["1"] = voice
                if voice not in begun:
                    begun.append(voice)
                    voice.line_start = len(voice.bars) - 1, len(voice.bars[-1].symbols)
                    voice.verses = 0
                _read_music(tune, voice.bars, piece.translate(_PLAIN))
                has_music = True
    return tune


def _without_comments(text: str) -> str:
    """Keep `%%MIDI` as a field, and take other comment lines out so that they leave no blank."""
    return re.sub(r"(?m)^[ \t]*%.*\n?", "", re.sub(r"(?m)^%%MIDI\b", "I:MIDI", text))


def _count_notes(line: str) -> int:
    line = _WORDS.sub("", line)
    return sum(map(line.count, "ABCDEFGabcdefgzx"))


def _looks_like_music(line: str) -> bool:
    return "|" in line or line.startswith(("V:", "K:", "M:", "L:", "[V:"))


def _is_prose(line: str) -> bool:
    """Words have letters that no note or usual decoration has."""
    letters = re.sub(r"[^A-Za-z]", "", _WORDS.sub("", line.translate(_PLAIN)))
    return "|" not in line and 5 * len(re.findall("[h-tw]", letters)) > max(len(letters), 5)


def _read_field(tune: Tune, voice: Voice, letter: str, value: str, is_header: bool) -> Voice:
    """Take note of a field, and return the voice that the music after it belongs to."""
    if letter == "T":
        tune.title = tune.title or value
    value = value.translate(_PLAIN)
    if letter == "V" and value:
        number, _, settings = " ".join(value.split()).partition(" ")
        voice = tune.voices.setdefault(number, Voice())
        voice.bars[-1].symbols += [f"V:{settings[:200]}"] * bool(settings)
        if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', value):
            voice.name = name[1] or name[2] or ""
    elif letter in "KLMQ":
        symbols = tune.header if is_header else voice.bars[-1].symbols
        symbols.append(f"{letter}:{value[:200].translate(_IN_NAMES)}")
    elif letter == "I":
        _read_directive(voice, value)
    elif letter == "w":
        _read_words(voice, value)
    elif letter == "W":
        tune.warnings.append("verses under the tune (W:) are left out")
    elif letter == "m":
        tune.warnings.append("macros (m:) are not expanded")
    elif letter == "P" and is_header and re.fullmatch(r"[A-Z\d(). ]{2,}", value):
        tune.warnings.append(f"the order of parts (P:{value[:20]}) is not followed")
    return voice


def _read_words(voice: Voice, text: str) -> None:
    """Give a syllable to each note of the last line. `*` and `_` pass one, and `|` a bar's rest."""
    first, skipped = voice.line_start
    places = deque(
        (number, place)
        for number, bar in enumerate(voice.bars[first:], first)
        for place, symbol in enumerate(bar.symbols)
        if (number > first or place >= skipped) and _SUNG.match(symbol)
    )
    current = first
    for word in _SYLLABLE.findall(text) if voice.verses < _MOST_VERSES else ():
        while word == "|" and places and places[0][0] <= current:
            places.popleft()
        if word == "|":
            current += 1
        elif places:
            current, place = places.popleft()
            sung, syllable = voice.bars[current].syllables, word.strip("*_").replace("~", " ")
            earlier = (*sung.get(place, ()), *[""] * voice.verses)[: voice.verses]
            sung[place] = *earlier, syllable.replace("\\", "") * (word != "-")
    voice.verses += 1


def _read_directive(voice: Voice, value: str) -> None:
    match = re.fullmatch(r"MIDI[ =]+(program|channel|transpose)\b.*?(-?\d{1,3})", value)
    if match and match[1] == "program":
        voice.program = int(match[2]) % 128
    elif match and match[1] == "channel":
        voice.is_drum = match[2] == "10"
    elif match:
        voice.bars[-1].symbols.append(f"V:transpose={match[2]}")


def _read_music(tune: Tune, bars: list[BarText], text: str) -> None:
    for i, piece in enumerate(_WORDS.split(text)):
        if i % 2 == 0:
            _read_notes(tune, bars, piece)
        elif signs := signs_in(piece[1:-1].lstrip("^_<>@")):
            _add_signs(bars[-1], signs)
        elif piece[0] == '"':
            bars[-1].symbols.append(piece.translate(_IN_NAMES))


def _add_signs(bar: BarText, signs: set[str]) -> None:
    """A segno is a symbol too, as one after a bar's last note belongs to the next bar."""
    bar.signs |= signs - {"segno"}
    bar.symbols += ["S"] * ("segno" in signs)


def _read_notes(tune: Tune, bars: list[BarText], text: str) -> None:
    text = re.sub(r"([A-Ga-g][,']*)([♭♯♮])", lambda m: _IN_NOTES[m[2]] + m[1], text)
    text = re.sub(r"(?<=[A-Ga-gzx,'\]])(?<![|:]\])[ \t]{1,9}(?=[\d/])", "", text)  # as in `c 3`
    text = _TUPLET.sub(lambda match: match[0].replace(":", ";"), text)  # not a repeat sign
    for i, piece in enumerate(_BAR_LINE.split(text)):
        if i % 2:
            bars[-1].line = piece
            bars.append(BarText())
            check_length(len(bars))
            continue
        for match in _SOUND.finditer(piece):
            if match[0] in ("S", "O"):
                _add_signs(bars[-1], {"segno" if match[0] == "S" else "coda"})
            elif match[0][0] in "ZX":
                bars[-1].rests = int(match[0][1:] or 1)
            else:
                bars[-1].symbols.append(match[0])
        if unread := _SILENT.sub("", _SOUND.sub("", piece)):
            tune.warnings.append(f'not understood and passed over: "{unread[:10]}"')
