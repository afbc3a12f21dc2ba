"""What each line of a chart is: a setting, a heading, chords, or words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from musicrnn.errors import UnreadableError
from musicrnn.formats.charts.grids import TIMES, words_in
from musicrnn.parsing.choices import plain
from musicrnn.parsing.chord_symbols import SYSTEMS, Notation

MAX_LINE, MAX_LINES = 2000, 10_000  # characters; of one song
_SETTINGS = {
    "title": "title|t|song|titel|t[ií]tulo",
    "key": "key|tonality|tonart|tonalidad|tonalit[éà]|tom|tono",
    "tempo": "tempo|bpm", "meter": "time signature|time|meter|metre", "capo": "capo(?:traste)?",
    "transpose": "transpose", "style": "style|feel|genre", "flow": "flow",
    "": "artist|author|composer|lyricist|arranger|by|subtitle|st|album|year|copyright|ccli|book"
    "|number|topic|keywords|duration|tuning|difficulty|meta|sorttitle|define|chord|original key"
    r"|(?:text|chord|tab|title)s?(?:font|size|colou?r)?|columns?|col|column_break|colb?|new_page"
    r"|np|grid|g|no_grid|ng|pagetype|image|x_\w+",
}  # fmt: skip
_SETTING = re.compile(
    r"(?i)\b(title|key|tempo|bpm|time signature|time|meter|capo|style|feel) ?[:=]"
    r"|\b(key) of\b|\b(capo)\b(?= (?:on |at |fret )*(?:\d|[IVX]+\b))|\b(tempo)(?= \d)"
    r"|\b(key)(?= [A-G][#b]?m?(?: major| minor)?(?:$|[,|]| {2}))"
)
_SECTIONS = (
    "intro(?:duction)?|verse|pre.?chorus|post.?chorus|chorus|refrain|bridge|solo|interlude|outro"
    "|instrumental|ending|coda|tag|turnaround|break|hook|vamp|head|riff|count.?in|part|section"
    "|strophe|couplet|verso|estribillo|coro|refr[aã]o"
)
_NAME = rf"(?:(?:guitar|piano|final|last|\d\w\w) )?(?:{_SECTIONS})(?: ?(?:\d{{1,2}}|[A-D]\b))?'*"
_HEADING = re.compile(
    rf"(?i)[#* ]*\(?(?:repeat )?({_NAME})\)?\**(?::|$| (?={TIMES}:?$|\|))(.*)"
    rf"|([^\W_][\w' -]{{0,30}}):( ?\|.*|)"
)
_ENVIRONMENTS = {"c": "chorus", "v": "verse", "b": "bridge"}
_TABLATURE = re.compile(r"(?i)[a-h][#b]? ?[|:].*---.*|[|-][-\d|hpbr/\\~x]*----[-\d|hpbr/\\~x]*")
_FINGERING = re.compile(r"(?i)\[?[a-h]\S*[ =:-]+[\[(]?(?:[x\d][- ]?){6}[])]?(?: .*)?")  # G 320003

Kind = Literal["setting", "heading", "end", "chords", "text", "blank", "tablature", "unknown"]


class Line(NamedTuple):
    """`chords` is surely chords. `text` may be chords, lyrics or a remark."""

    number: int
    written: str
    kind: Kind
    value: str = ""
    name: str = ""  # of a setting


def read_lines(text: str, first_number: int = 1) -> list[Line]:
    if text.count("\n") > MAX_LINES:
        raise UnreadableError(f"a chart has {MAX_LINES:,} lines at most. Split it.")
    lines: list[Line] = []
    is_in_tab, has_grid = False, bool(re.search(r"(?m)^[^[\n]*\|", text))
    is_in_grid = False
    for number, raw in enumerate(text.split("\n"), first_number):
        if len(raw) > MAX_LINE:
            raise UnreadableError(f"line {number} is over {MAX_LINE:,} characters. Break it up.")
        written = plain(re.sub(r"\[/?(?:ch|tab)\]|[\u200b\ufeff]", "", raw))
        if edge := re.fullmatch(r"(?i)\{ ?(?:(sot|start_of_tab)|eot|end_of_tab)\b.*\}", written):
            is_in_tab = bool(edge[1])
        elif is_in_tab or _TABLATURE.fullmatch(written) or _FINGERING.fullmatch(written):
            lines.append(Line(number, written, "tablature"))
        elif edge := re.fullmatch(
            r"(?i)\{ ?(?:(sog|start_of_grid)|eog|end_of_grid)\b.*\}", written
        ):
            is_in_grid = bool(edge[1])
        else:  # ChordPro's grids have margins, for labels and remarks
            inside = re.search(r":?\|.*\|:?", written) if is_in_grid else None
            meant = _meanings(inside[0] if inside else written, has_grid)
            lines += (Line(number, written, *found) for found in meant)
    return lines


def _meanings(line: str, has_grid: bool) -> Iterator[tuple[Kind, str, str]]:
    if not line.strip("-=_*~ ") or re.match(rf"(?i)#+(?![#\div]| *{_NAME}$)|//(?!/| ?\|)", line):
        yield "blank", "", ""
    elif match := re.fullmatch(r"\{ ?([\w-]+)[: ]*(.*?) ?\}", line):
        yield from _directive(match[1].lower(), match[2])
    elif settings := _settings(line):
        yield from (("setting", value, name) for name, value in settings)
    elif (match := re.match(r"\[([^]]+)\]:?(.*)", line)) and _is_name(match[1], match[2], has_grid):
        yield from _heading(match[1], match[2])
    elif has_grid and re.fullmatch(r"[A-D]\d?'*", line) and line[1:] not in tuple("5679"):
        yield "heading", "", line
    elif match := _HEADING.fullmatch(line):
        yield from _heading(match[1] or match[5], (match[4] if match[1] else match[6]).rstrip(":"))
    else:
        yield _music(line)


def _is_name(text: str, rest: str, has_grid: bool) -> bool:
    """Tell `[Verse]` from `[Am]`. Before a grid, `[A]` is a name."""
    if re.match(f"(?i){_NAME}", text):
        return True
    if not any(Notation(system).read(word) for system in SYSTEMS[:3] for word in words_in(text)):
        return bool(re.match(r"[^\W\d]", text)) and (not rest or not re.match(r"[A-H]\S*$", text))
    is_letter = bool(re.fullmatch(r"[A-H]\d?'*", text)) and rest.strip()[:1] in ("", "|")
    return is_letter and has_grid and "[" not in rest


def _heading(name: str, rest: str) -> Iterator[tuple[Kind, str, str]]:
    """A heading's value is how often its section is played, if it says so."""
    name, rest = re.sub("(?i)^repeat ", "", name), rest.strip()
    if inside := re.search(rf"(?i) {TIMES}$", name):
        name, rest = name[: inside.start()], rest or inside[0].strip()
    is_count = re.fullmatch(f"(?i){TIMES}", rest)
    yield "heading", rest if is_count else "", name.strip()
    if rest and not is_count:
        yield _music(rest)


