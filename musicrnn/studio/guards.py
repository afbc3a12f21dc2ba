"""Keep other sites out, bound what comes in, and turn every failure into one line of JSON."""

from __future__ import annotations

import re

from flask import Flask, Response, abort, current_app, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from musicrnn.errors import MusicError
from musicrnn.studio.store import Missing

MAX_UPLOAD_BYTES = 200_000_000
MAX_FILES = 5000
_MAX_JSON_BYTES = 100_000
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    # A score brings its music font with it, as a data URL.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
        " media-src 'self'; img-src 'self'; font-src data:; base-uri 'none'; form-action 'none';"
        " frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guard(app: Flask) -> None:
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, MAX_FORM_PARTS=MAX_FILES + 10)
    app.before_request(_admit)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, _explain)


def _admit() -> None:
    """Any site can aim a form at this port, or point a name of its own at this machine."""
    host = request.headers.get("Host", "")
    if not _OWN_HOST.fullmatch(host):
        abort(403, "The studio answers only at 127.0.0.1 or localhost. Use the address it printed.")
    is_own_origin = request.headers.get("Origin") in (None, f"http://{host}")
    is_own_page = request.headers.get("Sec-Fetch-Site") in (None, "same-origin", "none")
    if not (is_own_origin and (is_own_page or request.path == "/")):  # a link may open the page
        abort(403, "The studio answers only its own page. Use the address it printed.")
    if request.mimetype != "multipart/form-data":
        request.max_content_length = _MAX_JSON_BYTES


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> tuple[dict[str, str], int]:
    if isinstance(error, MusicError):
        return {"error": str(error)}, 404 if isinstance(error, Missing) else 400
    if isinstance(error, RequestEntityTooLarge):
        limit = f"{MAX_UPLOAD_BYTES / 1e6:g} MB in {MAX_FILES:,} files"
        return {"error": f"Too much at once: the limit is {limit}. Send less."}, 413
    if isinstance(error, HTTPException):
        return {"error": error.description or error.name}, error.code or 500
    if isinstance(error, OSError):
        place = error.filename or "The studio's folder"
        return {"error": f"{place}: {error.strerror}. Check that it can be written."}, 500
    current_app.logger.error("The studio failed", exc_info=error)
    return {"error": f"The studio failed ({error!r}). Please report this."}, 500
