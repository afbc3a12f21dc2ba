"""Put the meanings of a request's phrases together as the options of `compose`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from musicrnn.errors import OptionError, cure
from musicrnn.grooves.genre import load_genre
from musicrnn.parsing.forms import BLUES, BLUES_BARS, parse_form
from musicrnn.parsing.instruments import instrument_range, parse_instrument
from musicrnn.parsing.theory import pitch_name
from musicrnn.requests.lexicon import Meaning
from musicrnn.requests.slots import Settings

_AS_THEY_ARE = (
    "model", "scale", "meter", "tempo", "bars", "seconds", "form", "density", "pickup", "count",
    "primer", "mood", "genre", "drums", "melody", "intro", "repeat", "grade",
)  # fmt: skip
_FULL_TEXTURE = ("hymn", "piano", "band")  # styles that write their own accompaniment
_BAND_PLAYERS = 3  # that a request may name
_PLAIN_BPM = 110  # the tempo of music of no particular kind
_PLAIN_RANGE = (48, 84)
_TWELFTH = 19  # semitones: room enough for a tune


def combine(meanings: Sequence[Meaning], *, is_timed: bool = False) -> tuple[Settings, list[bool]]:
    """Return the options, and whether each meaning had any effect on them.

    What is stated beats a default, and of two equals the first wins.
    """
    stated = [offer for meaning in meanings for offer in meaning.stated.items()]
    offers = stated + [offer for meaning in meanings for offer in meaning.defaults.items()]
    settings = dict(reversed(offers))
    if "bars" in settings and "seconds" in settings:
        first = next(name for name, _ in offers if name in ("bars", "seconds"))
        del settings["seconds" if first == "bars" else "bars"]
    if "nearest" in settings and not settings.keys() & {"genre", "mood"}:
        nearest = cure("the nearest is {}", genre=settings["nearest"])
        raise OptionError(f"There is no groove for {settings['lacking']}.", nearest)
    if "grade" in settings and settings.get("accompany") and settings.get("instrument") == "piano":
        settings["model"] = "piano"  # with a left hand
    if "grade" in settings and "bars" not in dict(stated):
        settings.pop("bars", None)
    _choose_band(settings, dict(stated))
    players = _players(meanings, settings)
    is_full = settings.get("model") in _FULL_TEXTURE
    if len(players) > 1 or is_full:
        settings["accompany"] = "auto" if is_full else settings.get("accompany") or "auto"

    options = _key(settings) | _tempo(settings) | _range(settings, players)
    if "tempo" in options and "genre" in settings and "pace" not in dict(stated):
        options["tempo"] = _within_genre(int(options["tempo"]), str(settings["genre"]))
    options |= {name: settings[name] for name in _AS_THEY_ARE if name in settings}
    if "tempo" in options and "tempo" not in settings and (is_timed or "seconds" in options):
        options["pace"] = options.pop("tempo")  # which only a word suggested, so it may bend
    if "bars" in options and "form" in options and "bars" not in dict(stated):
        options["bars"] = _whole_sections(int(options["bars"]), str(options["form"]))
    if players:
        options["instrument"] = ",".join(players)
    if settings.get("accompany") and not is_full:
        options["accompany"] = settings["accompany"]
    if settings.get("loop"):
        options["loop"] = True
    return options, [_had_effect(meaning, settings, players) for meaning in meanings]


def _choose_band(settings: Settings, stated: Settings) -> None:
    """A scene, a genre or drums call for the band, unless a melody of some kind is asked for."""
    has_band = (
        settings.get("drums") or settings.get("backing_track") or stated.get("model") == "band"
    )
    if has_band and "mood" not in settings and (genre := _genre_of_tune(settings, stated)):
        settings.setdefault("genre", genre)
    if settings.get("backing_track"):  # of a genre, or else for the tune that is asked for
        is_alone = "genre" in settings and "instrument" not in stated
        settings |= {"melody": False} if is_alone else {"accompany": "auto"}
    if not (settings.keys() & {"mood", "genre"} or settings.get("drums")):
        return
    is_melody = "step" in settings and "genre" not in settings
    is_melody |= "accompany" in stated and not settings.keys() & {"mood", "genre"}
    if "model" not in stated and settings.get("model") != "piano":
        settings["model"] = "folk" if is_melody else "band"
    needs_drums = settings.get("drums") and "genre" not in settings  # a groove brings its own
    if needs_drums and settings["model"] not in _FULL_TEXTURE:
        settings["accompany"] = "band"
    elif needs_drums and settings["model"] != "band":
        del settings["drums"]
    if settings.get("genre") == "blues" and settings["model"] != "band":
        settings.setdefault("scale", "blues")


def _genre_of_tune(settings: Settings, stated: Settings) -> str | None:
    """A waltz or a folk song that is asked for with a band has that genre."""
    if "step" in settings:
        return "waltz" if settings.get("meter") == "3/4" else None
    return "folk" if stated.get("model") == "folk" and settings.get("backing_track") else None


def _had_effect(meaning: Meaning, settings: Settings, players: Sequence[str]) -> bool:
    offers = meaning.stated or meaning.defaults
    if offers == {"accompany": "auto"}:
        return bool(settings.get("accompany")) or "genre" in settings
    return any(
        value in players if name in ("instrument", "backing") else settings.get(name) == value
        for name, value in offers.items()
    )


def _players(meanings: Sequence[Meaning], settings: Settings) -> list[str]:
    """List as many instruments as the style can use. Under a melody, a second one accompanies."""
    leads, backing = (
        [str(meaning.stated[role]) for meaning in meanings if role in meaning.stated]
        for role in ("instrument", "backing")
    )
    if not leads and "instrument" in settings:
        leads = [str(settings["instrument"])]
    if settings.get("model") in _FULL_TEXTURE:
        is_quartet = settings["model"] == "hymn" and len(leads) == 4
        most = _BAND_PLAYERS if settings["model"] == "band" else 1
        return leads if is_quartet else [*dict.fromkeys(leads + backing)][:most]
    if backing:
        return [leads[0] if leads else "piano", backing[0]]
    return [*dict.fromkeys(leads)][:2]


def _whole_sections(bars: int, form: str) -> int:
    """Round a vague length, such as `short`, to sections of equally many four-bar phrases."""
    least = BLUES_BARS if form == BLUES else 4 * len(parse_form(form))
    return least * max(1, round(bars / least))


def _key(settings: Settings) -> Settings:
    if "tonic" in settings:
        return {"key": f"{settings['tonic']} {settings.get('mode', 'major')}"}
    return {"key": settings["mode"]} if "mode" in settings else {}


def _tempo(settings: Settings) -> Settings:
    """A pace is judged against the dance, so a fast jig is faster than a fast waltz."""
    if "pace" in settings:
        lean = math.sqrt(float(settings.get("step", _PLAIN_BPM)) / _PLAIN_BPM)
        return {"tempo": round(float(settings["pace"]) * lean)}
    return {"tempo": settings["step"]} if "step" in settings else {}


def _within_genre(tempo: int, genre: str) -> int:
    """A mood only leans on a genre's tempo: dark trap is still trap."""
    tempos = [bpm for groove in load_genre(genre).grooves for bpm in groove.tempos]
    return min(max(tempo, min(tempos)), max(tempos))


def _range(settings: Settings, players: Sequence[str]) -> Settings:
    """An end that is left open comes from the instrument, and leaves at least an octave."""
    if not settings.keys() & {"low", "high", "register"}:
        return {}
    low, high = instrument_range(parse_instrument(players[0])) if players else _PLAIN_RANGE
    if settings.get("register") == "high":
        low = high - _TWELFTH
    if settings.get("register") == "low":
        high = low + _TWELFTH
    low, high = int(settings.get("low", low)), int(settings.get("high", high))
    if "low" not in settings:
        low = max(0, min(low, high - 12))
    if "high" not in settings:
        high = min(127, max(high, low + 12))
    return {"range": ":".join(pitch_name(pitch) for pitch in sorted((low, high)))}
