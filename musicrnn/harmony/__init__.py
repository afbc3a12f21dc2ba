"""Chords for a melody, and an accompaniment that plays them."""
