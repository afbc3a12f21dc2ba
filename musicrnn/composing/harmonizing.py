"""Harmonise a user's melody: by chords and a pattern, or in the voices of a full-texture model."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace

from musicrnn.analysis.tidy import Tidied
from musicrnn.composing.composer import settle_seed
from musicrnn.composing.voices import add_voices
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.harmony import accompaniment, harmoniser
from musicrnn.harmony.arranging import add_parts, alternatives, melody_of, own_chords
from musicrnn.model import Model, ModelLike, load_model, model_path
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
    seed: int | None = None,
) -> Recording:
    """Return the music, unchanged, with more tracks that harmonise its melody.

    `model` is a harmoniser's file, or a model of the full texture, which writes the other voices.
    Seed 0, the default, gives the best chords, and any other a good alternative.
    """
    tidied = melody_of(as_recording(music), track)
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
        return (add_voices(model, melody, own) for own in itertools.count(first))
    finder = harmoniser.load_harmoniser(model_path(model) if model else None)
    return (
        accompaniment.accompany(replace(melody, chords=chords, seed=own), pattern)
        for own, chords in alternatives(
            melody, harmoniser=finder, method=method or "lstm", seed=first
        )
    )


def _is_harmoniser(model: str | os.PathLike[str]) -> bool:
    return bool(read_header(model_path(model))["kind"] == harmoniser.KIND)
