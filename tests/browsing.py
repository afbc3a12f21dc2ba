"""What the tests of the studio do in a browser."""

import os
import re

import pytest

PATIENCE_MS = 60_000  # of a busy machine


def give_up(reason):
    """Skip, or with MUSICRNN_REQUIRE_BROWSER=1, fail."""
    (pytest.fail if os.environ.get("MUSICRNN_REQUIRE_BROWSER") == "1" else pytest.skip)(reason)


def as_files(files):
    return [
        {"name": name, "mimeType": "audio/midi", "buffer": data} for name, data in files.items()
    ]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def notes(page):
    page.wait_for_selector("#stage:not(.loading)")
    script = "all => all.map(n => [+n.dataset.on, +n.dataset.off, n.getAttribute('y')])"
    return page.eval_on_selector_all("#roll .note", script)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    return started.value.path().read_bytes()


def middle_of_bar(page, number):
    """The point under a bar's printed number."""
    page.locator("#roll").scroll_into_view_if_needed()
    box = page.locator("#roll .sheet text", has_text=re.compile(f"^{number}$")).bounding_box()
    return box["x"] + 10, box["y"] + 70