def _music(line: str) -> tuple[Kind, str, str]:
    """Of a line with chords in brackets, keep those, the bar lines, the slashes and a count."""
    if not re.search(r"\[(?!\d[^]]*\|)[^]]+\]", line):  # `[1 ... |]` is an ending
        return "text", line, ""
    signs = rf"\[([^]]*)\]|(:?\|+:?|(?<![^] |])(?:/+|%|{TIMES}$)(?![^ |[]))"
    kept = [m[1] or m[2] or "" for m in re.finditer(signs, line)]
    has_grid = any("|" in word for word in kept)
    is_sung = bool(re.search(r"[^\W\d]{2}", re.sub(signs, "", line)))
    kept = [w for w in kept if w[:1] != "*" and (has_grid or not is_sung or w.strip("/"))]
    return "chords", " ".join(kept), ""


def _directive(name: str, value: str) -> Iterator[tuple[Kind, str, str]]:
    """Read one of ChordPro's."""
    label = re.sub(r'^label="(.*)"$', r"\1", value)
    if match := re.fullmatch(r"so([cvb])|start_of_(\w+)", name):
        kind = _ENVIRONMENTS.get(match[1], match[2])
        yield "heading", "", label or kind.title()
    elif re.fullmatch(r"eo[cvb]|end_of_\w+", name):
        yield "end", "", ""
    elif name == "chorus":
        yield "heading", "", "Chorus"
        yield "end", "", ""
    elif re.fullmatch(r"c|ci|cb|comment(_\w+)?|highlight", name):
        meant = _meanings(value, has_grid=True)
        yield from (found if found[0] != "text" else ("blank", "", "") for found in meant)
    elif (setting := _setting_name(name)) is not None:
        yield "setting", value, setting
    else:
        yield "unknown", "", ""


def _setting_name(word: str) -> str | None:
    return next((n for n, words in _SETTINGS.items() if re.fullmatch(words, word.lower())), None)


def _settings(line: str) -> list[tuple[str, str]]:
    """Read `Key: G`, `Capo 2`, `96 bpm`, or several such on one line."""
    line = re.sub(
        r"(?i)(?:tempo:? ?)?(?<![\d.,])(\d[\d.,]*) ?bpm\b", r"Tempo: \1", line.strip("()[]")
    )
    line = re.sub(r"^[♩q] ?=", "Tempo:", line)
    first = re.match(r"([^:]{2,20}):(.*)", line)
    name = _setting_name(first[1].strip()) if first else None
    if first and name in ("", "title", "flow"):
        return [(name, first[2].strip())]
    marks = list(_SETTING.finditer(line))
    if not marks or marks[0].start():
        return [(name, first[2].strip())] if first and name else []
    ends = [mark.start() for mark in marks[1:]] + [len(line)]
    return [
        (_setting_name(mark[mark.lastindex or 0]) or "", line[mark.end() : end].strip(" ,;|-"))
        for mark, end in zip(marks, ends, strict=True)
    ]
