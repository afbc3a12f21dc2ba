"""The model file: arrays in safetensors, with one JSON header that gives its kind and version."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from musicrnn.errors import ModelError, cure
from musicrnn.files import write_bytes
from musicrnn.nn.parameters import Array
from musicrnn.upgrades import MODEL_FORMAT

SUFFIX = ".safetensors"
MAKE_ONE = cure("{} makes one", command="train")
_KEY = "musicrnn"  # a single key, as safetensors writes several in no fixed order
_CHECKSUM = "checksum"  # a field of the header, which older files lack


def save(path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Write the file whole or not at all. The same contents give the same bytes."""
    header = {"format": MODEL_FORMAT, "kind": kind, **header}
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = _json({**header, _CHECKSUM: _checksum(_json(header), tensors)})
    write_bytes(path, safetensors.numpy.save(tensors, {_KEY: text}))


def read_header(path: Path) -> dict[str, Any]:
    with _opened(path) as file:
        return _header(path, file)


def read_array(path: Path, name: str) -> Array:
    with _opened(path) as file:
        return np.asarray(file.get_tensor(name))


@contextmanager
def loading(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    """Yield a file's header and arrays. What the caller finds amiss in them counts as damage."""
    with _opened(path) as file:
        header = _header(path, file)
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
        # It is the last field, so what was hashed is the text before it.
        hashed = file.metadata()[_KEY].rpartition(f',"{_CHECKSUM}":')[0] + "}"
        if _CHECKSUM in header and header.pop(_CHECKSUM) != _checksum(hashed, arrays):
            raise ValueError("its checksum does not match")
        if header["kind"] != kind:
            raise ModelError(f"{path}: holds a {header['kind']}, and a {kind} is needed here.")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("a weight is not a number")
        yield header, arrays


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(header: str, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(_json([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            opening = file.read(9)
        with safetensors.safe_open(path, "numpy") as file:
            yield file
    except OSError as error:
        cause = "is a folder" if path.is_dir() else (error.strerror or str(error)).lower()
        raise ModelError(
            f"{path}: {cause}.", cure("name a file made by {}", command="train")
        ) from error
    except safetensors.SafetensorError as error:
        if opening[4:] == b"\0\0\0\0{" or not opening:  # a header's length, then its JSON
            raise ModelError(f"{path}: is truncated or damaged. Copy or train it again.") from error
        raise ModelError(f"{path}: not a model file.", MAKE_ONE) from error
    except MemoryError as error:
        raise ModelError(f"{path}: needs more memory than is free, or is damaged.") from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"{path}: is damaged ({error}). Copy or train it again.") from error


def _header(path: Path, file: Any) -> dict[str, Any]:
    text = (file.metadata() or {}).get(_KEY)
    if text is None:
        raise ModelError(f"{path}: not a musicrnn model, but another program's.", MAKE_ONE)
    header: dict[str, Any] = json.loads(text)
    if header["format"] > MODEL_FORMAT:
        raise ModelError(
            f"{path}: saved by a newer musicrnn (format {header['format']}; this one reads up to"
            f" {MODEL_FORMAT}). Upgrade musicrnn."
        )
    if "kind" not in header:
        raise ValueError("it does not say what it holds")
    return header
