import io
import json
import os
import signal
import socket
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from click.testing import CliRunner
from studio_routes import compose, made
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from musicrnn.cli import main
from musicrnn.model import load_model


def start(client, files, **options):
    uploads = [(io.BytesIO(data), name) for name, data in files.items()]
    return client.post("/api/training", data={"files": uploads, **options})


def wait_for(get_status, *states):
    deadline = time.monotonic() + 120
    while (status := get_status())["state"] not in (*states, "failed"):
        assert time.monotonic() < deadline, status
        time.sleep(0.03)
    return status


def ended(client):
    return wait_for(lambda: client.get("/api/training").json, "finished", "stopped")


def test_run_reports_on_each_file_and_offers_its_model(client, folder, tunes, duet):
    files = tunes | {"../again.mid": tunes["joe.mid"], "photo.jpg": b"no music"}
    files = {"duet.mid": duet} | files
    start(client, files, name="../My reels!", texture="full", minutes="0.01")
    assert "being trained" in start(client, tunes).json["error"]
    status = ended(client)
    rows = {row["file"]: row for row in status["report"]}
    assert status["state"] == "finished" and status["curve"]
    assert [row["status"] for row in rows.values()] == ["used"] * 5 + ["duplicate", "skipped"]
    assert rows["../again.mid"]["about"] == "same as joe.mid"
    assert rows["duet.mid"]["about"].split("; ")[1] == "every part"
    assert "--from" not in str(status["remarks"])
    assert any("only 5 piece" in remark for remark in status["remarks"])
    model = client.get("/api/models").json["models"][-1]
    assert (model["id"], model["texture"]) == ("My reels!.safetensors", "full")
    assert list(folder.parent.iterdir()) == [folder]


def test_run_with_no_usable_file_fails_with_the_reason(client):
    start(client, {"empty.mid": b""})
    status = ended(client)
    assert status["state"] == "failed" and "is empty" in status["report"][0]["about"]


def test_stop_during_reading_says_that_nothing_was_saved(client, tunes):
    name = start(client, tunes, name="मेरी धुनें / cafe\u0301").json["model"]
    assert name == "मेरी धुनें café.safetensors"
    client.post("/api/training/stop")
    status = ended(client)
    assert "nothing was learned or saved" in status["outcome"] and status["resumable"] == [name]


def test_run_can_be_resumed_after_its_own_failure_and_after_a_later_run(client, folder, duet):
    def status():
        return client.get("/api/training").json

    paths = sorted((Path(__file__).parents[2] / "midi_corpus").glob("*.mid"))[:16]
    start(client, {"duet.mid": duet} | {p.name: p.read_bytes() for p in paths}, name="first")
    assert "melody of part 1, Tune" in wait_for(status, "training")["report"][0]["about"]
    client.post("/api/training/stop")
    ended(client)
    upload = folder / "studio/training/1/00002.mid"
    kept = upload.rename(folder / "aside")
    client.post("/api/training/resume")
    failed = ended(client)
    assert failed["state"] == "failed" and failed["resumable"] == ["first.safetensors"]
    assert str(folder) not in failed["outcome"]
    kept.rename(upload)

    start(client, {"empty.mid": b""})
    assert ended(client)["resumable"] == ["first.safetensors"]
    assert (
        "no stopped run" in client.post("/api/training/resume", json={"model": "x"}).json["error"]
    )
    assert client.post("/api/training/resume").json["model"] == "first.safetensors"
    remarks = str(wait_for(status, "training", "finished")["remarks"])
    assert "Resuming" in remarks and "only 17 pieces" in remarks.lower()


