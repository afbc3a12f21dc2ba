"""Traditional tunes as pitch and length in steps, for the tests of analysis."""

from musicrnn.piece import Note

# "Amazing Grace": G major, 3/4, after a pickup of a quarter.
GRACE = """62:24 67:48 71:12 67:12 71:48 69:24 67:48 64:24 62:48 62:24 67:48 71:12 67:12 71:48 69:24
74:120 71:24 74:36 71:12 74:12 71:12 67:48 62:24 64:36 67:12 67:12 64:12 62:48 62:24 67:48 71:12
67:12 71:48 69:24 67:120"""
# "Greensleeves": A minor, 6/8, after a pickup of an eighth.
GREENSLEEVES = """69:12 72:24 74:12 76:18 77:6 76:12 74:24 71:12 67:18 69:6 71:12 72:24 69:12 69:18
68:6 69:12 71:24 68:12 64:24 69:12 72:24 74:12 76:18 77:6 76:12 74:24 71:12 67:18 69:6 71:12 72:18
71:6 69:12 68:18 66:6 68:12 69:60"""
# "The Irish Washerwoman": G major, 6/8, after a pickup of two sixteenths.
WASHERWOMAN = """74:6 72:6 71:12 67:12 67:12 62:12 67:12 67:12 71:12 67:12 71:12 74:12 72:12 71:12
72:12 69:12 69:12 62:12 69:12 69:12 72:12 69:12 72:12 76:12 74:12 72:12 71:12 67:12 67:12 62:12
67:12 67:12 71:12 67:12 71:12 74:12 72:12 71:12 72:12 71:12 72:12 69:12 74:12 72:12 71:12 67:12
67:12 67:24"""
# "Drunken Sailor": D dorian, 4/4, with no pickup.
SAILOR = """69:24 69:12 69:12 69:24 69:12 69:12 69:24 62:24 65:24 69:24 67:24 67:12 67:12 67:24
67:12 67:12 67:24 60:24 64:24 67:24 69:24 69:12 69:12 69:24 69:12 69:12 69:24 71:24 72:24 74:24
72:24 69:24 67:24 64:24 62:48 62:48"""
# "Old Joe Clark": A mixolydian, 4/4, with no pickup.
JOE_CLARK = """76:24 78:24 79:24 78:24 76:24 74:24 73:48 76:24 78:24 79:24 78:24 76:96 76:24 78:24
79:24 78:24 76:24 74:24 73:48 69:24 73:24 71:24 67:24 69:96"""


def tune(text, start_steps=0, semitones=0, part=0):
    notes = []
    for word in text.split():
        pitch, length = map(int, word.split(":"))
        notes.append(Note(start_steps, length, pitch + semitones, part))
        start_steps += length
    return notes


def chords(basses, third, bar_steps, start_steps=0, part=1):
    """One held triad a bar."""
    return [
        Note(start_steps + bar * bar_steps, bar_steps, bass + above, part)
        for bar, bass in enumerate(basses)
        for above in (0, third, 7)
    ]
