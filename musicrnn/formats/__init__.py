"""Files in and out: MIDI through mido, scores through music21, and finding them in folders."""
