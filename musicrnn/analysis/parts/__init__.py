"""Who plays what: tracks become parts, their notes are repaired, and the melody is found."""
