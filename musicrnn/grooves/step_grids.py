"""Read a `.groove` file: settings, and a line of steps for each player. docs/genres.md has more."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from musicrnn.analysis.style.plan import Role
from musicrnn.errors import OptionError, UnreadableError, quoted
from musicrnn.formats.charsets import decoded
from musicrnn.formats.reading import read_bytes
from musicrnn.grooves.groove import Figure, Groove, Hit, Move, Player
from musicrnn.parsing.choices import plain, suggestion
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.parsing.theory import parse_meter
from musicrnn.piece import MAX_BPM, MIN_BPM, STEPS_PER_QUARTER, Meter

MAX_BARS, MAX_CHARACTERS = 8, 100_000
KITS = {"standard": 0, "electronic": 25, "brushes": 40}  # as Roland's GS numbers them
DRUMS = {
    "kick": 36, "stick": 37, "snare": 38, "clap": 39, "hat": 42, "low": 43, "pedal": 44, "open": 46,
    "mid": 47, "crash": 49, "high": 50, "ride": 51, "bell": 53, "tambourine": 54, "cowbell": 56,
    "conga": 63, "shaker": 70,
}  # fmt: skip
_TIME_KEEPERS = "hat", "pedal", "open", "ride", "tambourine", "cowbell", "shaker"  # played softer
_SWINGS = {"none": 0, "eighths": STEPS_PER_QUARTER, "sixteenths": STEPS_PER_QUARTER // 2}
_Sign = tuple[int, tuple[int, ...], Move]  # a Hit's velocity, notes and move
_HEIGHTS = {"v": -5, "1": 0, "2": 2, "3": 4, "4": 5, "5": 7, "6": 9, "7": 10, "8": 12}
_BASS: dict[str, _Sign] = {
    **{sign: (90 if sign == "1" else 82, (up,), Move.WRITTEN) for sign, up in _HEIGHTS.items()},
    "x": (84, (), Move.FREE), "w": (82, (), Move.WALK), "^": (90, (0,), Move.EARLY),
}  # fmt: skip
_CHORDS: dict[str, _Sign] = {
    **{str(voice + 1): (66, (voice,), Move.WRITTEN) for voice in range(6)},
    "X": (80, (), Move.WRITTEN), "x": (70, (), Move.WRITTEN), "o": (56, (), Move.WRITTEN),
    "u": (58, (-4, -3, -2, -1), Move.WRITTEN), "p": (68, (0, 1), Move.WRITTEN),
    "^": (76, (), Move.EARLY),
}  # fmt: skip
_DRUM_VELOCITIES = {"X": 106, "x": 88, "o": 52}
_OF_A_GROOVE = "groove", "meter", "tempo", "swing", "kit", "sounds", "voices", "ring"
OF_A_GENRE = (
    "also",
    "nearest to",
    "mode",
    "melody",
    "pace",
    "syncopation",
    "chords from",
    "changes in 8 bars",
    "sevenths",
    "power chords",
    "off the key",
)

_Value = TypeVar("_Value")
_Line = tuple[int, str]  # its number, and its text after the name


@dataclass
class _Block:
    settings: dict[str, _Line] = field(default_factory=dict)
    light: dict[str, _Line] = field(default_factory=dict)
    full: dict[str, _Line] = field(default_factory=dict)
    fills: list[dict[str, _Line]] = field(default_factory=list)


def read_groove_file(path: Path) -> tuple[Groove, ...]:
    data = read_bytes(path)[: 4 * MAX_CHARACTERS + 4]
    return tuple(read_grooves(decoded(data).lstrip("\ufeff"))[1])


def read_grooves(text: str) -> tuple[dict[str, str], list[Groove]]:
    """Return the settings that come before the first groove, and the grooves."""
    if len(text) > MAX_CHARACTERS:
        raise UnreadableError(f"is over {MAX_CHARACTERS:,} characters. Split it.")
    head, *blocks = _blocks(text)
    if not blocks:
        raise UnreadableError('has no groove. Open one with a line such as "groove: My beat".')
    # Fills that come before the first groove are in its meter, and serve all that are.
    meters = [block.settings.get("meter", (0, "4/4"))[1] for block in blocks]
    fills = (head.fills * (meter == meters[0]) for meter in meters)
    grooves = list(map(_groove, blocks, fills))
    return {name: value for name, (_, value) in head.settings.items()}, grooves


def _blocks(text: str) -> list[_Block]:
    blocks, lines = [_Block()], None
    joined = re.sub(r",\s*\n +", ", ", text)  # a list may run on
    for number, raw in enumerate(joined.splitlines(), 1):
        if not (line := plain(raw)) or line.startswith("#"):
            continue
        name, _, value = (part.strip() for part in line.partition(":" if ":" in line else " "))
        name = name.lower()
        if name == "groove":
            blocks.append(_Block())
            lines = blocks[-1].light
        block = blocks[-1]
        if name in (_OF_A_GROOVE if blocks[1:] else OF_A_GENRE):
            block.settings[name] = number, value
        elif name == "[fill]":
            block.fills.append(lines := {})
        elif name in ("[light]", "[full]") and blocks[1:]:
            lines = block.light if name == "[light]" else block.full
        elif lines is not None and (name in DRUMS or name in ("bass", "chords")):
            lines[name] = number, value
        else:
            hint = suggestion(name, (*_OF_A_GROOVE, *DRUMS, "bass", "chords"))
            raise UnreadableError(f"line {number}: {quoted(name[:40])} has no place here.{hint}")
    return blocks


def _groove(block: _Block, shared_fills: list[dict[str, _Line]]) -> Groove:
    def setting(name: str, default: str, read: Callable[[str], _Value]) -> _Value:
        number, value = block.settings.get(name, (0, default))
        try:
            return read(value.lower())
        except (OptionError, KeyError, ValueError) as error:
            cause = f"line {number}: {quoted(value[:40])} is no {name}. Try {default}."
            raise UnreadableError(cause) from error

    meter = setting("meter", "4/4", parse_meter)
    keys, bass = setting("sounds", "piano, electric bass", _two_programs)
    voices = setting("voices", "4", {str(n): n for n in range(2, 7)}.__getitem__)
    rings = setting("ring", "no", {"yes": True, "no": False}.__getitem__)
    variations = block.light, block.light | block.full
    players = []
    kit = setting("kit", "standard", KITS.__getitem__)
    for role, program in (Role.CHORDS, keys), (Role.BASS, bass), (Role.DRUMS, kit):
        light, full = (_figure(lines, role, meter, rings=rings) for lines in variations)
        if any((*light, *full)):
            players.append(Player(role, program, light, full, voices))
    if not players:
        raise UnreadableError(f"line {block.settings['groove'][0]}: nobody plays in this groove.")
    fills = (_figure(lines, Role.DRUMS, meter)[0] for lines in block.fills or shared_fills)
    return Groove(
        block.settings["groove"][1], meter, setting("tempo", "100-120", _tempos), tuple(players),
        tuple(filter(None, fills)), setting("swing", "none", _SWINGS.__getitem__),
    )  # fmt: skip


def _two_programs(text: str) -> tuple[int, int]:
    chords, bass = map(parse_instrument, text.split(","))
    return chords, bass


def _tempos(text: str) -> tuple[int, int]:
    slowest, fastest = (int(number) for number in (text.split("-") * 2)[:2])
    if not MIN_BPM <= slowest <= fastest <= MAX_BPM:
        raise ValueError(text)
    return slowest, fastest


def _figure(lines: dict[str, _Line], role: Role, meter: Meter, *, rings: bool = False) -> Figure:
    """Put together the lines of one player. Each goes round by itself."""
    names = (
        DRUMS.keys() & lines.keys() if role == Role.DRUMS else {role.name.lower()} & lines.keys()
    )
    figures = [_line(name, *lines[name], meter, rings=rings) for name in sorted(names)]
    return tuple(
        tuple(sorted((hit for bars in figures for hit in bars[i % len(bars)]), key=lambda h: h[:4]))
        for i in range(min(math.lcm(*map(len, figures)), MAX_BARS))
    )


def _line(name: str, number: int, text: str, meter: Meter, *, rings: bool) -> list[list[Hit]]:
    share = 0.8 if name in _TIME_KEEPERS else 1
    signs = {"bass": _BASS, "chords": _CHORDS}.get(name) or {
        sign: (round(share * velocity), (DRUMS[name],), Move.WRITTEN)
        for sign, velocity in _DRUM_VELOCITIES.items()
    }
    bars: list[list[Hit]] = []
    held: list[Hit] | None = None  # the bar whose last hit a dash lengthens
    for cells in text.replace(" ", "").strip("|").split("|"):
        if not cells or meter.bar_steps % len(cells) or len(bars) == MAX_BARS:
            cause = f"give up to {MAX_BARS} bars of {meter}, each in even steps such as 8 or 16"
            raise UnreadableError(f"line {number}: {cause}.")
        bars.append([])
        step = meter.bar_steps // len(cells)
        for position, sign in zip(range(0, meter.bar_steps, step), cells, strict=True):
            if sign in signs:
                if sign == "u" and held:  # the strings that an upstroke misses ring on
                    held[-1] = held[-1]._replace(length=held[-1].length + step)
                rest = meter.bar_steps - position
                length = rest if rings and name == "chords" else step
                (held := bars[-1]).append(Hit(position, length, *signs[sign]))
            elif sign == "-" and held:
                held[-1] = held[-1]._replace(length=held[-1].length + step)
            elif sign in ".-":
                held = None
            else:
                raise UnreadableError(f'line {number}: "{sign}" is not one of .-{"".join(signs)}')
    return bars
