"""Harmonise a user's melody: by chords and a pattern, or in the voices of a full-texture model."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from musicrnn.analysis.tidy import Tidied
from musicrnn.analysis.tonality.chords import Chords, sounding_chords
from musicrnn.composing.arrange import RHYTHM_SECTION, add_roles
from musicrnn.composing.controls import Controls
from musicrnn.composing.fill import fill, settle_seed
from musicrnn.composing.spans import Span
from musicrnn.composing.task import Task
from musicrnn.composing.templates import cast_parts, template_like
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.harmony import accompaniment, harmoniser
from musicrnn.harmony.arranging import add_parts, alternatives, melody_of, own_chords
from musicrnn.harmony.cadences import phrase_ends
from musicrnn.model import BAND, Model, ModelLike, load_model, model_path
from musicrnn.nn.storage import read_header
from musicrnn.piece import Piece, Recording


def harmonize(
    music: Source,
    *,
    model: ModelLike | None = None,
    method: str | None = None,
    accompany: str | None = None,
    keep_chords: bool = False,
    track: str | None = None,
    keep_bars: bool = False,
    seed: int | None = None,
) -> Recording:
    """Return the music, unchanged, with more tracks that harmonise its melody.

    `model` is a harmoniser's file, or a model of the full texture, which writes the other voices.
    Seed 0, the default, gives the best chords, and any other a good alternative.
    """
    tidied = melody_of(replace(as_recording(music), keep_bars=keep_bars), track)
    return add_parts(
        tidied, next(arrangements(tidied, model, method, accompany, keep_chords, seed))
    )


def arrangements(
    tidied: Tidied,
    model: ModelLike | None,
    method: str | None,
    pattern: str | None,
    keep_chords: bool,
    seed: int | None,
) -> Iterator[Piece]:
    """Return different arrangements of a melody, from `seed` on, for as long as there are any."""
    first, melody = settle_seed(seed or 0), tidied.piece
    if pattern == BAND and not model:
        model, pattern = BAND, None
    pattern = None if pattern in (None, "auto") else accompaniment.choose_pattern(str(pattern))
    if keep_chords:
        if model or method or seed:
            raise OptionError("--keep-chords: finds no chords. Leave out -m, --method and --seed.")
        if not (chords := own_chords(tidied)):
            raise OptionError("--keep-chords: this is a bare melody. Leave it out to find chords.")
        return iter([accompaniment.accompany(replace(melody, chords=chords, seed=0), pattern)])
    if model and not isinstance(model, Model) and not _is_harmoniser(model):
        model = load_model(model)
    if tidied.is_polyphonic or melody.chords:
        text = (
            f"the file has harmony of its own, which chords found for the melody ({tidied.source})"
            " may differ from. Add --keep-chords to follow it."
        )
        warnings.warn(text, MusicWarning, stacklevel=3)
    if isinstance(model, Model):
        if method or pattern:
            raise OptionError(
                f"-m {model.name} writes its own voices. Leave out --method and --accompany."
            )
        return (_add_voices(model, melody, own) for own in itertools.count(first))
    finder = harmoniser.load_harmoniser(model_path(model) if model else None)
    return (
        accompaniment.accompany(replace(melody, chords=chords, seed=own), pattern)
        for own, chords in alternatives(
            melody, harmoniser=finder, method=method or "lstm", seed=first
        )
    )


def _add_voices(model: Model, melody: Piece, seed: int) -> Piece:
    """Return the melody with the model's other parts, and the chords that they make.

    The network cannot see the melody's next note, so it is told the harmoniser's chords, which can.
    """
    if model.texture != "full":
        raise OptionError(
            f"-m {model.name}: writes melodies only. Use -m hymn, a model trained with"
            " --texture full, or a harmoniser."
        )
    rng, controls = np.random.default_rng(seed), Controls()
    if model.is_planned:
        roles = RHYTHM_SECTION[: 2 + model.corpus.has_drums]
        return replace(add_roles(model, melody, roles, controls, rng), seed=seed)
    template = template_like(model, controls, melody, rng)
    chords = melody.chords or _hymn_chords(melody, rng if seed else None)
    piece = replace(melody, parts=cast_parts(template, controls, melody), chords=chords, seed=seed)
    span = Span(melody.notes[0].onset_steps, melody.end_steps)
    task = Task(piece, dict.fromkeys(range(1, len(piece.parts)), (span,)), controls, template)
    piece = fill(model, task, rng)
    return replace(piece, chords=sounding_chords(piece))


def _hymn_chords(melody: Piece, rng: np.random.Generator | None) -> Chords:
    """The chords that close a phrase stand on their roots, and so does the last but one."""
    chords = harmoniser.find_chords(melody, rng=rng, is_hymn=True)
    firm = {*phrase_ends(melody), *(step for step, _ in (*chords[:1], *chords[-2:]))}
    return tuple((step, replace(c, bass=c.root) if step in firm else c) for step, c in chords)


def _is_harmoniser(model: str | os.PathLike[str]) -> bool:
    return bool(read_header(model_path(model))["kind"] == harmoniser.KIND)
