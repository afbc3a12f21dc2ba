"""The studio's main path in Firefox, driven over WebDriver BiDi.

Playwright drives only its own build of Firefox, and not the one that people have.
"""

import itertools
import json
import os
import shutil
import subprocess

import pytest
from browsing import give_up
from processes import wait_for

CONTROL, SPACE = "\ue009", " "
# The page moves as its parts arrive, and a click would then land on something else.
IS_AT_REST = """async (selector) => {
  const element = document.querySelector(selector);
  const place = () => JSON.stringify(element.getBoundingClientRect());
  element.scrollIntoView({block: "center", behavior: "instant"});
  element.addEventListener("pointerup", () => (window.clicked = selector), {once: true});
  const before = place();
  await new Promise((done) => setTimeout(done, 300));
  return place() === before;
}"""


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(120)))["type"] == "event":
            self.errors += [answer["params"]["text"]] * (answer["params"]["level"] == "error")
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(self, script):
        target = {"context": self.tab}
        answer = self.call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"]

    def find(self, selector, holds="true"):
        """Wait for an element `e` of which `holds` is true, and return it."""
        script = f"[...document.querySelectorAll({selector!r})].find(e => {holds})"
        wait_for(lambda: self.evaluate(script)["type"] == "node")
        return self.evaluate(script)

    def click(self, selector):
        """A busy Firefox now and then drops a click, so it is given until the element has it."""
        self.evaluate("window.clicked = null")
        wait_for(lambda: self._tries_click(selector))

    def _tries_click(self, selector):
        element = self.find(selector)
        if not self.evaluate(f"({IS_AT_REST})({selector!r})")["value"]:
            return False
        if self._has_clicked(selector):  # the last try's, which came late
            return True
        move = {"type": "pointerMove", "x": 0, "y": 0}
        move["origin"] = {"type": "element", "element": {"sharedId": element["sharedId"]}}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [move, *presses])
        return self._has_clicked(selector)

    def _has_clicked(self, selector):
        return self.evaluate(f"window.clicked === {selector!r}")["value"]

    def press(self, *chords):
        """Each chord is a string of keys that are held together."""
        keys = [
            {"type": kind, "value": key}
            for chord in chords
            for kind in ("keyDown", "keyUp")
            for key in chord
        ]
        self._act("key", keys)

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("input.performActions", context=self.tab, actions=[source])


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr")):
        give_up("no firefox-esr on PATH, so the studio is not tested in Firefox")
    from websockets.sync.client import connect

    (profile := tmp_path / "profile").mkdir()
    call = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    offline = os.environ | {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with subprocess.Popen(call, env=offline, stderr=subprocess.DEVNULL) as process:
        try:
            address = profile / "WebDriverBiDiServer.json"
            wait_for(lambda: address.exists() and address.read_text().endswith("}"))
            url = "ws://{ws_host}:{ws_port}/session".format(**json.loads(address.read_text()))
            with connect(url, proxy=None, open_timeout=120, ping_interval=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_compose_play_rework_undo_and_download(firefox, launch):
    firefox.call("browsingContext.navigate", context=firefox.tab, url=launch()[1], wait="complete")
    firefox.find("#styles :checked")  # the styles push Compose down as they come
    firefox.click("[name=request]")
    firefox.press(*"one waltz with chords, 4 bars")
    firefox.click("#compose")
    firefox.find("#reading .understood", "e.textContent.includes('3/4')")
    firefox.find("#score .note")
    firefox.click("#repeat")
    firefox.find("#audio", "e.duration > 3")
    firefox.evaluate("document.getElementById('audio').pause()")
    firefox.press(SPACE)
    firefox.find("#score .note.lit")
    firefox.find("#play[aria-label=Pause]")
    firefox.click("#star")
    firefox.find("#star[aria-pressed=true]")
    firefox.press(SPACE)
    firefox.find("#play[aria-label=Play]")

    firefox.click("#roll .sheet")
    firefox.click("#recompose")
    firefox.find("#command", "e.textContent.includes('rework')")
    firefox.press(CONTROL + "z")
    firefox.find("#versions", "e.value === '1'")
    firefox.find("#star[aria-pressed=true]")
    midi = "fetch(document.querySelector('[data-kind=mid]').href).then(answer => answer.text())"
    assert firefox.evaluate(midi)["value"].startswith("MThd")
    assert firefox.errors == []
