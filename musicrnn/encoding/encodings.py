"""The encodings that there are, by the names that a model file gives them."""

from __future__ import annotations

from functools import cache

from musicrnn.encoding.features import Encoding

PLANNED, PLANNED_MELODY = "planned", "planned melody"
VOICES, INTERLEAVED_MELODY = "voices", "melody"  # the second is kept for format 1's files


@cache
def encoding_named(name: str) -> Encoding:
    """Build an encoding when it is first wanted, so that a command starts quickly."""
    if name == PLANNED:
        from musicrnn.encoding.planned.examples import planned_encoding

        return planned_encoding(name)
    if name == PLANNED_MELODY:
        from musicrnn.encoding.planned.melody_examples import planned_melody_encoding

        return planned_melody_encoding(name)
    from musicrnn.encoding.interleaved.examples import interleaved_encoding

    is_melody = {INTERLEAVED_MELODY: True, VOICES: False}[name]
    return interleaved_encoding(name, "melody" if is_melody else "full")
