import os

import pytest

from musicrnn.errors import MusicError, UnreadableError
from musicrnn.formats.finding import find_files
from musicrnn.formats.reading import read_recordings


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return [root / name for name in names]


def test_music_is_found_at_any_depth_and_hidden_files_are_not(tmp_path):
    wanted = make(tmp_path, "B.MID", "a [1] 曲.abc", "deep/er/c.Kar", "folder.mid/d.mxl")
    make(tmp_path, "._B.MID", ".git/e.mid", "__MACOSX/f.mid", "notes.txt")
    assert find_files([tmp_path]) == wanted


def test_file_named_twice_is_found_once(tmp_path):
    paths = make(tmp_path, "a.mid")
    assert find_files([tmp_path, *paths, tmp_path]) == paths


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_links_are_followed_but_not_round_a_loop(tmp_path):
    make(tmp_path, "in/a.mid", "out/b.mid")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/more").symlink_to(tmp_path / "out")
    (tmp_path / "in/self.mid").symlink_to("self.mid")
    found = find_files([tmp_path / "in"])
    assert [path.name for path in found] == ["a.mid", "self.mid", "b.mid"]
    with pytest.raises(UnreadableError, match="cannot be opened"):
        read_recordings(found[1])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no named pipes among its files")
def test_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.mid")
    with pytest.raises(UnreadableError, match="not an ordinary file"):
        read_recordings(tmp_path / "a.mid")


@pytest.mark.parametrize(("name", "cause"), [("gone", "no such"), (".", "no music files")])
def test_missing_or_empty_folder_is_named(tmp_path, name, cause):
    with pytest.raises(MusicError, match=cause):
        find_files([tmp_path / name])
