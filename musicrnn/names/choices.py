"""Pick one of a few names, whatever the spacing and letter case, or suggest the nearest."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable

from musicrnn.errors import OptionError

_SIGNS = str.maketrans({"♯": "#", "♭": "b", "♮": "", "⁄": "/", "–": "-", "—": "-", "−": "-"})


def plain(text: str) -> str:
    """Return text with music's and typography's signs as a keyboard has them."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).split())


def squeeze(text: str) -> str:
    """Return only the letters and digits, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def suggestion(text: str, names: Iterable[str]) -> str:
    """Return ` Did you mean X?`, or nothing if no name is near."""
    known = {squeeze(name): name for name in names}
    near = difflib.get_close_matches(squeeze(text)[:60], known, n=1, cutoff=0.65)
    return f" Did you mean {known[near[0]]}?" if near else ""


def choose(text: str, names: Iterable[str], option: str, what: str) -> str:
    """Return the name that `text` spells. `what` reads as in "not a scale"."""
    known = {squeeze(name): name for name in names}
    if squeeze(text) in known:
        return known[squeeze(text)]
    hint = suggestion(text, known.values())
    raise OptionError(f'{option} "{text}": not {what}.{hint} Try {", ".join(known.values())}.')
