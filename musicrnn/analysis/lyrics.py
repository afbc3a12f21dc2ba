"""Give a tidied piece the syllables and grace notes of its file, for a score to show."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from musicrnn.analysis.tidy import Tidied
from musicrnn.formats.charsets import charset_of
from musicrnn.formats.graces import intervals_of
from musicrnn.formats.messages import LYRIC, TEXT, meta_data, meta_type
from musicrnn.piece import Note, Piece, Track

_KARAOKE = b"@KMIDI"  # opens a .kar file, whose words are text events


def with_lyrics_and_graces(tidied: Tidied) -> Piece:
    """Words in a track without notes are the melody's."""
    tracks, lyrics, graces = tidied.recording.tracks, list[tuple[int, int, str]](), []
    parts: dict[int, set[int]] = defaultdict(set)
    tops: dict[tuple[int, int], Note] = {}  # by track and tick
    for note, origins in zip(tidied.piece.notes, tidied.played, strict=True):
        for number, index in origins:
            parts[number].add(note.part)
            place = number, tracks[number].notes[index].start_tick
            tops[place] = max(note, tops.get(place, note), key=lambda n: n.pitch)
    is_karaoke = any(meta_data(e).startswith(_KARAOKE) for t in tracks for e in t.events)
    for number, track in enumerate(tracks):
        part = min(parts[number], default=0)
        syllables = _syllables(track, TEXT if is_karaoke and not track.notes else LYRIC)
        lyrics += ((round(tidied.step_at(tick)), part, text) for tick, text in syllables)
        for event in track.events:
            if (intervals := intervals_of(event)) and (top := tops.get((number, event.tick))):
                graces.append((top.onset_steps, top.part, tuple(top.pitch + i for i in intervals)))
    return replace(tidied.piece, lyrics=tuple(lyrics), graces=tuple(graces))


def _syllables(track: Track, kind: int) -> Iterator[tuple[int, str]]:
    """Yield each, with a hyphen if its word goes on. A file says that by hyphens or by spaces."""
    events = [e for e in track.events if meta_type(e) == kind and meta_data(e)[:1] != b"@"]
    charset = charset_of(b" ".join(map(meta_data, events)))
    texts = [re.sub(r"^[/\\]|\s", " ", meta_data(e).decode(charset, "replace")) for e in events]
    is_spaced = 4 * sum(text != text.strip() for text in texts) > len(texts)
    for event, text, following in zip(events, texts, [*texts[1:], " "], strict=False):
        goes_on = is_spaced and not (text.endswith((" ", "-")) or following.startswith(" "))
        if text.strip(" -_"):
            yield event.tick, text.strip() + "-" * goes_on
