"""Learn a style from a folder of MIDI files and compose new music in it.

The names here are the Python API. Each is imported when first used, so that a command loads only
what it needs.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from musicrnn.analysis.tidy import read as read
    from musicrnn.composing.arrange import arrange as arrange
    from musicrnn.composing.compose import compose as compose
    from musicrnn.composing.harmonize import harmonize as harmonize
    from musicrnn.composing.rework import rework as rework
    from musicrnn.errors import MusicError as MusicError
    from musicrnn.errors import MusicWarning as MusicWarning
    from musicrnn.errors import OptionError as OptionError
    from musicrnn.model import Model as Model
    from musicrnn.model import load_model as load_model
    from musicrnn.piece import Chord as Chord
    from musicrnn.piece import Key as Key
    from musicrnn.piece import Meter as Meter
    from musicrnn.piece import Note as Note
    from musicrnn.piece import Part as Part
    from musicrnn.piece import Piece as Piece
    from musicrnn.piece import Recording as Recording
    from musicrnn.rendering.writing import write as write
    from musicrnn.training.train import evaluate as evaluate
    from musicrnn.training.train import train as train
else:
    _HOMES = {
        "analysis.tidy": ("read",),
        "composing.arrange": ("arrange",),
        "composing.compose": ("compose",),
        "composing.harmonize": ("harmonize",),
        "composing.rework": ("rework",),
        "errors": ("MusicError", "MusicWarning", "OptionError"),
        "rendering.writing": ("write",),
        "model": ("Model", "load_model"),
        "piece": ("Chord", "Key", "Meter", "Note", "Part", "Piece", "Recording"),
        "training.train": ("evaluate", "train"),
    }
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
