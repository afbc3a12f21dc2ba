"""General MIDI's instruments: their names, everyday names for them, and comfortable ranges."""

from __future__ import annotations

from musicrnn.errors import OptionError, quoted
from musicrnn.parsing.choices import squeeze, suggestion

_GENERAL_MIDI = """
Acoustic Grand Piano, Bright Acoustic Piano, Electric Grand Piano, Honky-tonk Piano,
Electric Piano 1, Electric Piano 2, Harpsichord, Clavinet, Celesta, Glockenspiel, Music Box,
Vibraphone, Marimba, Xylophone, Tubular Bells, Dulcimer, Drawbar Organ, Percussive Organ,
Rock Organ, Church Organ, Reed Organ, Accordion, Harmonica, Tango Accordion,
Acoustic Guitar (nylon), Acoustic Guitar (steel), Electric Guitar (jazz), Electric Guitar (clean),
Electric Guitar (muted), Overdriven Guitar, Distortion Guitar, Guitar Harmonics, Acoustic Bass,
Electric Bass (finger), Electric Bass (pick), Fretless Bass, Slap Bass 1, Slap Bass 2,
Synth Bass 1, Synth Bass 2, Violin, Viola, Cello, Contrabass, Tremolo Strings, Pizzicato Strings,
Orchestral Harp, Timpani, String Ensemble 1, String Ensemble 2, Synth Strings 1, Synth Strings 2,
Choir Aahs, Voice Oohs, Synth Voice, Orchestra Hit, Trumpet, Trombone, Tuba, Muted Trumpet,
French Horn, Brass Section, Synth Brass 1, Synth Brass 2, Soprano Sax, Alto Sax, Tenor Sax,
Baritone Sax, Oboe, English Horn, Bassoon, Clarinet, Piccolo, Flute, Recorder, Pan Flute,
Blown Bottle, Shakuhachi, Whistle, Ocarina, Lead 1 (square), Lead 2 (sawtooth), Lead 3 (calliope),
Lead 4 (chiff), Lead 5 (charang), Lead 6 (voice), Lead 7 (fifths), Lead 8 (bass + lead),
Pad 1 (new age), Pad 2 (warm), Pad 3 (polysynth), Pad 4 (choir), Pad 5 (bowed), Pad 6 (metallic),
Pad 7 (halo), Pad 8 (sweep), FX 1 (rain), FX 2 (soundtrack), FX 3 (crystal), FX 4 (atmosphere),
FX 5 (brightness), FX 6 (goblins), FX 7 (echoes), FX 8 (sci-fi), Sitar, Banjo, Shamisen, Koto,
Kalimba, Bagpipe, Fiddle, Shanai, Tinkle Bell, Agogo, Steel Drums, Woodblock, Taiko Drum,
Melodic Tom, Synth Drum, Reverse Cymbal, Guitar Fret Noise, Breath Noise, Seashore, Bird Tweet,
Telephone Ring, Helicopter, Applause, Gunshot
"""
INSTRUMENTS = tuple(name.strip() for name in _GENERAL_MIDI.split(","))
PIANOS, GUITARS, NOISES = range(8), range(24, 32), range(120, 128)
KEYBOARDS = (*range(9), *range(16, 22), 23, 46)  # and the harp, which also has two hands
BASSES = (*range(32, 40), 43)  # first the acoustic one, and then the electric

EVERYDAY_NAMES = {
    "piano": 0, "grand piano": 0, "keyboard": 0, "electric piano": 4, "rhodes": 4, "clavi": 7,
    "vibes": 11, "bells": 14, "hammond": 16, "organ": 19, "pipe organ": 19, "concertina": 21,
    "guitar": 24, "acoustic guitar": 24, "nylon guitar": 24, "classical guitar": 24, "lute": 24,
    "ukulele": 24, "steel guitar": 25, "mandolin": 25, "jazz guitar": 26, "electric guitar": 27,
    "bass": 32, "electric bass": 33, "bass guitar": 33, "synth bass": 38, "violoncello": 42,
    "double bass": 43, "pizzicato": 45, "harp": 46, "strings": 48, "string ensemble": 48,
    "choir": 52, "voice": 53, "horn": 60, "brass": 61, "sax": 65, "saxophone": 65,
    "soprano saxophone": 64, "alto saxophone": 65, "tenor saxophone": 66, "baritone saxophone": 67,
    "cor anglais": 69, "pan pipes": 75, "tin whistle": 78, "synth": 80, "chiptune": 80,
    "square": 80, "sawtooth": 81, "pad": 89, "bagpipes": 109,
}  # fmt: skip
_PROGRAMS = {name: program for program, name in enumerate(INSTRUMENTS)} | EVERYDAY_NAMES

# The sounding pitches that an ordinary player reaches, each with the programs that it covers.
_RANGES = (
    (21, 108, range(8)), (60, 108, (8, 10)), (79, 108, (9,)), (53, 89, (11,)), (45, 96, (12,)),
    (65, 108, (13,)), (60, 79, (14,)), (53, 93, (21, 23)), (60, 96, (22, 73, 74, 75)),
    (40, 83, range(24, 32)), (28, 60, BASSES), (55, 96, (40, 110)), (48, 84, (41,)),
    (36, 76, (42,)), (36, 57, (47,)), (40, 81, (52, 53, 54)), (54, 82, (56, 59)), (40, 72, (57,)),
    (28, 58, (58,)), (41, 77, (60,)), (56, 87, (64,)), (49, 80, (65,)), (44, 75, (66,)),
    (36, 68, (67,)), (58, 91, (68,)), (52, 81, (69,)), (34, 72, (70,)), (50, 89, (71,)),
    (74, 105, (72,)), (62, 91, (77, 78, 79)), (48, 84, (105,)), (60, 84, (109,)),
)  # fmt: skip


class StandIn(int):
    """The program that plays an instrument which General MIDI lacks, with that one's range."""

    name: str
    limits: tuple[int, int]


_STAND_INS = {"ukulele": (60, 81), "mandolin": (55, 88), "tin whistle": (74, 98)}


def instrument_name(program: int) -> str:
    return program.name if isinstance(program, StandIn) else INSTRUMENTS[program]


def parse_instrument(text: str) -> int:
    """Return the program (from 0) of a General MIDI name, an everyday one, or a number from 1."""
    programs = {squeeze(name): program for name, program in _PROGRAMS.items()}
    for name in (name for name in _STAND_INS if squeeze(name) == squeeze(text)):
        stand_in = StandIn(EVERYDAY_NAMES[name])
        stand_in.name, stand_in.limits = name.title(), _STAND_INS[name]
        return stand_in
    if squeeze(text) in programs:
        return programs[squeeze(text)]
    if text.strip() in map(str, range(1, 129)):
        return int(text.strip()) - 1
    raise OptionError(
        f"not a General MIDI instrument.{suggestion(text, _PROGRAMS)}"
        " Try piano, flute, violin or acoustic guitar.",
        instrument=quoted(text),
    )


def instrument_range(program: int) -> tuple[int, int]:
    if isinstance(program, StandIn):
        return program.limits
    return next(((low, high) for low, high, programs in _RANGES if program in programs), (28, 100))
