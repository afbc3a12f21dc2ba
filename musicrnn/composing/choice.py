"""Choose the take that is most typical of the style.

The likeliest take is a dull one, and the one nearest the corpus's average would make every piece
alike. So a take is held against the training pieces that are most like its template.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.style.traits import DENSITY, traits
from musicrnn.nn.parameters import Array
from musicrnn.piece import Piece

_DENSITY_WEIGHT = 4
_OVERSHOOT = 0.5  # takes fall between the template and the average, so aim beyond the template


def strangeness(
    pieces: Sequence[Piece], profiles: Sequence[Profile], template: Profile, density: float
) -> Array:
    """Return each piece's mean squared distance, in the corpus's standard deviations."""
    corpus = np.array([profile.traits for profile in profiles])
    ours = np.array([traits(piece) for piece in pieces])
    spread = np.maximum(corpus.std(axis=0), 0.5 * ours.std(axis=0)) + 1e-3
    target = np.array(template.traits)
    target += _OVERSHOOT * (target - corpus.mean(axis=0))
    if density != 1:
        target[DENSITY] += np.log2(density)
        spread[DENSITY] /= _DENSITY_WEIGHT
    distances: Array = (((ours - target) / spread) ** 2).mean(axis=1)
    return distances
