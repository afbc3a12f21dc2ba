"""A trained network with what it knows of its corpus, and the file that holds them."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from musicrnn.analysis.similarity.fingerprints import Fingerprints
from musicrnn.analysis.style.profile import HANDS, Profile
from musicrnn.encoding.encodings import (
    encoding_named,
)
from musicrnn.encoding.features import Encoding, Layout
from musicrnn.encoding.markov import Markov
from musicrnn.errors import ModelError, OptionError, cure
from musicrnn.files import user_path
from musicrnn.nn import storage
from musicrnn.nn.network import Network, Size
from musicrnn.nn.parameters import Array
from musicrnn.parsing.choices import squeeze, suggestion
from musicrnn.piece import Texture
from musicrnn.upgrades import MODEL_FORMAT, upgrade_model

STYLES: dict[str, tuple[Texture, str]] = {
    "folk": ("melody", "reels, jigs and airs from old fiddle collections"),
    "song": ("melody", "lyrical melodies, from the vocal lines of art songs"),
    "pop": ("melody", "hooks and riffs, from the lead lines of game music"),
    "hymn": ("full", "hymns in four voices"),
    "piano": ("full", "solo piano, with a track for each hand"),
    "band": ("full", "game music for a band, with bass and drums"),
}
DEFAULT_STYLE = "folk"
BAND = "band"
BASE = "base"  # bundled too: what the planned styles, and users' folders, are tuned from
KIND = "model"
# In the `info` of a bundled style.
CHORD_SOURCE = "chord_source"  # the chord network writes its chords, in the manner of this source
COMPASS = "compass"  # the most semitones that its melody spans
ANY_INSTRUMENTS = "any_instruments"  # a mood or a genre may choose its instruments
SHARES_FINGERPRINTS = "shares_fingerprints"  # in a bundled style's header: see scripts/bundle.py


@dataclass(frozen=True)
class CorpusStatistics:
    """What a model knows of its training pieces, apart from its weights."""

    profiles: tuple[Profile, ...]
    fingerprints: Fingerprints

    @cached_property
    def has_drums(self) -> bool:
        """Whether most of the pieces have drums."""
        return 2 * sum(profile.has_drums for profile in self.profiles) > len(self.profiles)

    @cached_property
    def has_hands(self) -> bool:
        """Whether a third of the pieces are for a right and a left hand."""
        return 3 * sum(profile.names == HANDS for profile in self.profiles) >= len(self.profiles)

    @cached_property
    def knows_drums(self) -> bool:
        """Whether any piece has drums."""
        return any(profile.has_drums for profile in self.profiles)


@dataclass
class Model:
    """A style to compose in. Get one from `train` or `load_model`."""

    name: str
    layout: Layout = field(repr=False)  # the encoding, and which of its inputs the network takes
    network: Network = field(repr=False)
    corpus: CorpusStatistics = field(repr=False)
    baseline: Markov = field(repr=False)
    info: dict[str, Any] = field(repr=False)  # how it was trained, on what, and how well

    @property
    def encoding(self) -> Encoding:
        return self.layout.encoding

    @property
    def texture(self) -> Texture:
        return self.encoding.texture

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to another process as a file's contents: the weights are views of one vector."""
        return from_contents, (self.name, *contents(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(user_path(path), KIND, *contents(self))


def contents(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return a model as a file holds it. Weights are halved in size, at no measurable cost."""
    header = {
        "format": MODEL_FORMAT,
        "texture": model.texture,
        "encoding": model.encoding.name,
        "inputs": model.layout.inputs,
        "size": asdict(model.network.size),
        "info": model.info,
        "profiles": [profile.to_json() for profile in model.corpus.profiles],
    }
    arrays = {name: w.astype(np.float16) for name, w in model.network.parameters.weights.items()}
    arrays |= {f"markov.{name}": array for name, array in model.baseline.tables.items()}
    for i, bits in enumerate(model.corpus.fingerprints.filters):
        arrays[f"fingerprints.{i}"] = np.frombuffer(bits, np.uint8)
    return header, arrays


def from_contents(name: str, header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    def section(prefix: str) -> dict[str, Array]:
        return {
            n.removeprefix(prefix): a for n, a in sorted(arrays.items()) if n.startswith(prefix)
        }

    header = upgrade_model(header)
    layout = encoding_named(header["encoding"]).layout(header["inputs"])
    network = layout.network(Size(**header["size"]))
    network.parameters.assign(arrays)
    profiles = tuple(Profile.from_json(profile) for profile in header["profiles"])
    fingerprints = Fingerprints(tuple(bits.tobytes() for bits in section("fingerprints.").values()))
    if not (profiles and header["info"]["meters"] and fingerprints.filters and section("markov.")):
        raise ValueError("what it knew of its corpus is missing")
    corpus, baseline = CorpusStatistics(profiles, fingerprints), section("markov.")
    return Model(name, layout, network, corpus, Markov(layout.encoding, baseline), header["info"])


def model_path(model: str | os.PathLike[str]) -> Path:
    """Return the file of a bundled style's name, or of a path."""
    text, path = os.fspath(model), user_path(model)
    if isinstance(model, str) and text.strip().isalpha() and squeeze(text) in (*STYLES, BASE):
        return Path(__file__).parent / "styles" / f"{squeeze(text)}{storage.SUFFIX}"
    if os.path.lexists(path):
        return path
    if os.path.lexists(f"{path}{storage.SUFFIX}"):
        return Path(f"{path}{storage.SUFFIX}")
    error = ModelError if path.suffix else OptionError
    raise error(
        f'"{text}": no such style or model file.{suggestion(text, STYLES)}'
        f" The styles are {', '.join(STYLES)}.",
        cure("{} makes a model file", command="train"),
    )


def load_model(model: str | os.PathLike[str] = DEFAULT_STYLE) -> Model:
    """Open a bundled style by its name, or a model file or checkpoint by its path."""
    path = model_path(model)
    with storage.loading(path, KIND) as (header, arrays):
        if header.get(SHARES_FINGERPRINTS):
            arrays["fingerprints.0"] = storage.read_array(model_path(BASE), "fingerprints.0")
        return from_contents(path.name.split(".")[0], header, arrays)


ModelLike = Model | str | os.PathLike[str]


def as_model(model: ModelLike | None) -> Model:
    return model if isinstance(model, Model) else load_model(model or DEFAULT_STYLE)
