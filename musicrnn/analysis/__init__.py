"""What is heard in a file: its grid, bar lines, key, parts, melody and chords."""
