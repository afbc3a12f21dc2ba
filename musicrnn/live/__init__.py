"""MIDI ports: playing to a synthesiser or sequencer, and listening to a keyboard."""
