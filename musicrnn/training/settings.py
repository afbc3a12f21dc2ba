"""Every number that a training run depends on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from musicrnn.nn.network import Size
from musicrnn.piece import Texture


@dataclass(frozen=True)
class Settings:
    """A run ends after `epochs` or `budget_s`, and its learning rate follows the nearer."""

    texture: Texture = "melody"
    size: Size = Size()
    epochs: float = 30
    budget_s: float | None = None
    batch: int = 32
    window: int = 32
    learning_rate: float = 0.006
    weight_decay: float = 0.2
    dropout: float = 0.25
    recurrent_dropout: float = 0.0
    clip: float = 1.0
    seed: int = 0
    plain: bool = False  # no context inputs: only for comparison, as it cannot be saved

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Settings:
        return replace(cls(**values), size=Size(**values["size"]))
