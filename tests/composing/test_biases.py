from dataclasses import fields

import musicrnn
from musicrnn.composing.biases import Biases
from musicrnn.composing.compose import compose_piece
from musicrnn.composing.controls import Controls
from musicrnn.parsing.forms import parse_form


def test_the_guarantees_need_no_bias():
    biases = Biases()
    for field in fields(Biases):
        assert biases != (biases := biases.without(field.name))
    for style in "folk", "hymn", "band":
        controls = Controls(bars=4, range=(60, 72), form=parse_form("AA"), biases=biases)
        piece = compose_piece(musicrnn.load_model(style), controls, 0)
        assert piece.bars == 4 and all(60 <= note.pitch <= 72 for note in piece.top_line())
