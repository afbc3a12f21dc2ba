"""Choose the parts, and map the network's pitches to theirs.

The network composes in the key and register of one of its training pieces, the template. The
result is moved to the key that was asked for and, if the network does not know the mode, its
scale degrees are bent to fit. So every key and mode sounds as sure as the commonest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.profile import PartProfile, Profile
from musicrnn.composing.controls import Controls
from musicrnn.composing.plan import Player
from musicrnn.encoding.interleaved.vocabulary import DRUMS, MELODY, roles_of, shift_to_c
from musicrnn.errors import OptionError
from musicrnn.model import Model
from musicrnn.parsing.instruments import INSTRUMENTS, instrument_range
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import MODES, Key, Meter, Part, Piece

_KNOWN_MODE_SHARE = 0.04
_MOST_REST_BARS = 2
_MOST_POLYPHONY = 8


def nearest_mode(degrees: Sequence[int], modes: Sequence[str] = tuple(MODES)) -> str:
    """Return the first of `modes` that has the third of `degrees`, and the most of the rest."""
    third = 4 if 4 in degrees else 3
    return max(modes, key=lambda m: (third in MODES[m], len(set(MODES[m]) & set(degrees))))


def wanted_degrees(wishes: Controls, mode: str) -> tuple[int, ...]:
    """Return the seven degrees onto which the network's own scale is mapped."""
    degrees = scale_degrees(wishes.scale or "diatonic", mode)
    if len(degrees) == 7:
        return degrees
    return MODES[nearest_mode(degrees, (mode, *MODES))] if len(degrees) < 7 else MODES[mode]


def draw_template(
    model: Model,
    wishes: Controls,
    known: tuple[int | None, str | None, Meter | None, float | None],
    rng: np.random.Generator,
) -> Profile:
    """Draw a training piece that is near the tonic, mode, meter and middle pitch, where known."""
    tonic, mode, meter, middle = known
    pool = list(model.profiles)
    modes = Counter(profile.key.mode for profile in pool)
    common = [m for m, n in modes.most_common() if n >= _KNOWN_MODE_SHARE * len(pool)]
    if mode:
        nearest = nearest_mode(wanted_degrees(wishes, mode), common)
        pool = [profile for profile in pool if profile.key.mode == nearest]
    if model.texture == "full":
        sizes = Counter(len(_pitched(profile)) for profile in model.profiles)
        size = len(wishes.instrument) if len(wishes.instrument) > 1 else None
        if size and size not in sizes:
            raise OptionError(
                f"--instrument: {size} names, but this model writes {sizes.most_common(1)[0][0]}"
                " parts. Give one name, or one for each part from the top down."
            )
        usual = {size} if size else {s for s, n in sizes.items() if 3 * n >= max(sizes.values())}
        fitting = [profile for profile in model.profiles if len(_pitched(profile)) in usual]
        pool = [profile for profile in pool if len(_pitched(profile)) in usual] or fitting
    pool = [profile for profile in pool if profile.meter == meter] or pool
    if wishes.bars:  # how much a piece repeats goes with its length
        near = [profile for profile in pool if 0.8 < profile.bars / wishes.bars < 1.25]
        pool = near if 4 * len(near) > len(pool) else pool
    strain = np.array([_strain(profile, tonic, middle) for profile in pool])
    weights = np.exp(strain.min() - strain)
    return pool[rng.choice(len(pool), p=weights / weights.sum())]


def _pitched(profile: Profile) -> list[PartProfile]:
    return [voice for voice in profile.voices if not voice.part.is_drum]


def _middle(voice: PartProfile) -> float:
    return (voice.low + voice.high) / 2


def _strain(profile: Profile, tonic: int | None, middle: float | None) -> float:
    """Return how many semitones, octaves aside, a template would lie from where it should."""
    move = 0 if tonic is None else tonic - profile.key.tonic
    gap = move if middle is None else _middle(profile.voices[0]) + move - middle
    return abs((gap + 6) % 12 - 6)


def cast_parts(template: Profile, wishes: Controls, given: Piece | None) -> tuple[Part, ...]:
    """Return the template's parts, or those of a given piece, with the instruments asked for."""
    parts = _named([voice.part for voice in template.voices])
    if given:
        parts = list(given.parts) if len(given.parts) > 1 else [given.parts[0], *parts[1:]]
    pitched = [i for i, part in enumerate(parts) if not part.is_drum]
    programs = wishes.instrument[:1] if wishes.accompany else wishes.instrument
    if len(wishes.instrument) > len(pitched) + bool(wishes.accompany):
        raise OptionError(
            f"--instrument: {len(wishes.instrument)} names for {len(pitched)} part(s)."
            " Give one a part; with --accompany, the second is the accompaniment's."
        )
    if len(programs) == 1:  # an organ takes every part, and a flute only the melody
        low, high = instrument_range(programs[0])
        if all(low <= voice.low + 5 and voice.high - 5 <= high for voice in _pitched(template)):
            programs *= len(pitched)
    for i, program in zip(pitched, programs, strict=False):
        is_named_after_it = parts[i].name == INSTRUMENTS[parts[i].program]
        parts[i] = Part(INSTRUMENTS[program] if is_named_after_it else parts[i].name, program)
    return tuple(parts)


