"""Map the network's pitches to each part's.

The network composes in the key and register of one of its training pieces, the template. The
result is moved to the key that was asked for and, if the network does not know the mode, its
scale degrees are bent to fit. So every key and mode sounds as sure as the commonest.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from musicrnn.analysis.style.profile import PartProfile, Profile
from musicrnn.composing.constraints import playable
from musicrnn.composing.controls import Controls
from musicrnn.composing.songs import bend
from musicrnn.composing.templates import middle_pitch, wanted_degrees
from musicrnn.encoding.interleaved.grammar import Sound
from musicrnn.encoding.interleaved.vocabulary import DRUMS, MELODY, roles_of
from musicrnn.encoding.keys import shift_to_c
from musicrnn.model import Model
from musicrnn.parsing.instruments import instrument_range
from musicrnn.piece import MODES, Note, Part, Piece

_MOST_REST_BARS = 2
_MOST_POLYPHONY = 8


@dataclass(frozen=True)
class Player:
    """One part, and the limits within which it is composed."""

    role: int
    pitches: tuple[int, ...]  # the MIDI pitch of each pitch token
    playable: tuple[bool, ...]  # whether each is in the range and the scale
    polyphony: int = 1
    rest_bars: int = 0  # whole bars that it may be silent at a time

    def sound(self, note: Note) -> Sound:
        token = self.pitches.index(note.pitch)
        return Sound(note.onset_steps, note.length_steps, token, self.role, note.velocity)


def cast_players(
    model: Model,
    template: Profile,
    controls: Controls,
    piece: Piece,
) -> tuple[Player, ...]:
    key, parts, own = piece.key, piece.parts, Profile.of(piece).voices if piece.notes else ()
    given_voices = dict(zip(roles_of([voice.part for voice in own]), own, strict=True))
    bent = bend(MODES[template.key.mode], wanted_degrees(controls, key.mode))
    move = (key.tonic - template.key.tonic + 6) % 12 - 6
    players, drop = [], 0
    for part, role in zip(parts, roles_of(parts), strict=True):
        voice, mine = _usual_voice(model, template, role), given_voices.get(role)
        rest_bars = min(voice.longest_rest_bars, _MOST_REST_BARS if len(parts) > 1 else 1)
        if role == DRUMS:
            kit = tuple(voice.low <= pitch <= voice.high for pitch in range(128))
            players.append(Player(role, tuple(range(128)), kit, voice.polyphony, rest_bars))
            continue
        octaves, low, high = _register(voice, move, part, controls, role, mine)
        if role == MELODY:
            drop = min(octaves, 0) if controls.range else 0
        elif not mine and low + 12 * drop >= instrument_range(part.program)[0]:
            octaves, low, high = octaves + drop, low + 12 * drop, high + 12 * drop  # stay under it
        offset = move + 12 * octaves - shift_to_c(template.key)
        pitches = [token - token % 12 + bent[token % 12] + offset for token in range(128)]
        marks = playable(controls, key, low, high)
        fits = tuple(0 <= pitch < 128 and marks[pitch] for pitch in pitches)
        wrapped = tuple(pitch % 128 for pitch in pitches)
        players.append(Player(role, wrapped, fits, voice.polyphony, rest_bars))
    return tuple(players)


def _usual_voice(model: Model, template: Profile, role: int) -> PartProfile:
    """Return how the corpus plays a role, from the pieces with the template's parts if it can."""

    def voices(profiles: Sequence[Profile]) -> list[PartProfile]:
        return [
            profile.voices[roles.index(role)]
            for profile in profiles
            if role in (roles := roles_of([voice.part for voice in profile.voices]))
        ]

    alike = [
        profile for profile in model.corpus.profiles if len(profile.voices) == len(template.voices)
    ]
    found = voices(alike) or voices(model.corpus.profiles) or [PartProfile(Part(), 28, 96, 4, 1)]
    edge = len(found) // 50  # leaves out the odd piece
    polyphony = sorted(voice.polyphony for voice in found)[len(found) // 2]
    return replace(
        found[0],
        low=sorted(voice.low for voice in found)[edge],
        high=sorted(voice.high for voice in found)[-1 - edge],
        polyphony=min(polyphony, _MOST_POLYPHONY),
        longest_rest_bars=sorted(voice.longest_rest_bars for voice in found)[len(found) * 3 // 4],
    )


def _register(
    voice: PartProfile,
    move: int,
    part: Part,
    controls: Controls,
    role: int,
    given: PartProfile | None,
) -> tuple[int, int, int]:
    """Return by how many octaves a part is moved, and then its lowest and highest pitch."""
    low, high = instrument_range(part.program)
    if controls.range and role == MELODY:
        low, high = controls.range
        return round(((low + high) / 2 - middle_pitch(voice) - move) / 12), low, high
    if given and not controls.instrument:
        low, high = min(low, given.low), max(high, given.high)
    if given and low <= middle_pitch(given) <= high:
        octaves = int((middle_pitch(given) - middle_pitch(voice) - move) / 12 * 1.3)
    else:

        def reach(octaves: int) -> int:
            return min(high, voice.high + 12 * octaves) - max(low, voice.low + 12 * octaves)

        octaves = max(range(-4, 5), key=lambda octaves: reach(octaves) - 5 * abs(octaves))
    usual = voice.low + 12 * octaves, voice.high + 12 * octaves
    if given:
        usual = min(usual[0], given.low), max(usual[1], given.high)
    if min(high, usual[1]) - max(low, usual[0]) < 12:
        return octaves, low, high
    return octaves, max(low, usual[0]), min(high, usual[1])
