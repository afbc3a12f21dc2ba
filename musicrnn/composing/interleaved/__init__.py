"""Fill a piece with a model of the interleaved encoding, whose parts take turns."""
