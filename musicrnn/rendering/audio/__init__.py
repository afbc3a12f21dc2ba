"""Sound: the synthesiser, its effects, audio files and playback."""
