"""Loops, long takes and downloads, in Chromium."""

import io

import pytest
from browsing import as_files, download, middle_of_bar, notes, press
from pypdf import PdfReader

import musicrnn
from musicrnn.formats.midi import midi_bytes, read_midi
from musicrnn.formats.sources import as_recording
from musicrnn.piece import Note, Piece

LOOP = Piece(
    tuple(Note(24 * i, 24, 60 + i) for i in range(8)), tempo_bpm=240, loop=True, loop_start_steps=96
)
SPY = """{
  const start = AudioBufferSourceNode.prototype.start;
  window.starts = [];
  AudioBufferSourceNode.prototype.start = function (...words) {
    starts.push([this.loop, this.loopStart, this.loopEnd, this.buffer.duration]);
    return start.apply(this, words);
  };
}"""
THREE_ROUNDS = """async () => {
  const [audio, landings] = [document.getElementById("audio"), []];
  while (landings.length < 3) {
    await new Promise((resolve) => audio.addEventListener("ended", resolve, { once: true }));
    landings.push(audio.currentTime);
  }
  return landings;
}"""


def opened(page, piece):
    page.set_input_files("#open-file", as_files({"x.mid": midi_bytes(as_recording(piece))}))
    notes(page)


@pytest.mark.parametrize("place", ["studio", "page"])
def test_the_intro_plays_once_and_one_unbroken_sound_goes_round_the_loop(
    place, visit, expect, tmp_path
):
    if place == "page":
        musicrnn.write(LOOP, tmp_path / "x.html")
        page, _ = visit((tmp_path / "x.html").as_uri())
    else:
        opened(page := visit()[0], LOOP)
    expect(page.locator("#roll .loop-start")).to_have_text("Loops from here")
    page.add_init_script(SPY)
    page.reload()
    page.wait_for_selector("#roll .note")
    page.click("#play")
    assert all(1 <= seconds <= 2 for seconds in page.evaluate(THREE_ROUNDS))
    [[loops, start, end, length]] = page.evaluate("starts")
    assert (loops, start, end) == (True, 1, 2) and length >= 1.999
    links = page.locator("#downloads a:visible").all()
    first = min(links, key=lambda link: (link.bounding_box()["y"], link.bounding_box()["x"]))
    assert first.inner_text().startswith(("Ogg", "WAV"))


def test_downloads_hold_what_is_heard(visit, expect, duet):
    page, _ = visit()
    page.set_input_files("#open-file", as_files({"duet.mid": duet}))
    notes(page)
    page.locator("#lanes .solo").nth(1).click()
    expect(page.locator("#downloads")).to_contain_text("only what is heard")
    assert [t.name for t in read_midi(download(page, "MIDI")).tracks if t.notes] == ["Bass"]


def test_a_long_take_starts_with_its_opening_and_the_next_has_its_score_in_view(visit, expect):
    page, _ = visit(viewport={"width": 1280, "height": 800})
    with page.expect_request("**/opening.wav"):
        opened(page, Piece(tuple(Note(6 * i, 6, 60 + i % 7) for i in range(2600)), tempo_bpm=300))
    if page.evaluate("audio.paused"):
        page.click("#play")
    page.wait_for_function("() => audio.duration > 100 && audio.currentTime > 0 && !audio.paused")
    assert not page.evaluate("document.getElementById('score-fold').open")
    opened(page, LOOP)
    expect(page.locator("#score svg").first).to_be_visible()
    page.locator("#roll").scroll_into_view_if_needed()
    assert (
        page.locator("#score").bounding_box()["y"] + 100 - page.locator("#roll").bounding_box()["y"]
        < 500
    )


def test_a_song_is_made_around_named_bars_and_printed_as_a_lead_sheet(visit, expect, tunes):
    page, _ = visit()
    page.set_input_files("#open-file", as_files({"sailor.mid": tunes["sailor.mid"]}))
    notes(page)
    page.fill("#song-form", "intro:2 verse chorus verse")
    page.mouse.click(*middle_of_bar(page, 1))
    page.fill("#last-bar", "4")
    press(page, "Name the bars")
    expect(page.locator("#song-form")).to_have_value("intro:2 verse=1-4 chorus verse")
    page.select_option("#add-genre", "pop")
    press(page, "Make the song")
    expect(page.locator("#lanes li")).to_have_count(4)
    notes(page)
    assert "Chorus" in PdfReader(io.BytesIO(download(page, "Lead sheet"))).pages[0].extract_text()


def test_a_batch_is_offered_as_a_book_and_its_cards_tell_takes_apart(visit, expect):
    page, _ = visit()
    body = {"genre": "funk", "loop": True, "bars": 2, "count": 1, "seed": 1}
    for _ in range(2):
        page.request.post(f"{page.url}api/compose", data=body)
    page.reload()
    expect(page.locator("#takes small").first).to_contain_text("funk · loop")
    assert len(set(page.locator("#takes strong").all_inner_texts())) == 2
    page.locator("[name=request]").fill("two easy sight-reading pieces for piano, two hands")
    press(page, "Compose")
    expect(page.locator("#book")).to_have_text("Book of 2 (PDF)")
    text = "".join(p.extract_text() for p in PdfReader(io.BytesIO(download(page, "Book"))).pages)
    assert text.count("No. ") == 2


def test_an_empty_filter_and_a_failed_open_are_not_left_unexplained(visit, expect, duet):
    page, faults = visit()
    page.set_input_files("#open-file", as_files({"duet.mid": duet}))
    notes(page)
    page.set_input_files("#open-file", as_files({"broken.mid": b"no music"}))
    expect(page.locator("#takes-notices .problem")).to_be_visible()
    faults.clear()
    press(page, "Keep")
    expect(page.locator("#takes-notices .problem")).to_have_count(0)
    page.check("#only-kept")
    page.click("#star")
    expect(page.locator("#none-kept")).to_be_visible()
