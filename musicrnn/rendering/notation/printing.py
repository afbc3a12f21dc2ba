"""Scores on numbered pages, as a PDF. Typst lays out the lines that Verovio has engraved."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

import typst

from musicrnn.piece import Piece
from musicrnn.rendering.music import printable
from musicrnn.rendering.notation.engraving import systems
from musicrnn.rendering.notation.musicxml_writing import musicxml

_PAPERS = {"a4": "a4", "letter": "us-letter"}
# Titles and pictures reach it as data, so nothing in them is taken for markup. A piece that fits
# on a page is not divided.
_BOOK = b"""
#let pieces = json(bytes(sys.inputs.pieces))
#set document(title: pieces.first().title, date: none)
#set page(paper: sys.inputs.paper, margin: (x: 10mm, y: 16mm), numbering: "1")
#show heading: set align(center)
#show heading: set text(size: 17pt, weight: "regular")
#set block(spacing: 0pt)
#for piece in pieces {
  layout(page => {
    let line(svg) = {
      let wide = image(bytes(svg), format: "svg", width: page.width)
      let most = page.height - 20mm
      block(if measure(wide).height > most { image(bytes(svg), height: most) } else { wide })
    }
    let whole = heading(piece.title) + v(2mm) + piece.lines.map(line).join()
    block(breakable: measure(whole, width: page.width).height > page.height, whole)
  })
  v(8mm, weak: true)
}
"""
# Verovio sets signs within text in a web font, which a PDF cannot use.
_SIGNS = str.maketrans({
    "\ueca2": "whole", "\ueca3": "half", "\ueca5": "\u2669", "\ueca7": "\u266a", "\uecb7": ".",
    **dict.fromkeys("\ue260\uea64\ued60", "\u266d"),
    **dict.fromkeys("\ue261\uea65\ued61", "\u266e"),
    **dict.fromkeys("\ue262\uea66\ued62", "\u266f"),
})  # fmt: skip


def book_pdf(pieces: Sequence[Piece], paper: str) -> bytes:
    """Return one book, in which several pieces are numbered."""
    book = [
        {
            "title": f"{number}. " * (len(pieces) > 1) + (printable(piece.title) or "Untitled"),
            "lines": [_in_plain_fonts(line) for line in systems(musicxml(piece))],
        }
        for number, piece in enumerate(pieces, 1)
    ]
    return typst.compile(_BOOK, sys_inputs={"pieces": json.dumps(book), "paper": _PAPERS[paper]})


def _in_plain_fonts(svg: str) -> str:
    svg = re.sub(r'font-family="Leipzig" font-size="(\d+)px"', _sign_size, svg.translate(_SIGNS))
    return re.sub(r'font-family="Times[^"]*"', 'font-family="Libertinus Serif"', svg)


def _sign_size(match: re.Match[str]) -> str:
    return f'font-family="New Computer Modern Math" font-size="{int(match[1]) * 0.6:.0f}px"'
