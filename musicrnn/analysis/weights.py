"""The fitted weights that come with the package. `scripts/fit_analysis.py` makes them."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import numpy as np

from musicrnn.analysis.timing.quantising import Floats

PATH = Path(__file__).with_name("weights.json")


@cache
def weights(name: str) -> Floats:
    return np.array(json.loads(PATH.read_text(encoding="utf-8"))[name])
