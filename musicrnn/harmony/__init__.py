"""Chords for a melody, and an accompaniment that plays them.

1. Label (`analysis/tonality/chords.py`): an HMM reads the chords off each training arrangement.
2. Tag (`features.py`): a bidirectional LSTM reads the melody a beat at a time, relative to the
   tonic, and scores 36 triads.
3. Decode (`decoding.py`): a second HMM, counted from the same labels, adds its transitions and
   emissions. Changes on weak beats and notes outside the key cost extra. Viterbi gives the best
   path, and sampling the alternatives.
4. Close: the last chord holds the last note. If that can be the tonic, a cadence leads to it.
5. Voice (`voicing.py`): Viterbi again, over each chord's inversions, for the least motion.
"""

# The options list these, and must not wait for the code behind them to be imported.
METHODS = ("lstm", "hmm")
PATTERNS = ("block", "arpeggio", "alberti", "waltz", "oom-pah")
