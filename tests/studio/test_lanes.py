"""A take's lanes as a user meets them, in Chromium."""

from browsing import as_files, download, middle_of_bar, notes, press

from musicrnn.formats.midi import read_midi

BAR = 4 * 480


def played(data):
    return {track.name: set(track.notes) for track in read_midi(data).tracks if track.notes}


def test_bare_melody_gets_bass_and_drums_and_four_bars_of_new_bass(visit, expect, tunes):
    page, _ = visit()
    page.set_input_files("#open-file", as_files({"sailor.mid": tunes["sailor.mid"]}))
    names = page.locator("#lanes .name span")
    expect(page.locator("#edit-style option:checked")).to_have_text("Style of the file")
    for count, role in enumerate(("Bass", "Drums"), 2):
        notes(page)
        page.get_by_label("Add a part").select_option(label=role)
        press(page, "Add")
        expect(names).to_have_count(count)
    before = played(download(page, "MIDI"))
    (melody, given), *_ = played(tunes["sailor.mid"]).items()
    assert list(before) == [melody, "Bass", "Drums"] and before[melody] == given

    page.locator("#lanes").scroll_into_view_if_needed()
    box = page.locator("#lanes .strip").nth(1).bounding_box()
    page.mouse.move(box["x"] + box["width"] * 2.5 / 8, box["y"] + 9)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 5.5 / 8, box["y"] + 9)
    page.mouse.up()
    expect(page.locator(".under-roll")).to_contain_text("Selected bars 3–6 of Bass")
    press(page, "Re-compose")
    expect(page.locator("#command")).to_contain_text("--only 2")
    after = played(download(page, "MIDI"))
    assert after[melody] == given and after["Drums"] == before["Drums"]
    changed_bars = {note.start_tick // BAR + 1 for note in before["Bass"] ^ after["Bass"]}
    assert changed_bars and changed_bars <= {3, 4, 5, 6}
    notes(page)
    assert played(download(page, "Download Bass")) == {"Bass": after["Bass"]}


def test_lanes_work_by_keyboard_at_phone_width(visit, expect, duet):
    page, _ = visit(viewport={"width": 360, "height": 740})
    page.set_input_files("#open-file", as_files({"duet.mid": duet}))
    audio, version = page.locator("#audio"), page.locator("#versions option:checked")

    def keys(*names):
        notes(page)
        for name in names:
            page.keyboard.press(name)

    notes(page)
    page.mouse.click(*middle_of_bar(page, 2))
    for _ in range(3):  # past the score
        if not page.locator("#lanes :focus").count():
            keys("Tab")
    keys("ArrowDown", "Space")
    expect(page.locator(".under-roll")).to_contain_text("Selected bar 2 of Bass")
    keys("Tab", "ArrowDown", "ArrowDown", "Enter")
    expect(version).to_have_text("2. Bass on Electric Bass (pick)")
    keys("Tab", "Space")
    expect(audio).to_have_attribute("src", "/page/takes/1/2/without-2.wav")
    keys("Tab", "Space")
    expect(audio).to_have_attribute("src", "/page/takes/1/2/without-1.wav")
    keys("Tab", "Enter")
    expect(page.locator("#lanes .name:has(.tag:visible) span")).to_have_text("Bass")
    expect(audio).to_have_attribute("src", "/page/takes/1/3/without-1.wav")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    keys("Tab", "Tab", "Enter")
    expect(version).to_have_text("4. Removed Bass")
    expect(audio).to_have_attribute("src", "/api/takes/1/4.mp3")
    expect(page.get_by_label("Select Tune")).to_be_focused()


def test_a_mood_makes_a_band_song_whose_sections_select_their_bars(visit, expect):
    page, _ = visit()
    page.get_by_label("Mood").select_option("town")
    page.locator("textarea[name=request]").fill("one tune")
    page.get_by_text("Length and form").click()
    page.locator("input[name=form]").fill("intro:2 verse:4 chorus:2")
    press(page, "Compose")
    expect(page.locator("#roll .section")).to_have_count(3)
    expect(page.locator("#command")).to_contain_text("-m band")
    page.locator("#roll .section").nth(1).click()
    expect(page.locator(".under-roll")).to_contain_text("Selected bars 3–6")
