"""Double clicks, second tabs, failed requests and changed files, in Chromium."""

import io
import os

from browsing import as_files, notes, press

from musicrnn import read, write


def open_takes(client, files):
    for name, data in files.items():
        client.post("/api/takes", data={"file": (io.BytesIO(data), name)})


def test_clicks_and_keys_discard_only_what_is_meant(client, visit, expect, tunes):
    open_takes(client, tunes)
    page, _ = visit()
    notes(page)
    page.get_by_role("button", name="Discard", exact=True).dblclick(delay=150)
    expect(page.locator("#title")).to_have_text("sailor")
    notes(page)
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    press(page, "Keep")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")
    expect(page.locator("#star")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#takes button")).to_have_count(3)
    page.keyboard.press("Tab")
    page.keyboard.press("Space")  # the keyboard led to the bin, so this presses it
    expect(page.locator("#takes button")).to_have_count(2)

    page.reload()
    page.get_by_text("Discarded takes (2)").click()
    press(page, "Bring back joe")
    expect(page.locator("#title")).to_have_text("joe")
    page.locator("#take-4").press("ArrowRight")
    expect(page.locator("#take-2")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("#bin summary")).to_be_focused()


def test_versions_stay_true_through_quick_keys_failures_and_other_tabs(client, visit, expect):
    client.post("/api/compose", json={"bars": 2, "count": 1, "seed": 1})
    for seed in range(3):
        client.post("/api/takes/1/rework", json={"vary": 0.6, "seed": seed})
    page, faults = visit()
    version, held = page.get_by_label("Version"), []
    notes(page)
    page.route("**/api/takes/1", lambda route: held.append(route), times=1)
    for _ in range(3):
        page.keyboard.press("Control+z")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(version).to_have_value("1")
    press(page, "Redo")
    expect(version).to_have_value("2")

    client.patch("/api/takes/1", json={"version": 4})  # as another tab would
    notes(page)
    press(page, "Vary")
    expect(version.locator("option:checked")).to_have_text("5. Varied a little (from 2)")

    notes(page)
    page.wait_for_selector("#score .note")  # any later answer would withdraw the notice
    page.route("**/api/takes/1", lambda route: route.abort(), times=1)
    version.select_option("3")
    expect(page.locator("#edit-notices")).to_contain_text("does not answer")
    expect(version).to_have_value("5")
    page.route("**/3/roll", lambda route: route.abort(), times=1)
    version.select_option("3")
    expect(page.locator("#stage-notices")).to_contain_text("Try again")
    press(page, "Keep")
    expect(page.locator("#stage-notices")).to_have_text("This could not be loaded. Try again")
    assert page.locator("#roll .note, #score .note, #audio[src]").count() == 0
    press(page, "Try again")
    expect(page.locator("#audio")).to_have_attribute("src", "/api/takes/1/3.mp3")
    faults[:] = [fault for fault in faults if "ERR_FAILED" not in str(fault)]


def test_score_follows_the_sound_under_a_player_that_stays(client, visit, expect, tunes):
    open_takes(client, {"joe.mid": tunes["joe.mid"]})
    page, _ = visit(viewport={"width": 360, "height": 340})
    last = page.locator("#score .note[data-on]").last
    expect(last).to_be_attached()
    page.evaluate("document.getElementById('score').scrollIntoView({ block: 'end' })")
    expect(last).not_to_be_in_viewport()
    expect(page.locator("#play")).to_be_in_viewport(ratio=1)
    last.dispatch_event("click")
    expect(last).to_be_in_viewport()


def test_space_pauses_the_stand_alone_page_after_a_click(visit, expect, tunes, tmp_path):
    (tmp_path / "joe.mid").write_bytes(tunes["joe.mid"])
    write(read(tmp_path / "joe.mid")[0], tmp_path / "joe.html")
    page, _ = visit((tmp_path / "joe.html").as_uri())
    page.get_by_label("Loop").check()
    for label in ("Pause", "Play"):
        page.keyboard.press("Space")
        expect(page.locator("#play")).to_have_attribute("aria-label", label)
        expect(page.get_by_label("Loop")).to_be_checked()


def test_chosen_files_are_listed_and_a_run_shows_in_every_tab(visit, expect, tunes, tmp_path):
    (page, faults), (other, _) = visit(), visit()
    page.get_by_role("link", name="Train").click()
    names, changing = page.locator("#chosen-files span"), tmp_path / "b.mid"
    for files in (
        {"a.mid": tunes["joe.mid"], "c.mid": b"unwanted"},
        {"a.mid": tunes["joe.mid"]},
        {"a.mid": tunes["grace.mid"], "cover.png": b""},
    ):
        page.set_input_files("#train-files", as_files(files))
    expect(page.locator("#left-out")).to_contain_text("cover.png: not MIDI")
    press(page, "Remove c.mid")
    changing.write_bytes(b"draft")
    page.set_input_files("#train-files", [changing] * 2)  # compared, so the browser notes its date
    expect(names).to_have_text(["a (2).mid", "a.mid", "b.mid"])

    changing.write_bytes(tunes["sailor.mid"])
    os.utime(changing, (1e9, 1e9))
    page.get_by_label("Minutes").fill("0.01")
    press(page, "Train")
    expect(page.locator("#train-notices")).to_contain_text("“b.mid” cannot be read")
    assert "FILE_CHANGED" in faults.pop()
    page.set_input_files("#train-files", changing)
    expect(page.locator("#train-notices")).to_be_empty()
    press(page, "Train")
    expect(names).to_have_count(0)
    expect(other.locator("#totals")).to_have_text("3 used · 0 duplicate · 0 skipped")
    expect(other.get_by_role("radio", name="my style")).to_be_visible()
