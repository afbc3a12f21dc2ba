from dataclasses import replace

import pytest
from known_tunes import SAILOR, tune
from studio_routes import by_its_command, compose, made, midi, roll, upload

from musicrnn.analysis.timing.timeline import without_repeats
from musicrnn.formats.midi import midi_bytes, read_midi
from musicrnn.formats.performing import perform
from musicrnn.model import STYLES, load_model
from musicrnn.options.table import function_options
from musicrnn.piece import Part, Piece
from musicrnn.studio.app import create_app


@pytest.mark.parametrize(
    "options",
    [
        {"count": 2, "key": "F# minor", "tempo": "97.5", "pickup": "false", "temperature": 0.8},
        {"request": "a slow waltz in D minor for flute, with chords", "bars": 8},
        {"chords": "Am F | C G7", "accompany": "arpeggio", "loop": True},
        {"primer": "C4 E4 G4:2"},
        {"model": "hymn"},
    ],
)
def test_command_makes_the_same_piece(client, tmp_path, options):
    compose(client, **options)
    take = client.get("/api/takes").json["takes"][0]
    assert by_its_command(take, tmp_path / "again.mid") == midi(client, take)


@pytest.mark.parametrize("style", [{"accompany": "auto"}, {"model": "hymn"}])
def test_commands_make_the_same_changes(client, tmp_path, style):
    take = compose(client, **style)
    parts = roll(client, take)["parts"]
    for route, options in [
        ("rework", {"bars": "2-3"}),
        ("rework", {"vary": 0.6, "keep": "rhythm"}),
        ("continue", {"bars": 2}),
    ]:
        before = midi(client, take)
        take = made(client.post(f"/api/takes/1/{route}", json=options | {"seed": 1}))
        assert before != midi(client, take) == by_its_command(take, tmp_path / "again.mid")
        assert len(roll(client, take)["parts"]) == len(parts) > 1
    assert "6 bars" in take["versions"][-1]["facts"]


def test_request_says_what_was_used_overruled_and_not_understood(client):
    asked = {"request": "a waltz in D minor about zebras", "key": "G", "bars": 4, "seed": 1}
    answer = client.post("/api/compose", json=asked).json
    assert answer["request"]["understood"]["meter"] == "3/4"
    assert answer["request"]["overruled"] == {"key": "D minor"}
    assert "zebras" in answer["request"]["unused"][0]
    assert answer["takes"][0]["versions"][0]["facts"][:2] == ["G major", "3/4"]


def test_chord_symbols_reach_the_roll(client):
    take = compose(client, chords="Am F C G", accompany="block")
    assert [symbol for _, symbol in roll(client, take)["chords"]] == ["Am", "F", "C", "G"]


@pytest.mark.parametrize("opening", ["pickup", "silence"])
def test_roll_numbers_bars_as_rework_does(client, tunes, opening):
    late = midi_bytes(replace(perform(Piece(tuple(tune(SAILOR, 2 * 96)))), from_score=False))
    take = made(upload(client, tunes["grace.mid"] if opening == "pickup" else late))
    old = roll(client, take)
    new = roll(client, made(client.post("/api/takes/1/rework", json={"bars": "4-5", "seed": 1})))
    start, end = (old["bars"][bar - old["firstBar"]] for bar in (4, 6))
    changed = {tuple(n[:3]) for n in old["notes"]} ^ {tuple(n[:3]) for n in new["notes"]}
    assert changed and all(start <= onset < end for onset, *_ in changed)
    last = old["firstBar"] + len(old["bars"]) - 1
    refusal = client.post("/api/takes/1/rework", json={"bars": last + 1}).json["error"]
    assert f"only {last} bars" in refusal


def test_restart_keeps_versions_stars_and_what_was_undone(client, folder):
    compose(client, count=2)
    varied = made(client.post("/api/takes/1/rework", json={"vary": 0.5}))
    client.patch("/api/takes/1", json={"version": varied["versions"][1]["parent"], "starred": True})
    client.patch("/api/takes/2", json={"discarded": True})
    restarted = create_app(folder).test_client()
    [take] = restarted.get("/api/takes").json["takes"]
    assert (take["version"], len(take["versions"]), take["starred"]) == (1, 2, True)
    restarted.patch("/api/takes/2", json={"discarded": False})
    assert len(restarted.get("/api/takes").json["takes"]) == 2


