from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from musicrnn.studio.wording import without_other_options, without_paths


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Too long. Raise --bars, or add --drop-primer.", "Too long. Raise --bars."),
        ("Too long. Add --force, or raise --bars.", "Too long. Raise --bars."),
        ("Stopped. Go on with --resume. It is saved.", "Stopped. It is saved."),
        ("Full. Choose another place with -o.", "Full."),
        ("Unusable. `musicrnn inspect` says why.", "Unusable."),
        ("--resume: other pieces. Give the same --valid.", "other pieces."),
        ("--bars and --top-p clash. Try -m folk.", "--bars and top p clash. Try -m folk."),
        ('--bars "--force": no number. Try C-4.', '--bars "--force": no number. Try C-4.'),
    ],
)
def test_only_advice_that_can_be_followed_is_left(text, left):
    assert without_other_options(text, {"bars", "model"}) == left


@given(st.lists(st.sampled_from([". ", "Try", " --force", ", or ", "; ", ": ", ".", " x"])))
def test_no_foreign_option_survives(pieces):
    assert "--force" not in without_other_options("".join(pieces), {"bars"})


def test_paths_inside_the_folder_are_named_for_what_they_are():
    folder = Path("my (old) outputs").absolute()
    paths = ["a.safetensors", "studio/takes/3/2.mid", "studio/training/1/00002.mid", "studio-1.x"]
    text = ", ".join(str(folder / path) for path in paths) + "."
    assert (
        without_paths(text, folder) == "a.safetensors, the take, the studio's folder, studio-1.x."
    )
