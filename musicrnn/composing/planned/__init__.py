"""Fill a piece with a model of the planned encoding: the plan, the chords, then each part."""
