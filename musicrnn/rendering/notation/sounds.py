"""What MusicXML and a staff call General MIDI's instruments and drums."""

from __future__ import annotations

import re

# By program. A name with no dot has the family of the one before it.
_SOUNDS = """
keyboard.piano.grand keyboard.piano keyboard.piano.electric keyboard.piano.honky-tonk
keyboard.piano.electric keyboard.piano.electric keyboard.harpsichord keyboard.clavichord.synth
keyboard.celesta pitched-percussion.glockenspiel music-box vibraphone marimba xylophone
tubular-bells hammer-dulcimer keyboard.organ.drawbar percussive rotary pipe reed
keyboard.accordion wind.reed.harmonica keyboard.bandoneon pluck.guitar.nylon-string steel-string
electric electric electric electric electric electric pluck.bass.acoustic electric electric
fretless electric electric synth synth strings.violin viola cello contrabass group group
pluck.harp drum.timpani strings.group group strings.group.synth synth voice.aa oo synth
synth.group.orchestra brass.trumpet trombone tuba trumpet french-horn group brass.group.synth synth
wind.reed.saxophone.soprano alto tenor baritone wind.reed.oboe english-horn bassoon clarinet
wind.flutes.flute.piccolo wind.flutes.flute recorder panpipes blown-bottle shakuhachi whistle
ocarina synth.tone.square sawtooth wind.flutes.calliope synth.chiff charang voice.synth
synth.group.fifths synth.group synth.pad synth.pad.warm polysynth choir bowed metallic halo sweep
synth.effects.rain soundtrack crystal atmosphere brightness goblins echoes sci-fi pluck.sitar banjo
shamisen koto pitched-percussion.kalimba wind.pipes.bagpipes strings.fiddle wind.reed.shenai
metal.bells.tinklebell agogo metal.steel-drums wood.wood-block drum.taiko tom-tom
drum.tom-tom.synth metal.cymbal.reverse effect.guitar-fret breath seashore effect.bird.tweet
effect.telephone-ring helicopter applause gunshot
"""
_STAND_INS = {
    "Ukulele": "pluck.ukulele", "Mandolin": "pluck.mandolin",
    "Tin Whistle": "wind.flutes.whistle.tin",
}  # fmt: skip
_DRUMS = """
Acoustic Bass Drum, Bass Drum, Side Stick, Acoustic Snare, Hand Clap, Electric Snare, Low Floor Tom,
Closed Hi-Hat, High Floor Tom, Pedal Hi-Hat, Low Tom, Open Hi-Hat, Low-Mid Tom, Hi-Mid Tom,
Crash Cymbal, High Tom, Ride Cymbal, Chinese Cymbal, Ride Bell, Tambourine, Splash Cymbal, Cowbell,
Crash Cymbal 2, Vibraslap, Ride Cymbal 2, High Bongo, Low Bongo, Muted High Conga, Open High Conga,
Low Conga, High Timbale, Low Timbale, High Agogo, Low Agogo, Cabasa, Maracas, Short Whistle,
Long Whistle, Short Guiro, Long Guiro, Claves, High Wood Block, Low Wood Block, Muted Cuica,
Open Cuica, Muted Triangle, Open Triangle
"""
DRUM_NAMES = dict(enumerate(map(str.strip, _DRUMS.split(",")), 35))
KIT_SOUND = "drum.group.set"
_SHORT = {
    "Acoustic Grand ": "", "Acoustic": "Ac.", "Electric": "El.", "String Ensemble": "Strings",
    "Guitar": "Gtr.", "Distortion": "Dist.", "Overdriven": "Od.", "Orchestral ": "",
    "Pizzicato": "Pizz.", "Tremolo": "Trem.", "Synth": "Syn.", "Glockenspiel": "Glock.",
}  # fmt: skip


def instrument_sound(program: int, name: str) -> str:
    sound = ""
    for word in _SOUNDS.split()[: program + 1]:
        sound = word if "." in word else f"{sound.rpartition('.')[0]}.{word}"
    return _STAND_INS.get(name, sound)


def short_name(name: str) -> str:
    """Return a name for the later lines of a score, with no word left out that tells the player."""
    short = re.sub(r" \(.*\)$", "", name)
    for long, abbreviated in _SHORT.items():
        short = short.replace(long, abbreviated)
    return short
