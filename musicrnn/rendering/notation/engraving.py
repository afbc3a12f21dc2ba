"""A score as SVG, engraved by Verovio."""

from __future__ import annotations

import html
import re
import zlib
from pathlib import Path

import verovio

from musicrnn.errors import MusicError
from musicrnn.piece import Piece
from musicrnn.rendering.music import printable
from musicrnn.rendering.notation.musicxml import musicxml

PAGE_WIDTH = 2100  # tenths of a millimetre, as on A4
_PIXELS = 0.45  # for each of those
_TITLE_HEIGHT = 150
_NOTE_ID = r'\bid="note-(\d+)-(\d+)-\d+"'
_SPACINGS = (0.27, 0.24, 0.31, 0.34)  # tried in turn while the last line has a bar or two alone
_TIDY_LINES = 8  # a longer score is not worth engraving again for that
_OPTIONS = {
    "adjustPageHeight": True, "pageHeight": 60_000, "svgViewBox": True, "svgFormatRaw": True,
    "header": "none", "footer": "none", "pageMarginTop": 20, "pageMarginBottom": 30,
    "spacingSystem": 6, "spacingStaff": 12, "minLastJustification": 0.55,
}  # fmt: skip


def score_svg(piece: Piece) -> str:
    """Return the whole score as one tall picture, under its title."""
    title = printable(piece.title)
    return _stacked(_pages(musicxml(piece), PAGE_WIDTH), PAGE_WIDTH, title)


def engrave(xml: str, width: int = PAGE_WIDTH) -> str:
    """Return `notation.musicxml`'s score without its title, for a page to hold.

    Each note is a `g` of class `note`, with `data-on` and `data-off` in steps.
    """
    return _stacked(_pages(xml, width), width, "")


def _pages(xml: str, width: int) -> list[str]:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Its default path is set for the importing thread alone.
    toolkit.setResourcePath(str(Path(verovio.__file__).with_name("data")))
    seed = zlib.crc32(xml.encode("utf-8"), width) % 2**31 or 1  # the same ids on every run
    toolkit.setOptions(_OPTIONS | {"pageWidth": width, "xmlIdSeed": seed})
    if xml.count("</score-part>") == 1:  # a lone player needs no name
        xml = re.sub(r"<part-name>.*?</part-name>", "<part-name/>", xml, count=1)
    for spacing in _SPACINGS:
        toolkit.setOptions({"spacingLinear": spacing})
        toolkit.loadData(xml)
        pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
        lines = [line.count('class="measure"') for line in pages[-1].split('class="system"')[1:]]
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
