"""Where a run starts: the encoding that suits the music, and the model to build on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from musicrnn.analysis.style.profile import is_in_voices
from musicrnn.analysis.survey import survey_file
from musicrnn.encoding.encodings import PLANNED, PLANNED_MELODY, VOICES, encoding_named
from musicrnn.encoding.features import Example
from musicrnn.errors import OptionError
from musicrnn.formats.finding import find_files
from musicrnn.model import BASE, STYLES, Model, load_model
from musicrnn.parsing.choices import choose
from musicrnn.training.corpus import EncodedPiece
from musicrnn.training.evaluation import count_notes, network_nats
from musicrnn.training.sizing import Choices

SMALL_FOLDER_NOTES = 100_000  # below which tuning the hymn style beats starting afresh
_MELODY_BASES = "folk", "song", "pop"  # each tuned from the base model
_SAMPLED_FILES, _SAMPLED_WINDOWS = 12, 50


def read_texture(name: str) -> str:
    return choose(name, ("melody", "full"), "--texture", "a texture")


def choose_encoding(
    paths: Sequence[Path], texture: str | None, track: str | None, base: Model | None
) -> str:
    """Voices that move together are written together, and any other parts one at a time."""
    if base:
        return base.encoding.name
    if read_texture(texture or "melody") == "melody":
        return PLANNED_MELODY
    files = find_files(paths)
    sample = [
        tidied.piece
        for path in files[:: 1 + len(files) // _SAMPLED_FILES]
        for _, tidied in survey_file(path, texture="full", track=track)[:1]
        if tidied
    ]
    return VOICES if 2 * sum(map(is_in_voices, sample)) > len(sample) else PLANNED


def fitted_base(base: Model, texture: str | None, choices: Choices) -> Model:
    """Return a base that suits the options. One of several planned parts can go on to melodies."""
    if base.encoding.name == PLANNED and texture and read_texture(texture) == "melody":
        layout = encoding_named(PLANNED_MELODY).layout()
        base = replace(base, layout=layout, network=layout.adopt(base.network, base.layout))
    if texture and base.texture != (wanted := read_texture(texture)):
        styles = [name for name, (own, _) in STYLES.items() if own == wanted]
        raise OptionError(
            f"--from {base.name}: was trained with --texture {base.texture}. Give that texture, or"
            f" start from {', '.join(styles)} or scratch."
        )
    for name, value in choices.size.items():
        if value != (own := getattr(base.network.size, name)):
            raise OptionError(
                f"--{name} {value} and --from {base.name} clash: it has --{name} {own}. Leave"
                f" --{name} out, or use --from scratch."
            )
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
    known = [all(map(base.corpus.fingerprints.knows_hash, own)) for own in samples if own]
    return 2 * sum(known) > len(known)
