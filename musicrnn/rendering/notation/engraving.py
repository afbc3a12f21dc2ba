"""A score as SVG, engraved by Verovio."""

from __future__ import annotations

import atexit
import contextlib
import functools
import html
import os
import re
import shutil
import tempfile
import uuid
import zlib
from pathlib import Path
from typing import Any

import verovio

from musicrnn.errors import MusicError
from musicrnn.piece import Piece
from musicrnn.rendering.music import printable
from musicrnn.rendering.notation.musicxml_writing import musicxml

PAGE_WIDTH = 2100  # tenths of a millimetre, as on A4
_FONTS = Path(verovio.__file__).with_name("data")
_PIXELS = 0.45  # for each of those
_TITLE_HEIGHT = 150
_NOTE_ID = r'\bid="note-(\d+)-(\d+)-\d+"'
_SPACINGS = (0.27, 0.24, 0.31, 0.34)  # tried in turn while the last line has a bar or two alone
_TIDY_LINES = 8  # a longer score is not worth engraving again for that
_MANY_PLAYERS, _SMALL_STAFF_UNIT = 6, 6.0  # a full score has smaller staves than Verovio's 9
_OPTIONS = {
    "adjustPageHeight": True, "pageHeight": 60_000, "svgViewBox": True, "svgFormatRaw": True,
    "header": "none", "footer": "none", "pageMarginTop": 20, "pageMarginBottom": 30,
    "spacingSystem": 6, "spacingStaff": 12, "minLastJustification": 0.55, "systemMaxPerPage": 1,
}  # fmt: skip


def score_svg(piece: Piece) -> str:
    """Return the whole score as one tall picture, under its title."""
    title = printable(piece.title)
    return _stacked(_with_one_font(systems(musicxml(piece))), PAGE_WIDTH, title)


def engrave(xml: str, width: int = PAGE_WIDTH) -> str:
    """Return `notation.musicxml`'s score for a page to hold, as a picture for each line.

    So printing cuts no line. Each note is a `g` of class `note`, with `data-on` and `data-off` in
    steps.
    """
    return "".join(_with_one_font(systems(xml, width)))


def _with_one_font(lines: list[str]) -> list[str]:
    """Verovio puts its font for text into each line that needs it, and once is enough."""
    font = r"(?s)<style[^>]*>\s*@font-face.*?</style>"
    first = next((i for i, line in enumerate(lines) if "@font-face" in line), 0)
    return [re.sub(font, "", line) if i > first else line for i, line in enumerate(lines)]


@functools.cache
def _fonts(folder: Path) -> Path:
    """On Windows, Verovio opens no path that is not ASCII, so it is given a copy."""
    if str(folder).isascii():
        return folder
    for place in (tempfile.gettempdir(), os.environ.get("PUBLIC")):
        if place and place.isascii():
            with contextlib.suppress(OSError):
                copy = Path(place, f"musicrnn-fonts-{uuid.uuid4().hex}")
                atexit.register(shutil.rmtree, copy, ignore_errors=True)
                return Path(shutil.copytree(folder, copy))
    return folder


def systems(xml: str, width: int = PAGE_WIDTH) -> list[str]:
    """Return each line of a score as SVG."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit: Any = verovio.toolkit(False)
    # Its default path is set for the importing thread alone.
    if not toolkit.setResourcePath(str(_fonts(_FONTS))):
        raise MusicError(
            f"Verovio cannot open its fonts in {_FONTS}. Install musicrnn again, in a folder whose"
            " path has only English letters, or write .musicxml."
        )
    seed = zlib.crc32(xml.encode("utf-8"), width) % 2**31 or 1  # the same ids on every run
    toolkit.setOptions(_OPTIONS | {"pageWidth": width, "xmlIdSeed": seed})
    if xml.count("</score-part>") == 1:  # a lone player needs no name
        xml = re.sub(r"<part-name>.*?</part-name>", "<part-name/>", xml, count=1)
    # Verovio would print a chord's degrees after its text, which already shows them.
    xml = re.sub(r"(?s)<degree print-object.*?</degree>", "", xml)
    if xml.count("</score-part>") >= _MANY_PLAYERS:
        toolkit.setOptions({"unit": _SMALL_STAFF_UNIT})
    for spacing in _SPACINGS:
        toolkit.setOptions({"spacingLinear": spacing})
        toolkit.loadData(xml)
        pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
        lines = [page.count('class="measure"') for page in pages]
        if not 1 < len(lines) <= _TIDY_LINES or 3 * lines[-1] > lines[-2]:
            break
    # Verovio passes over what it cannot read, and says nothing.
    written, drawn = (len(re.findall(f"<\\w+ {_NOTE_ID}", text)) for text in (xml, "".join(pages)))
    if drawn != written:
        raise MusicError(
            f"Only {drawn:,} of the score's {written:,} notes could be drawn. Write .musicxml and"
            " open it in a score editor."
        )
    return [re.sub(f"<g {_NOTE_ID}", r'<g data-on="\1" data-off="\2"', page) for page in pages]


def _stacked(pages: list[str], width: int, title: str) -> str:
    body, top = [], 0
    if title:
        size = min(56, 1.7 * width // len(title))
        body.append(
            f'<text x="{width // 2}" y="110" text-anchor="middle" font-family="Times, serif"'
            f' font-size="{size:g}">{html.escape(title)}</text>'
        )
        top = _TITLE_HEIGHT
    for page in pages:
        height = int(re.findall(r'viewBox="0 0 \d+ (\d+)"', page)[0])
        body.append(page.replace("<svg ", f'<svg y="{top}" width="{width}" height="{height}" ', 1))
        top += height
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {top}"'
        f' width="{width * _PIXELS:.0f}" height="{top * _PIXELS:.0f}">'
        f'<rect width="{width}" height="{top}" fill="#fff"/>{"".join(body)}</svg>\n'
    )
