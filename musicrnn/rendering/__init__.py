"""Hearing and seeing a piece: audio, playback, notation, piano rolls and the page."""
