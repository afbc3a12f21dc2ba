"""Recognising a piece, or a passage of one, again."""
