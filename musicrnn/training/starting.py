"""Where a run starts: the encoding that suits the music, and the model to build on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from musicrnn.analysis.tidy import Reading
from musicrnn.encoding.encodings import PLANNED, PLANNED_MELODY, VOICES, encoding_named
from musicrnn.encoding.features import Example
from musicrnn.errors import OptionError, cure
from musicrnn.formats.finding import find_files
from musicrnn.model import BASE, STYLES, Model, load_model
from musicrnn.options.table import Options
from musicrnn.training.corpus import EncodedPiece, read_corpus
from musicrnn.training.evaluation import count_notes, network_nats
from musicrnn.training.sizing import asked_size

SMALL_FOLDER_NOTES = 100_000  # below which tuning the hymn style beats starting afresh
_MELODY_BASES = "folk", "song", "pop"  # each tuned from the base model
_SAMPLED_FILES, _SAMPLED_WINDOWS = 12, 50


def choose_encoding(paths: Sequence[Path], reading: Reading, base: Model | None) -> str:
    """Voices that move together are written together, and any other parts one at a time."""
    if base:
        return base.encoding.name
    if reading.texture == "melody":
        return PLANNED_MELODY
    files = find_files(paths)
    sample, votes = files[:: 1 + len(files) // _SAMPLED_FILES], Counter[bool]()
    likeliest = PLANNED
    for path in sample:  # each is read as the folder is likely to be, so it is in the cache then
        votes.update(
            tune.is_in_voices for tune in read_corpus([path], likeliest, reading).tunes[:1]
        )
        likeliest = VOICES if votes[True] > votes[False] else PLANNED
        if 2 * max(votes.values(), default=0) > len(sample):  # the rest cannot outvote them
            break
    return likeliest


def fitted_base(base: Model, options: Options) -> Model:
    """Return a base that suits the options. One of several planned parts can go on to melodies."""
    if base.encoding.name == PLANNED and options.texture == "melody":
        layout = encoding_named(PLANNED_MELODY).layout()
        base = replace(base, layout=layout, network=layout.adopt(base.network, base.layout))
    if options.texture not in (None, base.texture):
        styles = [name for name, (texture, _) in STYLES.items() if texture == options.texture]
        cures = cure("give {}", texture=base.texture), f"start from {', '.join(styles)} or scratch"
        raise OptionError(f"was trained with the {base.texture} texture.", *cures, base=base.name)
    for name, value in asked_size(options).items():
        if value != (has := getattr(base.network.size, name)):
            ways = cure("leave {} out", **{name: True}), cure("use {}", base="scratch")
            raise OptionError(f"it has {has}.", *ways, **{name: value}, base=base.name)
    return base


def default_base(encoding: str, pieces: Sequence[Example]) -> Model | None:
    """Return the base model or, for melodies, the style that predicts their openings best."""
    if encoding == PLANNED:
        return load_model(BASE)
    if encoding == VOICES:
        return load_model("hymn") if count_notes(pieces) < SMALL_FOLDER_NOTES else None
    sample = [piece.opening(512).rows for piece in pieces[:: 1 + len(pieces) // 32]]
    models = [load_model(name) for name in _MELODY_BASES]
    return min(models, key=lambda m: network_nats(m.network, m.layout, sample).sum())


def knows_most(base: Model | None, tunes: Sequence[EncodedPiece]) -> bool:
    """Say whether a base has the fingerprints of most of the pieces."""
    if not base:
        return False
    samples = [tune.hashes[:: 1 + len(tune.hashes) // _SAMPLED_WINDOWS].tolist() for tune in tunes]
    known = [all(map(base.corpus.fingerprints.knows_hash, hashes)) for hashes in samples if hashes]
    return 2 * sum(known) > len(known)
