"""Draw the training piece that a new one takes after, and take its parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.profile import CHOIR, PartProfile, Profile
from musicrnn.composing.controls import Controls
from musicrnn.composing.moods import misfit
from musicrnn.encoding.encodings import PLANNED
from musicrnn.errors import OptionError
from musicrnn.model import Model
from musicrnn.parsing.instruments import INSTRUMENTS, instrument_range
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import MODES, Meter, Part, Piece

_KNOWN_MODE_SHARE = 0.04
_FEWEST_TEMPLATES = 12


def nearest_mode(degrees: Sequence[int], modes: Sequence[str] = tuple(MODES)) -> str:
    """Return the first of `modes` that has the third of `degrees`, and the most of the rest."""
    third = 4 if 4 in degrees else 3
    return max(modes, key=lambda m: (third in MODES[m], len(set(MODES[m]) & set(degrees))))


def wanted_degrees(controls: Controls, mode: str) -> tuple[int, ...]:
    """Return the seven degrees onto which the network's own scale is mapped."""
    degrees = scale_degrees(controls.scale or "diatonic", mode)
    if len(degrees) == 7:
        return degrees
    return MODES[nearest_mode(degrees, (mode, *MODES))] if len(degrees) < 7 else MODES[mode]


def draw_template(
    model: Model,
    controls: Controls,
    known: tuple[int | None, str | None, Meter | None, float | None],
    rng: np.random.Generator,
) -> Profile:
    """Draw a training piece that is near the tonic, mode, meter and middle pitch, where known."""
    tonic, mode, meter, middle = known
    pool, is_band = list(model.corpus.profiles), model.encoding.name == PLANNED
    modes = Counter(profile.key.mode for profile in pool)
    common = [m for m, n in modes.most_common() if n >= _KNOWN_MODE_SHARE * len(pool)]
    if mode and common:
        nearest = nearest_mode(wanted_degrees(controls, mode), common)
        pool = [profile for profile in pool if profile.key.mode == nearest]
    if model.texture == "full":
        sizes = Counter(len(_pitched(profile)) for profile in model.corpus.profiles)
        size = len(controls.instrument) if len(controls.instrument) > 1 else None
        if size and size not in sizes and not (model.is_planned and size < max(sizes)):
            raise OptionError(
                f"--instrument: {size} names, but this model writes {sizes.most_common(1)[0][0]}"
                " parts. Give one name, or one for each part from the top down."
            )
        usual = {size} if size else {s for s, n in sizes.items() if 3 * n >= max(sizes.values())}
        if model.is_planned and not (size and size in sizes):  # any number of parts will do
            usual = {own for own in sizes if own >= (size or 0)}
        fitting = [profile for profile in model.corpus.profiles if len(_pitched(profile)) in usual]
        pool = [profile for profile in pool if len(_pitched(profile)) in usual] or fitting
    in_meter = [profile for profile in pool if profile.meter == meter]
    if model.is_planned and meter and not (is_band and controls.instrument[1:]):  # in any mode
        in_meter = in_meter or [own for own in model.corpus.profiles if own.meter == meter]
    pool = in_meter or pool
    if controls.drums and model.corpus.knows_drums:
        pools = pool, model.corpus.profiles
        pool = next(filter(None, ([p for p in own if p.voices[-1].part.is_drum] for own in pools)))
    elif controls.drums is False:
        pool = [profile for profile in pool if _pitched(profile)] or pool
    if controls.bars and not is_band:  # a whole tune's form is better than the start of one
        near = [profile for profile in pool if 0.8 < profile.bars / controls.bars < 1.25]
        pool = near if len(near) >= _FEWEST_TEMPLATES else pool
    strain = np.array([_strain(own, tonic, middle) * (not is_band) for own in pool])
    if wanted := controls.character:
        strain = strain + misfit(wanted, pool)
    weights = np.exp(strain.min() - strain)

    def draw() -> Profile:
        return pool[int(rng.choice(len(pool), p=weights / weights.sum()))]

    if not is_band:
        return draw()
    from musicrnn.composing.planned.templates import draw_suitable

    return draw_suitable(draw, model, controls, rng)


def _pitched(profile: Profile) -> list[PartProfile]:
    return [voice for voice in profile.voices if not voice.part.is_drum]


def middle_pitch(voice: PartProfile) -> float:
    return (voice.low + voice.high) / 2


def _strain(profile: Profile, tonic: int | None, middle: float | None) -> float:
    """Return how many semitones, octaves aside, a template would lie from where it should."""
    move = 0 if tonic is None else tonic - profile.key.tonic
    gap = move if middle is None else middle_pitch(profile.voices[0]) + move - middle
    return abs((gap + 6) % 12 - 6)


def cast_parts(template: Profile, controls: Controls, given: Piece | None) -> tuple[Part, ...]:
    """Return the template's parts, or those of a given piece, with the instruments asked for."""
    parts = _named([voice.part for voice in template.voices])
    if controls.drums is False:
        parts = [part for part in parts if not part.is_drum] or parts
    if given:
        parts = list(given.parts) if len(given.parts) > 1 else [given.parts[0], *parts[1:]]
    pitched = [i for i, part in enumerate(parts) if not part.is_drum]
    programs = controls.instrument[:1] if controls.accompany else controls.instrument
    if len(controls.instrument) > len(pitched) + bool(controls.accompany):
        raise OptionError(
            f"--instrument: {len(controls.instrument)} names for {len(pitched)} part(s)."
            " Give one a part; with --accompany, the second is the accompaniment's."
        )
    if len(programs) == 1:  # an organ takes every part, and a flute only the melody
        low, high = instrument_range(programs[0])
        is_band = len({parts[i].program for i in pitched}) > 1 and parts[-1].is_drum
        fits = (low <= voice.low + 5 and voice.high - 5 <= high for voice in _pitched(template))
        if not is_band and all(fits):
            programs *= len(pitched)
    for i, program in zip(pitched, programs, strict=False):
        is_named_after_it = parts[i].name == INSTRUMENTS[parts[i].program]
        parts[i] = Part(INSTRUMENTS[program] if is_named_after_it else parts[i].name, program)
    return tuple(parts)


def _named(parts: list[Part]) -> list[Part]:
    """Name parts by their role or instrument: a training file's own names may be anything."""
    if [part.name for part in parts] == list(CHOIR):
        return parts
    names = ["Drums" if part.is_drum else INSTRUMENTS[part.program] for part in parts]
    names[0] = names[0] if parts[0].is_drum else "Melody"
    return [replace(part, name=name) for part, name in zip(parts, names, strict=True)]


def template_like(
    model: Model, controls: Controls, piece: Piece, rng: np.random.Generator
) -> Profile:
    """Draw a template in the key, meter and register of music that is there already."""
    middle = float(np.mean([note.pitch for note in piece.top_line()] or [72]))
    return draw_template(
        model, controls, (piece.key.tonic, piece.key.mode, piece.meter, middle), rng
    )
