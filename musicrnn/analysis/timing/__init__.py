"""Where the beats and bar lines fall, and the rhythm as it would be written."""
