"""The studio as a user meets it, in Chromium."""

from browsing import as_files, download, middle_of_bar, notes, press

from musicrnn.formats.midi import read_midi

MARKUP = "<img src=x onerror=alert(1)>"


def test_compose_play_rework_vary_undo_and_download(visit, expect):
    page, _ = visit()
    page.get_by_label("What would you like to hear?").fill(
        "a waltz in D minor for flute with chords, 8 bars, about zebras"
    )
    page.get_by_text("Takes and chance").click()
    page.fill("[name=count]", "2")
    page.get_by_label("Seed").fill("1")
    press(page, "Compose")
    expect(page.locator("#takes button")).to_have_count(2)
    expect(page.locator("#reading .understood")).to_contain_text("D minor")
    expect(page.locator("#reading .unused")).to_contain_text("zebras")
    expect(page.locator("#roll .symbol").first).to_be_visible()
    page.get_by_label("Repeat").check()
    page.wait_for_selector("#roll .note.lit")
    page.wait_for_selector("#score .note.lit")
    press(page, "Pause")
    first, first_notes = download(page, "MIDI"), notes(page)

    page.mouse.move(*middle_of_bar(page, 3))
    page.mouse.down()
    page.mouse.move(*middle_of_bar(page, 5))
    page.mouse.up()
    press(page, "Re-compose")
    expect(page.locator("#command")).to_contain_text("--bars 3-5")
    second = download(page, "MIDI")
    old, new = ({n for t in read_midi(data).tracks for n in t.notes} for data in (first, second))
    changed_bars = {note.start_tick // (3 * 480) + 1 for note in old ^ new}
    assert changed_bars and changed_bars <= {3, 4, 5}

    notes(page)
    for key in ("Home", "ArrowRight", "Shift+ArrowRight"):
        page.locator("#roll").press(key)
    expect(page.locator("#selection")).to_contain_text("bars 2–3")
    page.get_by_label("Last bar").fill("6")
    expect(page.locator("#selection")).to_contain_text("bars 2–6")
    page.locator("#roll").press("Escape")
    press(page, "Vary")
    expect(page.get_by_label("Version")).to_have_value("3")
    assert download(page, "MIDI") != second

    press(page, "Undo")
    expect(page.get_by_label("Version")).to_have_value("2")
    page.keyboard.press("Control+z")
    expect(page.get_by_label("Version")).to_have_value("1")
    page.reload()
    assert notes(page) == first_notes
    assert b"<score-partwise" in download(page, "MusicXML")
    assert download(page, "WAV").startswith(b"RIFF")


def test_phone_continues_an_upload_taps_bars_and_shows_errors_in_place(visit, expect, tunes):
    page, faults = visit(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    expect(page.locator("#empty")).to_be_visible()
    page.set_input_files("#open-file", as_files({f"{MARKUP}.mid": tunes["sailor.mid"]}))
    expect(page.locator("#title")).to_have_text(MARKUP)
    given = notes(page)
    press(page, "Pause")
    for bar in (2, 4):
        page.touchscreen.tap(*middle_of_bar(page, bar))
    expect(page.locator("#selection")).to_contain_text("bars 2–4")
    page.get_by_label("Bars to add").select_option("4")
    press(page, "Continue")
    expect(page.locator("#facts")).to_contain_text("12 bars")
    assert len(notes(page)) > len(given)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert faults == []

    page.get_by_label("Instrument").fill("flut")
    press(page, "Compose")
    expect(page.locator("#compose-notices")).to_contain_text('Instrument "flut"')
    expect(page.get_by_label("Instrument")).to_have_attribute("aria-invalid", "true")
    assert "400" in faults.pop()  # the browser logs every refusal

    page.get_by_label("Instrument").fill("")
    page.get_by_label("What would you like to hear?").fill("one tune of 2 bars about zebras")
    press(page, "Compose")
    expect(page.locator("#takes-notices")).to_contain_text("zebras")
    expect(page.locator("#takes-notices")).to_be_in_viewport()


def test_train_on_uploads_and_compose_with_the_model(visit, expect, tunes):
    page, _ = visit()
    page.get_by_role("link", name="Train").click()
    page.set_input_files("#train-files", as_files(tunes | {f"{MARKUP}.mid": b"no music"}))
    page.get_by_label("Name").fill("old tunes")
    page.get_by_label("Minutes").fill("0.03")
    press(page, "Train")
    expect(page.locator("#totals")).to_have_text("4 used · 0 duplicate · 1 skipped")
    expect(page.locator("#rows")).to_contain_text(MARKUP)
    page.reload()
    expect(page.locator("#curve circle").first).to_be_visible()
    press(page, "Compose with it")
    page.reload()
    expect(page.get_by_role("radio", name="old tunes")).to_be_checked()
    page.get_by_label("What would you like to hear?").fill("4 bars")
    page.get_by_label("What would you like to hear?").press("Enter")
    expect(page.locator("#command")).to_contain_text("old tunes.safetensors")
