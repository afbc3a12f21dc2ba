"""A melody as the harmoniser sees it: one row for each beat, with the tonic moved to C.

Dimensions: T beats, F one-hot inputs a beat.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.chroma import ACCENTS, Beats, bar_beats, chroma, note_table
from musicrnn.nn.hmm import Observed
from musicrnn.nn.parameters import Array
from musicrnn.nn.tagger import IGNORED
from musicrnn.piece import MODES, Chord, Meter, Piece

# The tags: triads, by their root's semitones above the tonic.
TRIADS = tuple(Chord(root, quality) for quality in ("", "m", "dim") for root in range(12))

_SLOTS = 4  # moments in a beat at which the melody is looked at
_SILENT = 12  # in place of a pitch class
_SHARES = (0.01, 0.3, 0.6)  # of a beat: a pitch class is absent, passing, present or held
_WIDTHS = (
    2,  # major or minor
    2 * 6 * len(ACCENTS),  # the meter and the place in it
    8,  # the bar's place in a phrase
    5,  # bars left
    *[2 * 13] * _SLOTS,  # the pitch class at each moment, and whether it was newly struck
    *[len(_SHARES) + 1] * 12,  # each pitch class's share of the beat
)
ROWS = sum(_WIDTHS)


@dataclass(frozen=True)
class MelodyFeatures:
    """The beats of a melody, and its notes as a `note_table` whose pitches count from the tonic."""

    beats: Beats
    notes: Array
    is_minor: bool
    first_beat: int  # where harmony begins: with the melody's bar, or after a short pickup
    frame: Array  # (T, 4): the inputs that do not depend on the notes

    @classmethod
    def of(cls, piece: Piece) -> MelodyFeatures:
        beats, notes = Beats.of(piece), note_table(piece.top_line())
        notes[1, :-1] = np.minimum(notes[1, :-1], notes[0, 1:])
        notes[2] -= piece.key.tonic
        is_minor = 3 in MODES[piece.key.mode]
        first_bar = int(beats.bars[beats.at(notes[0, 0])])
        start, meter = piece.measures[first_bar]
        if 2 * (notes[0, 0] - start) >= meter.bar_steps and notes[0, -1] >= start + meter.bar_steps:
            first_bar += 1
        meters = np.array([_meter_input(meter) for _, meter in piece.measures])
        frame = (
            np.full(len(beats), is_minor),
            meters[beats.bars] * len(ACCENTS) + beats.accents,
            (beats.bars - first_bar) % 8,
            np.minimum(beats.bars[-1] - beats.bars, 4),
        )
        first_beat = beats.at(piece.measures[first_bar][0])
        return cls(beats, notes, is_minor, first_beat, np.column_stack(frame))

    def inputs(self) -> Array:
        """Return the tagger's inputs (T, F), as indices of ROWS."""
        shares = np.digitize(chroma(self.notes, self.beats.edges_steps), _SHARES)
        inputs: Array = np.hstack([self.frame, self._moments(), shares])
        inputs += np.cumsum(_WIDTHS) - _WIDTHS
        return inputs

    def observed(self) -> Observed:
        """Return what the HMM sees: each pitch class's share (T, 12), and the accents (T,).

        The note on the beat counts again, as it is the likeliest to belong to the chord.
        """
        on_beat = np.eye(13)[self._moments()[:, 0] % 13, :12]
        return chroma(self.notes, self.beats.edges_steps) + on_beat / 2, self.beats.accents

    def _moments(self) -> Array:
        onsets, ends, pitches = self.notes
        edges = self.beats.edges_steps
        slot = np.diff(edges)[:, None] / _SLOTS
        moments = edges[:-1, None] + slot * np.arange(_SLOTS)  # (T, _SLOTS)
        note = np.searchsorted(onsets, moments, "right") - 1
        sounds = (note >= 0) & (moments < ends[note])
        return np.where(sounds, pitches[note] % 12 + 13 * (onsets[note] > moments - slot), _SILENT)


def _meter_input(meter: Meter) -> int:
    return 6 * meter.is_compound + min(len(bar_beats(meter)), 6) - 1


def triad_tags(chords: Chords, tonic: int, moments_steps: Array) -> Array:
    """Return the index in TRIADS of the chord at each moment, or IGNORED before the first."""
    tags = [IGNORED, *(_tag(chord, tonic) for _, chord in chords)]
    places = np.searchsorted([onset for onset, _ in chords], moments_steps, "right")
    return np.array(tags)[places]


def _tag(chord: Chord, tonic: int) -> int:
    _, third, fifth = ((pitch - chord.root) % 12 for pitch in chord.triad)
    return (chord.root - tonic) % 12 + 12 * ((third == 3) + (fifth == 6))
