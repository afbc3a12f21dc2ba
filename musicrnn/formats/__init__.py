"""Files in and out: MIDI, MusicXML, ABC and kern, and finding them in folders."""
