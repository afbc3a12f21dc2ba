"""Scores: staves, spelling, MusicXML and engraving."""
