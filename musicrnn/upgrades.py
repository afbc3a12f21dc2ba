"""Bring what an earlier release stored up to today's format. Nothing else knows the old formats.

Each function takes what was read from disk, and returns it with today's fields, by name. The lists
of names here describe files that exist, so they never change.
"""

from __future__ import annotations

import base64
import json
import zlib
from typing import Any

Json = dict[str, Any]

MODEL_FORMAT, PLAN_FORMAT, TAKE_FORMAT = 4, 4, 2

_PROFILE_2 = (
    "key", "meter", "tempo_bpm", "bars", "has_pickup", "voices", "traits", "circling", "plan",
    "source",
)  # fmt: skip
_VOICE_2 = "part", "low", "high", "polyphony", "longest_rest_bars"
_PART_PLAN_1 = (
    "role", "program", "register", "low", "high", "density", "thickness", "polyphony", "legato",
    "velocity", "off_chord", "off_key",
)  # fmt: skip
_BAR_PLAN_1 = (
    "relation", "lag", "onsets", "pitches", "partner", "is_doubling", "notes", "non_chord_notes",
    "kit", "kicks", "snares",
)  # fmt: skip
_BAR_PLAN_SINCE = {3: ("is_late", "breath", "height"), 4: ("snare_beats",)}


def upgrade_model(header: Json) -> Json:
    """Upgrade the header of a model or a checkpoint."""
    if header["format"] < 2:  # one encoding for each texture, with all of its inputs
        encoding = {"melody": "melody", "full": "voices"}[header["texture"]]
        header = {**header, "encoding": encoding, "inputs": ()}
    if header["format"] < 3:  # profiles were lists, and two inputs had other names
        inputs = [name.replace("strays", "non-chord notes") for name in header["inputs"]]
        profiles = [_named_profile(row) for row in header["profiles"]]
        header = {**header, "inputs": inputs, "profiles": profiles}
    return header


def _named_profile(row: list[Any]) -> Json:
    profile = _named(_PROFILE_2, row)
    voices = [_named(_VOICE_2, voice) for voice in profile["voices"]]
    return profile | {
        "key": _named(("tonic", "mode", "flats"), profile["key"]),
        "meter": _named(("numerator", "denominator"), profile["meter"]),
        "voices": [v | {"part": _named(("name", "program", "is_drum"), v["part"])} for v in voices],
    }


def upgrade_plan(text: str) -> Json:
    """Unpack a plan. Its text opens with its format and a colon, except in format 1."""
    number, _, packed = text.rpartition(":")
    data = zlib.decompress(base64.b85decode(packed))
    plan = dict(json.loads(data)) if number else _named_plan(data)
    stored = int(number or 1)
    added = [name for since, names in _BAR_PLAN_SINCE.items() if since > stored for name in names]
    for part in plan["parts"]:
        part["bars"] |= dict.fromkeys(added, bytes(len(plan["chord_lags"])))
    return plan


def _named_plan(data: bytes) -> Json:
    """Format 1 is a byte for each value: the counts, the harmony, and then each part."""
    (count, bars, off_key), harmony = data[:3], data[3:]
    size, parts = len(_PART_PLAN_1) + len(_BAR_PLAN_1) * bars, []
    for start in range(4 * bars, 4 * bars + count * size, size):
        firsts = range(start + len(_PART_PLAN_1), start + size, bars)
        columns = _named(_BAR_PLAN_1, [harmony[first : first + bars] for first in firsts])
        parts.append(_named(_PART_PLAN_1, harmony[start:]) | {"bars": columns})
    return {
        "parts": parts,
        "changes": harmony[: 2 * bars],
        "chord_lags": harmony[2 * bars : 3 * bars],
        "chord_checks": harmony[3 * bars : 4 * bars],
        "off_key": off_key,
    }


def upgrade_take(take: Json) -> Json:
    """Upgrade a studio's `take.json`. Format 1 has no number, and may lack a chosen melody."""
    if "format" not in take:
        versions = [{"melody": None, **version} for version in take["versions"]]
        take = {**take, "format": 2, "versions": versions}
    return take


def _named(names: tuple[str, ...], values: Any) -> Json:
    return dict(zip(names, values, strict=False))
