"""The encoding of the text in a music file, which MIDI, ABC and kern do not state."""

from __future__ import annotations

import math

# A few short names are too little to tell every encoding apart, so only the usual ones compete.
_CHARSETS = ["utf_8", "utf_16", "cp1252", "cp932"]


def charset_of(text: bytes) -> str:
    """UTF-8 wins wherever it fits: by its looks alone, `B♭` would be taken for Japanese."""
    from charset_normalizer import from_bytes  # which composing does not wait for

    fitting = [m.encoding for m in from_bytes(text, cp_isolation=_CHARSETS, threshold=math.inf)]
    return min(fitting, key=lambda charset: charset != "utf_8", default="latin_1")


def decoded(text: bytes) -> str:
    return text.decode(charset_of(text), "replace")
