"""The planned encoding: the chords first, and then one part at a time, given a plan."""