def _named(parts: list[Part]) -> list[Part]:
    """Name parts by their role or instrument: a training file's own names may be anything."""
    if [part.name for part in parts] == ["Soprano", "Alto", "Tenor", "Bass"]:
        return parts
    names = ["Drums" if part.is_drum else INSTRUMENTS[part.program] for part in parts[1:]]
    return [replace(part, name=name) for part, name in zip(parts, ["Melody", *names], strict=True)]


def cast_players(
    model: Model,
    template: Profile,
    wishes: Controls,
    key: Key,
    parts: Sequence[Part],
    given: Piece | None,
) -> tuple[Player, ...]:
    own = Profile.of(given).voices if given else ()
    given_voices = dict(zip(roles_of([voice.part for voice in own]), own, strict=True))
    bent = _bend(MODES[template.key.mode], wanted_degrees(wishes, key.mode))
    scale = scale_degrees(wishes.scale_kept, key.mode)
    move = (key.tonic - template.key.tonic + 6) % 12 - 6
    players, drop = [], 0
    for part, role in zip(parts, roles_of(parts), strict=True):
        voice, mine = _usual_voice(model, template, role), given_voices.get(role)
        rest_bars = min(voice.longest_rest_bars, _MOST_REST_BARS if len(parts) > 1 else 1)
        if role == DRUMS:
            kit = tuple(voice.low <= pitch <= voice.high for pitch in range(128))
            players.append(Player(part, role, tuple(range(128)), kit, voice.polyphony, rest_bars))
            continue
        octaves, low, high = _register(voice, move, part, wishes, role, mine)
        if role == MELODY:
            drop = min(octaves, 0) if wishes.range else 0
        elif not mine and low + 12 * drop >= instrument_range(part.program)[0]:
            octaves, low, high = octaves + drop, low + 12 * drop, high + 12 * drop  # stay under it
        offset = move + 12 * octaves - shift_to_c(template.key)
        pitches = [token - token % 12 + bent[token % 12] + offset for token in range(128)]
        playable = tuple(low <= p <= high and (p - key.tonic) % 12 in scale for p in pitches)
        if not any(playable):
            raise OptionError(
                f"--range and {'--scale' if wishes.scale else '--key'} clash: no note of"
                f" {key.spell(key.tonic)} {wishes.scale or key.mode} lies in the range. Widen it."
            )
        wrapped = tuple(pitch % 128 for pitch in pitches)
        players.append(Player(part, role, wrapped, playable, voice.polyphony, rest_bars))
    return tuple(players)


def _usual_voice(model: Model, template: Profile, role: int) -> PartProfile:
    """Return how the corpus plays a role, from the pieces with the template's parts if it can."""

    def voices(profiles: Sequence[Profile]) -> list[PartProfile]:
        return [
            profile.voices[roles.index(role)]
            for profile in profiles
            if role in (roles := roles_of([voice.part for voice in profile.voices]))
        ]

    alike = [profile for profile in model.profiles if len(profile.voices) == len(template.voices)]
    found = voices(alike) or voices(model.profiles) or [PartProfile(Part(), 28, 96, 4, 1)]
    edge = len(found) // 50  # leaves out the odd piece
    polyphony = sorted(voice.polyphony for voice in found)[len(found) // 2]
    return replace(
        found[0],
        low=sorted(voice.low for voice in found)[edge],
        high=sorted(voice.high for voice in found)[-1 - edge],
        polyphony=min(polyphony, _MOST_POLYPHONY),
        longest_rest_bars=sorted(voice.longest_rest_bars for voice in found)[len(found) * 3 // 4],
    )


def _register(
    voice: PartProfile,
    move: int,
    part: Part,
    wishes: Controls,
    role: int,
    given: PartProfile | None,
) -> tuple[int, int, int]:
    """Return by how many octaves a part is moved, and then its lowest and highest pitch."""
    low, high = instrument_range(part.program)
    if wishes.range and role == MELODY:
        low, high = wishes.range
        return round(((low + high) / 2 - _middle(voice) - move) / 12), low, high
    if given and not wishes.instrument:
        low, high = min(low, given.low), max(high, given.high)
    if given and low <= _middle(given) <= high:
        octaves = int((_middle(given) - _middle(voice) - move) / 12 * 1.3)
    else:

        def reach(octaves: int) -> int:
            return min(high, voice.high + 12 * octaves) - max(low, voice.low + 12 * octaves)

        octaves = max(range(-4, 5), key=lambda octaves: reach(octaves) - 5 * abs(octaves))
    usual = voice.low + 12 * octaves, voice.high + 12 * octaves
    if given:
        usual = min(usual[0], given.low), max(usual[1], given.high)
    if min(high, usual[1]) - max(low, usual[0]) < 12:
        return octaves, low, high
    return octaves, max(low, usual[0]), min(high, usual[1])


def _bend(own: Sequence[int], wanted: Sequence[int]) -> dict[int, int]:
    """Map the twelve pitch classes one to one, so that the degrees `own` become `wanted`."""
    spare = sorted(set(own) - set(wanted))
    displaced = sorted(set(wanted) - set(own))
    unmoved = {pitch_class: pitch_class for pitch_class in range(12)}
    return unmoved | dict(zip([*own, *displaced], [*wanted, *spare], strict=True))


def circling_limits(model: Model) -> tuple[int, ...]:
    """Return how long 19 in 20 of the training melodies circle at most, for each figure."""
    runs = np.sort([profile.circling for profile in model.profiles], axis=0)
    return tuple(np.maximum(runs[(len(runs) - 1) * 19 // 20], 3).tolist())
