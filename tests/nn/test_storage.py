from contextlib import suppress

import numpy as np
import pytest

from musicrnn.errors import ModelError
from musicrnn.nn import storage

HEADER = {"size": {1: 0.1}, "curve": [(1, None)], "name": "é"}
ARRAYS = {"w": np.arange(1, 7, dtype=np.float16).reshape(2, 3), "b": np.ones(2, np.uint8)}


def opened(path):
    with storage.loading(path, "thing") as (header, arrays):
        return header, {name: array.tolist() for name, array in arrays.items()}


@pytest.fixture
def path(tmp_path):
    storage.save(tmp_path / "m", "thing", HEADER, ARRAYS)
    return tmp_path / "m"


def test_zeroed_weights_are_found_by_the_checksum(path):
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    with pytest.raises(ModelError, match=r"damaged.*checksum"):
        opened(path)


def test_no_changed_byte_alters_what_is_read(path):
    data, (header, arrays) = path.read_bytes(), opened(path)
    assert arrays["w"] == [[1, 2, 3], [4, 5, 6]] and "checksum" not in header
    for place, byte in enumerate(data):
        path.write_bytes(data[:place] + bytes([byte ^ 1]) + data[place + 1 :])
        with suppress(ModelError):
            got = opened(path)  # as a file without a checksum, if that field's name was hit
            assert got[1] == arrays and header.items() <= got[0].items()
