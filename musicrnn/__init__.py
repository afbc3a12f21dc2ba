"""Learn a style from a folder of MIDI files and compose new music in it."""
