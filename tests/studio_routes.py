"""What the tests of the studio ask of its routes."""

import io
import shlex
import sys

import pytest
from click.testing import CliRunner

from musicrnn.cli import main


def made(response):
    assert response.status_code == 200, response.json
    return response.json["takes"][0]


def compose(client, **options):
    return made(client.post("/api/compose", json={"bars": 4, "count": 1, "seed": 5} | options))


def upload(client, data, name="tune.mid"):
    return client.post("/api/takes", data={"file": (io.BytesIO(data), name)})


def midi(client, take):
    with client.get(f"/api/takes/{take['id']}/{take['version']}.mid") as response:
        return response.data


def roll(client, take):
    return client.get(f"/page/takes/{take['id']}/{take['version']}/roll").json["roll"]


def by_its_command(take, path):
    if sys.platform == "win32":
        pytest.skip("the command is quoted for PowerShell")
    words = shlex.split(take["versions"][take["version"] - 1]["command"])
    result = CliRunner().invoke(main, [*words[1:], "-o", str(path), "--force"])
    assert result.exit_code == 0, result.output
    return path.read_bytes()