def test_discarded_takes_can_be_listed(client):
    compose(client, count=2)
    client.patch("/api/takes/1", json={"discarded": True})
    assert [take["id"] for take in client.get("/api/takes?discarded=true").json["takes"]] == [1]


def test_edit_starts_from_the_version_that_it_names_and_says_how_it_varied(client):
    compose(client)
    made(client.post("/api/takes/1/rework", json={"vary": 0.2}))
    asked = {"vary": 0.6, "keep": "rhythm", "bars": "2-3", "version": 1}
    versions = made(client.post("/api/takes/1/rework", json=asked))["versions"][1:]
    assert [(version["label"], version["parent"]) for version in versions] == [
        ("Varied a little", 1),
        ("Varied bars 2-3 a lot, same rhythm", 1),
    ]
    assert client.post("/api/takes/1/continue", json={"version": 9}).status_code == 404


def test_opening_notes_beat_those_of_the_request(client):
    assert compose(client, request="starting with E4 G4")["options"]["primer"] == "E4 G4"
    assert compose(client, request="starting with E4", primer="C4")["options"]["primer"] == "C4"


def test_messages_name_no_option_or_path_that_the_page_lacks(client, folder):
    error = client.post("/api/compose", json={"primer": "C4:16", "bars": 1}).json["error"]
    assert "--primer" in error and "--drop-primer" in error
    labels = {"Musicrnn-Wording": "labels"}
    answer = client.post("/api/compose", json={"primer": "C4:16", "bars": 1}, headers=labels).json
    assert (
        answer["error"].startswith("Opening notes and Bars clash") and "--" not in answer["error"]
    )
    assert answer["options"] == ["primer", "bars"]
    compose(client)
    (folder / "studio/takes/1/1.mid").write_bytes(b"")
    error = client.post("/api/takes/1/rework", json={"vary": 0.5}).json["error"]
    assert error.startswith("the take: ")


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"format": 99}', "newer")])
def test_unreadable_take_is_named_and_hides_no_other(client, folder, text, cause):
    compose(client, count=2)
    (folder / "studio/takes/2/take.json").write_text(text)
    listing = client.get("/api/takes").json
    assert [take["id"] for take in listing["takes"]] == [1]
    assert listing["warnings"][0].startswith("Take 2") and cause in listing["warnings"][0]
    assert compose(client)["id"] == 3


def test_continued_upload_opens_with_the_users_notes(client, tunes):
    made(upload(client, tunes["sailor.mid"]))
    take = made(client.post("/api/takes/1/continue", json={"bars": 4}))
    old, new = (read_midi(d).tracks[-1].notes for d in (tunes["sailor.mid"], midi(client, take)))
    assert new[: len(old)] == old and len(new) > len(old)


def test_continuing_goes_on_with_every_part(client):
    notes = (*tune(SAILOR), *tune("38:384 43:384", part=1))
    before = perform(Piece(notes, parts=(Part(), Part("Bass", 32))))
    made(upload(client, midi_bytes(before)))
    after = read_midi(midi(client, made(client.post("/api/takes/1/continue", json={}))))
    for old, new in zip(before.tracks, after.tracks, strict=True):
        assert new.notes[: len(old.notes)] == old.notes and len(new.notes) > len(old.notes)


def test_edits_keep_to_the_controls_that_composed_the_take(client):
    take = compose(client, key="D dorian", scale="pentatonic", range="D4:D5", bars=8)
    for route, options in ("rework", {"bars": "1-8"}), ("rework", {"vary": 1}), ("continue", {}):
        take = made(client.post(f"/api/takes/1/{route}", json=options))
        pitches = {note.pitch for note in read_midi(midi(client, take)).tracks[0].notes}
        assert pitches <= {62, 65, 67, 69, 72, 74}


