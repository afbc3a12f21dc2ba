"""The two bundled networks: one learned from drummers, and one from sequenced pitched parts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from musicrnn.nn import storage
from musicrnn.nn.parameters import Array
from musicrnn.nn.regressor import Regressor
from musicrnn.nn.tagger import TaggerSize
from musicrnn.performance.features import PartNotes, drum_columns, one_hot_rows, pitched_columns

KIND = "performer"
BUNDLED = Path(__file__).with_name(f"{KIND}{storage.SUFFIX}")

# What an output of 1 stands for. A loudness is a velocity as a share of the part's usual one.
DRUM_LOUDNESS, PITCHED_LOUDNESS, OFFSET_SIXTEENTHS = 0.4, 0.1, 0.12
_SOFTEST = 0.2


class Performer:
    """A network keeps its last sequence, so each thread needs a Performer of its own."""

    def __init__(self, networks: Mapping[str, Regressor]) -> None:
        self.networks = networks

    @classmethod
    def load(cls, path: Path = BUNDLED) -> Performer:
        with storage.loading(path, KIND) as (header, arrays):
            networks = {name: Regressor(TaggerSize(**s)) for name, s in header["sizes"].items()}
            for name, network in networks.items():
                network.parameters.weight_vector[:] = arrays[name]
        return cls(networks)

    def save(self, path: Path) -> None:
        sizes = {name: asdict(network.size) for name, network in self.networks.items()}
        arrays = {name: network.parameters.weight_vector for name, network in self.networks.items()}
        storage.save(path, KIND, {"sizes": sizes}, arrays)

    def drums(self, part: PartNotes) -> tuple[Array, Array]:
        """Return each note's loudness, and its offset from the grid in sixteenths."""
        loudness, offsets = self.networks["drums"].predict(one_hot_rows(drum_columns(part))[0]).T
        return np.maximum(1 + DRUM_LOUDNESS * loudness, _SOFTEST), OFFSET_SIXTEENTHS * offsets

    def pitched(self, part: PartNotes) -> Array:
        """Return each note's loudness."""
        [loudness] = self.networks["pitched"].predict(one_hot_rows(pitched_columns(part))[0]).T
        return np.asarray(np.maximum(1 + PITCHED_LOUDNESS * loudness, _SOFTEST))
