"""Played loudness and timing for music that lies on the grid."""
