"""Choose the take that is most typical of the style.

The likeliest take is a dull one, and the one nearest the corpus's average would make every piece
alike. So a take is held against the training pieces that are most like its template.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.style.traits import DENSITY, closes, traits
from musicrnn.composing.controls import Controls
from musicrnn.nn.parameters import Array
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import Piece

_DENSITY_WEIGHT = 4


def costs(
    pieces: Sequence[Piece], profiles: Sequence[Profile], template: Profile, controls: Controls
) -> Array:
    """Return how far each take of a new piece is from what is wanted."""
    biases, total = controls.biases, strangeness(pieces, profiles, template, controls)
    total += [biases.open_ending_cost * (not has_cadence(piece)) for piece in pieces]
    total += [biases.unheard_degree_cost * _unheard_degrees(piece, controls) for piece in pieces]
    return total


def strangeness(
    pieces: Sequence[Piece], profiles: Sequence[Profile], template: Profile, controls: Controls
) -> Array:
    """Return each piece's mean squared distance, in the corpus's standard deviations."""
    corpus = np.array([profile.traits for profile in profiles])
    ours = np.array([traits(piece) for piece in pieces])
    spread = np.maximum(corpus.std(axis=0), 0.5 * ours.std(axis=0)) + 1e-3
    target = np.array(template.traits)
    target += controls.biases.overshoot * (target - corpus.mean(axis=0))
    if controls.density != 1:
        target[DENSITY] += np.log2(controls.density)
        spread[DENSITY] /= _DENSITY_WEIGHT
    distances: Array = (((ours - target) / spread) ** 2).mean(axis=1)
    return distances


def _unheard_degrees(piece: Piece, controls: Controls) -> int:
    """Count the notes of a scale that was asked for which never sound: they give it its colour."""
    degrees = scale_degrees(controls.scale_kept, piece.key.mode)
    heard = {(note.pitch - piece.key.tonic) % 12 for note in piece.notes}
    return len(set(degrees) - heard) if len(degrees) < 12 else 0


def last_chord(piece: Piece) -> tuple[int, ...]:
    """Return the pitch classes that a piece should end on, root first."""
    return piece.chords[-1][1].triad if piece.chords else piece.key.scale[0:5:2]


def has_cadence(piece: Piece) -> bool:
    is_at_home, is_long = closes(piece)
    if last_chord(piece)[0] != piece.key.tonic:
        is_at_home = piece.top_line()[-1].pitch % 12 in last_chord(piece)
    return piece.loop or (is_at_home and is_long)
