"""The key, and the chords that the parts play together."""
