"""The studio's routes. docs/studio.md lists them."""

from __future__ import annotations

import hashlib
import io
import mimetypes
import re
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from flask import Blueprint, Flask, Response, current_app, g, render_template, request, send_file

from musicrnn.analysis.parts.players import gather
from musicrnn.errors import Message, MusicWarning, OptionError
from musicrnn.files import user_path, write_bytes
from musicrnn.formats.charsets import decoded
from musicrnn.formats.limits import AUDIO_SUFFIXES, MAX_CHART_BYTES, check_size
from musicrnn.formats.midi import midi_bytes
from musicrnn.formats.reading import CHART_SUFFIXES, SUFFIXES
from musicrnn.options.given import read_options
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import Recording
from musicrnn.rendering.music import as_written, printable
from musicrnn.rendering.page import STATIC
from musicrnn.rendering.writing import write
from musicrnn.studio import fields, guards, tracks, views, wording
from musicrnn.studio.charts import ChartEditor
from musicrnn.studio.editing import TakeEditor
from musicrnn.studio.models import list_styles, remove_style, rename_style
from musicrnn.studio.runs import Runs
from musicrnn.studio.store import Take

Json = dict[str, Any]

routes = Blueprint("studio", __name__, static_folder=STATIC, static_url_path="/static/listening")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Studio:
    editor: TakeEditor
    runs: Runs
    work_lock: threading.Lock = field(default_factory=threading.Lock)
    mix_lock: threading.Lock = field(default_factory=threading.Lock)
    sound_lock: threading.Lock = field(default_factory=threading.Lock)
    composing: threading.Event = field(default_factory=threading.Event)


def create_app(folder: Path) -> Flask:
    """Return the studio, with its takes and models in `folder`."""
    for suffix, kind in _TYPES.items():  # Windows' registry may say otherwise, which stops a page
        mimetypes.add_type(kind, suffix)
    folder = user_path(folder).absolute()
    app = Flask(__name__)
    app.extensions["studio"] = Studio(TakeEditor(folder), Runs(folder))
    app.register_blueprint(routes)
    app.add_template_filter(zip)
    guards.guard(app, _worded)
    return app


def _studio() -> Studio:
    studio: Studio = current_app.extensions["studio"]
    return studio


@contextmanager
def _working() -> Iterator[list[warnings.WarningMessage]]:
    """Do one job at a time, and collect its warnings: their filters belong to all threads."""
    with _studio().work_lock, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MusicWarning)
        yield caught


def _sent(known: fields.Fields, sent: object) -> Json:
    """Read a route's fields. From here on, its messages name only those."""
    g.offered = known
    return fields.read_fields(sent, known)


def _worded(message: Message) -> str:
    """The page asks for its labels. Other callers get options as the command line spells them."""
    offered, in_labels = g.get("offered", {}), request.headers.get("Musicrnn-Wording") == "labels"
    return wording.worded(message, offered, _studio().editor.folder, in_labels=in_labels)


def _edit(number: int, known: fields.Fields, change: Callable[[Take, Json], Take]) -> Json:
    """Change the version that is named, since another tab may have moved the current one."""
    options = _sent(known, request.json)
    with _working() as caught:
        take = _studio().editor.store.take(number)
        take = replace(take, version=options.pop("version", take.version))
        return _made([change(take, options)], caught)


def _version(number: int, version: int) -> tuple[Recording, int | None]:
    """Return a version's music, and the track that was chosen for its melody."""
    store = _studio().editor.store
    take = store.take(number)
    return store.recording(take, version), take.melody(version)


def _made(takes: list[Take], caught: list[warnings.WarningMessage]) -> Json:
    texts = dict.fromkeys(_worded(w.message) for w in caught if isinstance(w.message, MusicWarning))
    return {"takes": [asdict(take) for take in takes], "warnings": list(texts)}


@routes.get("/")
def page() -> str:
    return render_template(
        "studio.html",
        sections=fields.form_sections(),
        programs=INSTRUMENTS,
        chart_fields=fields.chart_form(),
        suffixes=",".join(SUFFIXES),
        chart_suffixes=",".join(CHART_SUFFIXES),
        max_bytes=guards.MAX_UPLOAD_BYTES,
        max_files=guards.MAX_FILES,
    )


@routes.get("/api/models")
def models() -> Json:
    styles, damaged = list_styles(_studio().editor.folder)
    return {"models": list(map(asdict, styles)), "damaged": damaged}


@routes.patch("/api/models/<style_id>")
def rename_model(style_id: str) -> Json:
    name = _sent(fields.RENAME, request.json).get("name", "")
    with _working():
        _studio().runs.check_idle(style_id)
        new_id = rename_style(_studio().editor.folder, style_id, name)
        _studio().runs.rename(style_id, new_id)
        _studio().editor.store.rename_model(style_id, new_id)
    return models()