@pytest.mark.parametrize(
    "options",
    [
        {"form": "verse:4 chorus:4", "chords": "verse: Am F; chorus: C G"},
        {"form": "verse:4 chorus:4", "chords": "chorus: C G", "model": "band"},
        {"form": "verse:3 chorus:3 chorus:+2", "chords": "Am F", "key": "A minor"},
        {"intro": 1, "bars": 8, "chords": "Am | F G7 C C C | E"},
    ],
)
def test_an_edit_follows_the_takes_chart(client, tmp_path, options):
    take = compose(client, **{"bars": None, "meter": "4/4"} | options)
    before = read_midi(midi(client, take))
    take = made(client.post("/api/takes/1/rework", json={"bars": "3-8", "seed": 1}))
    after = read_midi(midi(client, take))
    assert without_repeats(after.chords) == without_repeats(before.chords)
    assert after.tracks[0] != before.tracks[0]
    opening = [
        (n, c) for tick, c in after.chords for n in after.tracks[0].notes if n.start_tick == tick
    ]
    assert len(opening) > 2 and all(n.pitch % 12 in c.pitch_classes for n, c in opening)
    assert by_its_command(take, tmp_path / "again.mid") == midi(client, take)
    for route in "continue", "arrange":
        made(client.post(f"/api/takes/1/{route}", json={"seed": 1}))


def test_every_musical_option_of_compose_is_on_the_page(client):
    page = client.get("/").text
    assert {n for n in function_options("compose") if f'name="{n}"' not in page} == {"model"}


def test_a_take_can_be_like_another_but_not_like_a_path(client, tmp_path, duet):
    made(upload(client, duet))
    take = compose(client, like=1)
    assert [part["program"] for part in roll(client, take)["parts"]] == [0, 32]
    assert by_its_command(take, tmp_path / "again.mid") == midi(client, take)
    answer = client.post("/api/compose", json={"like": str(tmp_path / "again.mid")})
    assert answer.status_code == 400 and answer.json["options"] == ["like"]


def test_chords_are_never_read_from_a_path(client, tmp_path, tunes):
    (tmp_path / "own.mid").write_bytes(tunes["sailor.mid"])
    answer = client.post("/api/compose", json={"chords": str(tmp_path / "own.mid")})
    assert answer.status_code == 400 and "is not a chord" in answer.json["error"]
    compose(client)
    for route, field in ("takes/1/continue", "chords"), ("compose", "primer"), ("compose", "theme"):
        answer = client.post(f"/api/{route}", json={field: str(tmp_path / "own.mid")})
        assert answer.status_code == 400 and answer.json["options"] == [field]


@pytest.mark.parametrize(
    ("kind", "opening"), [("wav", b"RIFF"), ("ogg", b"OggS"), ("musicxml", b"<?xml")]
)
def test_downloads_are_of_their_kind(client, kind, opening):
    compose(client, bars=1)
    title = client.get("/api/takes").json["takes"][0]["title"]
    with client.get(f"/api/takes/1/1.{kind}") as response:
        assert response.data.startswith(opening)
        assert response.headers["Content-Disposition"] == f'attachment; filename="{title}.{kind}"'


def test_models_in_the_folder_are_offered_and_other_files_are_not(client, folder, tmp_path):
    for name in ("it's mine", "run.checkpoint"):
        load_model("song").save(folder / f"{name}.safetensors")
    (folder / "broken.safetensors").write_bytes(b"no model")
    ids = [model["id"] for model in client.get("/api/models").json["models"]]
    assert ids == [*STYLES, "it's mine.safetensors"]
    take = compose(client, model=ids[-1], request="in D minor")
    assert by_its_command(take, tmp_path / "again.mid") == midi(client, take)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": "H major"}, "--key"),
        ({"bars": "4.5"}, "whole number"),
        ({"tempo": "nan"}, "--tempo"),
        ({"count": 13}, "1 to 12"),
        ({"loop": "perhaps"}, "true or false"),
        ({"tempi": 90}, "Did you mean tempo?"),
        ({"chords": "C " * 3000}, "characters"),
        ({"request": "zzzz"}, "nothing here"),
        ({"model": "hymn", "accompany": "auto"}, "clash"),
        (["bars"], "JSON object"),
    ],
)
def test_bad_options_are_named_and_leave_no_take(client, options, cause):
    response = client.post("/api/compose", json=options)
    assert response.status_code == 400 and cause in response.json["error"]
    assert client.get("/api/takes").json["takes"] == []


def test_unreadable_upload_is_named_and_leaves_nothing(client, folder):
    response = upload(client, b"not music", "notes.mid")
    assert response.status_code == 400 and response.json["error"].startswith("notes.mid: ")
    assert list(folder.rglob("*")) == []