def test_wrong_calls_start_nothing(client, tunes):
    assert "no files" in start(client, {}).json["error"]
    assert "--minutes" in start(client, tunes, minutes="0").json["error"]
    assert "--texture" in start(client, tunes, texture="thick").json["error"]
    assert "no stopped run" in client.post("/api/training/resume").json["error"]
    assert client.post("/api/training/stop").json == {"state": "idle"}


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C as a signal")
def test_ctrl_c_saves_a_run_that_the_next_studio_resumes(launch, client, folder):
    process, url = launch()

    def call(*body):
        with build_opener(ProxyHandler({})).open(Request(f"{url}api/training", *body)) as response:
            return json.load(response)

    # Enough music that the run cannot end before it is interrupted.
    paths = sorted((Path(__file__).parents[2] / "midi_corpus").glob("*.mid"))[:16]
    uploads = [FileStorage(io.BytesIO(path.read_bytes()), path.name) for path in paths]
    boundary, body = encode_multipart({"files": uploads})
    call(body, {"Content-Type": f"multipart/form-data; boundary={boundary}"})
    wait_for(call, "training")
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 0
    assert not load_model(folder / "my style.safetensors").info["is_finished"]

    assert client.get("/api/training").json["state"] == "stopped"
    client.post("/api/training/resume")
    status = wait_for(lambda: client.get("/api/training").json, "training", "finished")
    assert "Resuming" in str(status["remarks"])


def test_busy_port_is_said_and_another_taken(launch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        process, url = launch(port)
    assert url.startswith("http://127.0.0.1:") and url != f"http://127.0.0.1:{port}/"
    assert f"--port {port}: is busy" in process.stderr.readline()


def test_file_in_place_of_the_folder_is_refused(folder):
    folder.touch()
    result = CliRunner().invoke(main, ["studio", "--no-browser", "--port", "0", "-o", str(folder)])
    assert result.exit_code == 1 and "Choose another folder" in result.output


def test_stop_and_resume_on_the_real_clock_end_in_a_finished_model(client, folder):
    paths = sorted((Path(__file__).parents[2] / "midi_corpus").glob("*.mid"))[:16]
    start(client, {path.name: path.read_bytes() for path in paths}, name="Reels", minutes="0.08")
    wait_for(lambda: client.get("/api/training").json, "training")
    client.post("/api/training/stop")
    assert ended(client)["state"] == "stopped"
    assert client.get("/api/models").json["models"][-1]["name"] == "Reels (unfinished)"
    stopped = load_model(folder / "Reels.safetensors").info["curve"]
    client.post("/api/training/resume")
    assert ended(client)["state"] == "finished"
    info = load_model(folder / "Reels.safetensors").info
    assert info["is_finished"] and info["curve"][-1][0] > stopped[-1][0]
    assert [path.name for path in folder.glob("*.safetensors")] == ["Reels.safetensors"]


def test_a_killed_trainer_is_no_normal_stop_and_its_run_outlasts_the_next(client, tunes):
    start(client, tunes, name="first")
    client.application.extensions["studio"].runs._process.kill()
    assert "killed" in ended(client)["outcome"]
    start(client, {"cut.mid": tunes["joe.mid"][:30]})
    status = ended(client)
    assert (
        status["resumable"] == ["first.safetensors"] and "damaged" in status["report"][0]["about"]
    )


def test_a_style_is_renamed_and_removed_and_a_damaged_one_is_named(client, folder):
    folder.mkdir(exist_ok=True)
    load_model("folk").save(folder / "old.safetensors")
    (folder / "broken.safetensors").write_bytes(b"half a model")
    take = compose(client, model="old.safetensors")
    assert (
        "letters"
        in client.patch("/api/models/old.safetensors", json={"name": "../x"}).json["error"]
    )
    listed = client.patch("/api/models/old.safetensors", json={"name": "My jigs"}).json
    assert (listed["models"][-1]["name"], listed["damaged"]) == ("My jigs", ["broken.safetensors"])
    edited = made(client.post(f"/api/takes/{take['id']}/rework", json={"bars": "1-2"}))
    assert "My jigs" in edited["versions"][-1]["command"]
    assert client.delete("/api/models/folk").status_code == 400
    assert "My jigs" not in client.delete("/api/models/My jigs.safetensors").text
    assert load_model(folder / "studio/removed/1/My jigs.safetensors").texture == "melody"