@routes.delete("/api/models/<style_id>")
def remove_model(style_id: str) -> Json:
    with _working():
        _studio().runs.check_idle(style_id)
        remove_style(_studio().editor.folder, style_id)
        _studio().runs.rename(style_id, None)
        _studio().editor.store.rename_model(style_id, None)
    return models()


@routes.get("/api/takes")
def takes() -> Json:
    discarded = request.args.get("discarded") == "true"
    is_busy = _studio().composing.is_set()  # before the list, or a new take might be missed
    found, unreadable = _studio().editor.store.takes()
    return {
        "takes": [asdict(take) for take in found if take.discarded == discarded],
        "warnings": list(map(str, unreadable)),
        "busy": is_busy,
    }


@routes.post("/api/compose")
def compose() -> Json:
    editor, sent = _studio().editor, _sent(fields.COMPOSE, request.json)
    with _working() as caught:
        _studio().composing.set()
        try:
            options, reading = editor.read_request(sent)
            return _made(editor.compose(options), caught) | {"request": reading}
        finally:
            _studio().composing.clear()


@routes.post("/api/takes")
def upload() -> Json:
    if not (file := request.files.get("file")):
        raise OptionError("There is no file to open. Choose a MIDI file or a score.")
    editor, name, data = _studio().editor, file.filename or "", file.read()
    with _working() as caught:
        if not name.lower().endswith(CHART_SUFFIXES):
            return _made([editor.open_file(name, data)], caught)
        check_size(len(data), MAX_CHART_BYTES)
        sent = {"chart": decoded(data)}
        return _made(ChartEditor(editor).arrange(sent, PureWindowsPath(name).stem), caught)


@routes.post("/api/chart")
def arrange_chart() -> Json:
    sent = _sent(fields.CHART, request.json)
    with _working() as caught:
        return _made(ChartEditor(_studio().editor).arrange(sent), caught)


@routes.post("/api/takes/<int:number>/chart")
def change_chart(number: int) -> Json:
    return _edit(number, fields.CHANGE_CHART, ChartEditor(_studio().editor).change)


@routes.get("/api/takes/<int:number>/<int:version>/chart")
def chart(number: int, version: int) -> Json:
    editor = _studio().editor
    with _working():
        return {"chart": ChartEditor(editor).text(editor.store.take(number), version)}


@routes.get("/api/takes/<int:number>/<int:version>.txt")
def download_chart(number: int, version: int) -> Response:
    text, take = chart(number, version)["chart"], _studio().editor.store.take(number)
    name = take.title + f" v{version}" * (version > 1) + ".txt"
    return send_file(io.BytesIO(text.encode("utf-8")), as_attachment=True, download_name=name)


@routes.post("/api/takes/<int:number>/rework")
def rework(number: int) -> Json:
    return _edit(number, fields.REWORK, _studio().editor.rework)


@routes.post("/api/takes/<int:number>/continue")
def extend(number: int) -> Json:
    return _edit(number, fields.CONTINUE, _studio().editor.extend)


@routes.post("/api/takes/<int:number>/arrange")
def arrange(number: int) -> Json:
    return _edit(number, fields.ARRANGE, _studio().editor.arrange)


@routes.post("/api/takes/<int:number>/remove")
def remove(number: int) -> Json:
    return _edit(number, fields.TRACK, _studio().editor.remove)


@routes.post("/api/takes/<int:number>/instrument")
def instrument(number: int) -> Json:
    return _edit(number, fields.INSTRUMENT, _studio().editor.set_instrument)


@routes.post("/api/takes/<int:number>/melody")
def melody(number: int) -> Json:
    return _edit(number, fields.TRACK, _studio().editor.set_melody)


@routes.patch("/api/takes/<int:number>")
def mark(number: int) -> Json:
    store, changes = _studio().editor.store, _sent(fields.MARK, request.json)
    with _working() as caught:
        take = replace(store.take(number), **changes)
        store.path(take, take.version)  # refuses a version that it does not have
        return _made([store.save(take)], caught)


@routes.get("/api/takes/<int:number>/<int:version>.<any(mid, wav, flac, mp3, ogg, musicxml):kind>")
def download(number: int, version: int, kind: str) -> Response:
    """Make the file when it is first asked for, and keep it beside the MIDI file."""
    studio, store = _studio(), _studio().editor.store
    take = store.take(number)
    path = store.path(take, version, f".{kind}")
    name = take.title + f" v{version}" * (version > 1)
    if muted := request.args.get("without"):
        with _working(), tempfile.TemporaryDirectory() as folder:
            write(_heard(take, version, muted)[0], part := Path(folder, path.name))
            data = io.BytesIO(part.read_bytes())
        return send_file(data, as_attachment=True, download_name=f"{name} (some tracks).{kind}")
    if not path.exists():
        with studio.sound_lock if path.suffix in AUDIO_SUFFIXES else _working():
            if not path.exists():
                write(store.recording(take, version), path)
    return send_file(path, as_attachment=True, download_name=name + path.suffix)


