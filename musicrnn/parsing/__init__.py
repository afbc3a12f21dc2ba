"""Keys, meters, pitches, chords and instruments, read as people type them."""
