"""Pairing each dance with its song and beats."""

import pytest

from scenes.dancer.learning.pairs import find_pairs
from viewer.errors import UserError


@pytest.fixture
def pairs_of(tmp_path):
    def find(files, given=(".",)):
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("x")
        pairs = find_pairs([tmp_path / name for name in given])
        rows = ((pair.dance, pair.song, pair.beats) for pair in pairs)
        names = [tuple(path.relative_to(tmp_path).as_posix() for path in row if path) for row in rows]
        return {(*row, pair.label) for row, pair in zip(names, pairs, strict=True)}

    return find


def test_partners_share_a_name_and_a_video_has_its_own_sound_unless_a_song_lies_beside_it(pairs_of):
    files = ["a.MP4", "b.mov", "b.wav", "Vol. 2.bvh", "vol. 2.MP3", "Vol. 2.beats", "d.json", "d.ogg", "notes.txt"]
    assert pairs_of([*files, "._a.MP4", "1 a overlay.mp4"]) == {
        ("a.MP4", "a.MP4", ""),
        ("b.mov", "b.wav", ""),
        ("Vol. 2.bvh", "vol. 2.MP3", "Vol. 2.beats", ""),
        ("d.json", "d.ogg", ""),
    }


def test_a_named_dance_finds_what_lies_beside_it(pairs_of):
    assert pairs_of(["a.bvh", "a.ogg", "a.beats"], ["a.bvh"]) == {("a.bvh", "a.ogg", "a.beats", "")}


def test_one_dance_and_one_song_are_partners_whatever_their_names(pairs_of):
    assert pairs_of(["take.bvh", "song.ogg"], ["song.ogg", "take.bvh"]) == {("take.bvh", "song.ogg", "")}


def test_openpose_s_frames_are_one_dance_whose_song_is_named_as_they_or_their_folder_are(pairs_of):
    frames = [f"{name}_{frame:012}_keypoints.json" for name in ("json/one", "two/video") for frame in range(3)]
    assert pairs_of([*frames, "songs/one.ogg", "two.ogg"]) == {
        ("json/one", "songs/one.ogg", ""),
        ("two/video", "two.ogg", ""),
    }


def test_folders_label_their_pairs_and_each_takes_the_nearest_song(pairs_of):
    files = [f"{style}/{name}" for style in ("salsa", "pop") for name in ("1.mp4", "takes/2.bvh", "songs/2.ogg")]
    assert pairs_of(files) == {
        *((f"{style}/1.mp4", f"{style}/1.mp4", style) for style in ("salsa", "pop")),
        *((f"{style}/takes/2.bvh", f"{style}/songs/2.ogg", style) for style in ("salsa", "pop")),
    }


def test_a_stray_song_or_take_in_a_folder_is_skipped_with_a_warning(pairs_of, warnings):
    assert len(pairs_of(["a.mp4", "b.ogg", "c.bvh"])) == 1
    assert ["c.bvh: this dance has no song" in warnings()[0], "b.ogg: this song has no" in warnings()[1]] == [True] * 2


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        (["song.ogg"], ["song.ogg"], r"song\.ogg: this song has no partner"),
        (["a.mp4", "b.mp4", "song.ogg"], ["a.mp4", "b.mp4", "song.ogg"], "this song has no partner"),
        (["take.bvh"], ["."], r"no song\. Put one beside it, named take\.mp3"),
        (["empty/notes.txt"], ["empty"], "empty: this folder holds no videos"),
        (["notes.txt"], ["notes.txt"], "this is no video"),
        (["a.beats"], ["a.beats"], "None of those files is a dance"),
        ([], ["gone.mp4"], "No such file"),
    ],
)
def test_what_cannot_be_paired_is_named(pairs_of, files, given, message):
    with pytest.raises(UserError, match=message):
        pairs_of(files, given)