def _heard(take: Take, version: int, muted: str | None) -> tuple[Recording, int | None]:
    """Return a version without the tracks that a list numbers."""
    recording, melody = _version(take.id, version)
    if muted:
        return tracks.without(recording, tracks.find_lines(recording, muted)), None
    return recording, melody


@routes.get("/api/takes/<int:number>/<int:version>.pdf")
def download_pages(number: int, version: int) -> Response:
    take = _studio().editor.store.take(number)
    return _printed([replace(take, version=version)], take.title + f" v{version}" * (version > 1))


@routes.get("/api/books/<numbers>.pdf")
def download_book(numbers: str) -> Response:
    if not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9}){0,99}", numbers):
        raise OptionError("Give the ids of up to 100 takes, with commas between.")
    return _printed([_studio().editor.store.take(int(n)) for n in numbers.split(",")], "Book")


def _printed(takes: list[Take], name: str) -> Response:
    sent = _sent(fields.PRINT, request.args)
    options, muted = read_options("write", sent), sent.get("without")
    with _working():
        data = views.pdf_view([_heard(take, take.version, muted) for take in takes], options)
    name += " lead sheet" * options.lead_sheet
    return send_file(io.BytesIO(data), as_attachment=True, download_name=f"{name}.pdf")


@routes.get("/api/takes/<int:number>/<int:version>/tracks")
def list_tracks(number: int, version: int) -> Json:
    with _working():
        recording, chosen = _version(number, version)
        return {"tracks": views.tracks_view(recording, as_written(recording, chosen))}


@routes.get("/api/takes/<int:number>/<int:version>/tracks/<int:track>.mid")
def download_track(number: int, version: int, track: int) -> Response:
    recording, _ = _version(number, version)
    [line] = tracks.find_lines(recording, str(track))
    alone = tracks.without(recording, [x for x in gather(recording) if x.number != track])
    title = _studio().editor.store.take(number).title + f" v{version}" * (version > 1)
    name = f"{title} {printable(line.name)}.mid"
    return send_file(io.BytesIO(midi_bytes(alone)), as_attachment=True, download_name=name)


@routes.get("/page/takes/<int:number>/<int:version>/without-<muted>.wav")
def mix(number: int, version: int, muted: str) -> Response:
    """As WAV, since encoding an MP3 takes longer than making the sound."""
    store = _studio().editor.store
    digest = hashlib.sha256(muted.encode()).hexdigest()[:16]
    path = store.path(store.take(number), version, f".mix-{digest}.wav")
    if not path.exists():
        with _studio().mix_lock:
            if not path.exists():
                recording, _ = _version(number, version)
                write_bytes(path, views.mix_view(recording, tracks.find_lines(recording, muted)))
                store.remove_old_mixes()
    return send_file(path)


@routes.get("/page/takes/<int:number>/<int:version>/roll")
def roll(number: int, version: int) -> Json:
    with _working():
        music = _version(number, version)
        facts = _studio().editor.store.take(number).versions[version - 1].facts
        return views.roll_view(*music, facts[:3])


@routes.get("/page/takes/<int:number>/<int:version>/opening.wav")
def opening(number: int, version: int) -> Response:
    store = _studio().editor.store
    path = store.path(store.take(number), version, ".mix-opening.wav")
    if not path.exists():
        write_bytes(path, views.opening_view(_version(number, version)[0]))
        store.remove_old_mixes()
    return send_file(path)


@routes.get("/page/takes/<int:number>/<int:version>/<any(wide, narrow):width>-score")
def score(number: int, version: int, width: str) -> Json:
    store = _studio().editor.store
    midi = store.path(store.take(number), version)
    path = midi.with_suffix(f".{width}.svg")
    if not path.exists():
        with _working():
            svg = views.score_view(*_version(number, version), is_narrow=width == "narrow")
            write_bytes(path, svg.encode("utf-8"))
    return {"svg": path.read_text(encoding="utf-8")}


@routes.get("/api/training")
def training() -> Json:
    return _studio().runs.status()


@routes.post("/api/training")
def train() -> Json:
    options = _sent(fields.TRAIN, request.form)
    files = [(file.filename or "", file.stream) for file in request.files.getlist("files")]
    _studio().runs.start(files, **options)
    return training()


@routes.post("/api/training/stop")
def stop() -> Json:
    _studio().runs.stop()
    return training()


@routes.post("/api/training/resume")
def resume() -> Json:
    sent = request.get_json(silent=True) or {}  # the body may be left out
    _studio().runs.resume(**_sent(fields.RESUME, sent))
    return training()
