"""Chords for a melody: a bidirectional network's opinion of each beat, joined up by an HMM.

Dimensions: T beats, S triads.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.chroma import ACCENTS
from musicrnn.analysis.tonality.modulations import Modulations
from musicrnn.files import user_path
from musicrnn.harmony.decoding import decode
from musicrnn.harmony.features import ROWS, TRIADS, MelodyFeatures
from musicrnn.nn import storage
from musicrnn.nn.hmm import HMM, Chain
from musicrnn.nn.parameters import Array
from musicrnn.nn.tagger import Tagger, TaggerSize
from musicrnn.piece import Piece

KIND = "harmoniser"
BUNDLED = Path(__file__).parents[1] / "styles" / f"{KIND}{storage.SUFFIX}"

# The HMM's say beside the network, which has already weighed the same notes and their neighbours.
_EMISSIONS_WEIGHT, _MOVES_WEIGHT = 0.5, 0.25
_LONGEST_PASSAGE = 4096  # beats that the network reads at once, as it keeps every state

_S = len(TRIADS)
_HMM_SHAPES = {"start": (2, _S), "moves": (2, len(ACCENTS), _S, _S), "emissions": (2, _S, 12)}


@dataclass(frozen=True, eq=False)
class Harmoniser:
    """A tagger's size and weights, an HMM for major keys and one for minor, and their history."""

    size: TaggerSize
    weights: dict[str, Array]
    hmms: tuple[HMM, ...]
    info: dict[str, Any] = field(default_factory=dict)

    def tagger(self) -> Tagger:
        """Return a new network, as one keeps its last sequence and so cannot serve two threads."""
        tagger = Tagger(self.size)
        tagger.parameters.assign(self.weights)
        return tagger

    def save(self, path: str | Path) -> None:
        tables = zip(*((h.chain.start, h.chain.moves, h.emissions) for h in self.hmms), strict=True)
        arrays = self.weights | dict(zip(_HMM_SHAPES, map(np.stack, tables), strict=True))
        storage.save(Path(path), KIND, {"size": asdict(self.size), "info": self.info}, arrays)


def load_harmoniser(path: str | Path | None = None) -> Harmoniser:
    """Load a file made by `Harmoniser.save`, or else the bundled harmoniser."""
    if path is None:
        return _bundled()
    with storage.loading(user_path(path), KIND) as (header, arrays):
        size, tables = TaggerSize(**header["size"]), [arrays.pop(name) for name in _HMM_SHAPES]
        shapes = [table.shape for table in tables]
        if (size.rows, size.tags) != (ROWS, _S) or shapes != list(_HMM_SHAPES.values()):
            raise ValueError("its tables have the wrong size")
        hmms = (
            HMM(Chain(start, moves), emits) for start, moves, emits in zip(*tables, strict=True)
        )
        harmoniser = Harmoniser(size, arrays, tuple(hmms), dict(header["info"]))
        harmoniser.tagger()  # weights that do not fit are damage too
        return harmoniser


@cache
def _bundled() -> Harmoniser:
    return load_harmoniser(BUNDLED)


def find_chords(
    piece: Piece,
    *,
    harmoniser: Harmoniser | None = None,
    method: str = "lstm",
    rng: np.random.Generator | None = None,
    is_hymn: bool = False,
) -> Chords:
    """Return the best chords for the melody in part 0 or, given `rng`, a good alternative.

    They begin with the melody's first bar, but a pickup of up to half a bar is left bare. A
    hymn has a chord for every beat that needs one, and a cadence for every phrase.
    """
    if piece.parts[0].is_drum or not any(note.part == 0 for note in piece.notes):
        return ()
    if keys := Modulations(piece):
        at_home = keys.in_one_key(piece)
        found = find_chords(at_home, harmoniser=harmoniser, method=method, rng=rng, is_hymn=is_hymn)
        return keys.chords(found, -1)
    harmoniser, tune = harmoniser or load_harmoniser(), MelodyFeatures.of(piece)
    hmm = harmoniser.hmms[tune.is_minor]
    evidence, chain = hmm.evidence(tune.observed()[0]), hmm.chain  # (T, S)
    if method == "lstm":
        tagger = harmoniser.tagger()
        passages = np.array_split(tune.inputs(), 1 + len(evidence) // _LONGEST_PASSAGE)
        opinion = np.vstack([tagger.log_probabilities([inputs])[0] for inputs in passages])
        evidence, chain = opinion + _EMISSIONS_WEIGHT * evidence, chain.weighted(_MOVES_WEIGHT)
    return decode(piece, tune, evidence, chain, rng, is_hymn=is_hymn)
