"""The encodings that there are, by the names that a model file gives them."""

from __future__ import annotations

from functools import cache

from musicrnn.encoding.features import Encoding

MELODY, VOICES, PLANNED = "melody", "voices", "planned"


@cache
def encoding_named(name: str) -> Encoding:
    """Build an encoding when it is first wanted, so that a command starts quickly."""
    if name == PLANNED:
        from musicrnn.encoding.planned.examples import planned_encoding

        return planned_encoding(name)
    from musicrnn.encoding.interleaved.examples import interleaved_encoding

    return interleaved_encoding(name, "melody" if {MELODY: True, VOICES: False}[name] else "full")
