"""The guitar scene: opening a tab, its picture, its clicks and keys, and its export."""

import json

import numpy as np
import pytest

from scenes import SCENES
from scenes.guitar.hand.postures import COLUMNS
from scenes.guitar.scene import Guitar
from scenes.guitar.staff import FIRST_LINE_Y, PLAYHEAD_X, RED, STAFF_TOP
from tests.support.guitar import RIFF
from tests.support.music import steady_beats, write_groove
from tests.support.scenes import guitar, points_of
from viewer.app.opening import setup_for_files
from viewer.app.setup import Setup
from viewer.scene.events import Click, Cue, KeyPress
from viewer.scene.frame import Label


def label_texts(scene, time):
    return [shape.text for shape in scene.frame(time).overlay if isinstance(shape, Label)]


def test_a_note_off_the_neck_is_marked_with_its_bar_and_the_piece_still_plays():
    scene = guitar(text=RIFF.replace("-6--", "-27-"))
    assert [flaw.bar for flaw in scene.performance.flaws] == [2]
    assert any(shape.ink == RED and shape.text.startswith("Bar 2") for shape in scene.frame(2.5).overlay[:4])


def test_a_piece_with_no_playable_note_opens_and_says_why(tmp_path):
    (path := tmp_path / "notes.tsv").write_text("time\tduration\tstring\tfret\ttechnique\n0\t1\t1\t30\tharmonic\n")
    scene = guitar(tab=path)
    assert "Bar 1: past the last fret: left out" in label_texts(scene, 0)
    assert np.isfinite(points_of(scene, np.array([0, 0.5])).positions).all()


def test_the_export_is_in_the_guitars_space_and_mirrors_for_a_left_hander(beatstage, riff, tmp_path):
    for name, flags in (("right", []), ("left", ["--left-handed"])):
        assert beatstage("export", "guitar", "--tab", riff, "--out", tmp_path / f"{name}.npz", *flags).status == 0
    right, left = (np.load(tmp_path / f"{name}.npz") for name in ("right", "left"))
    assert right["positions"].shape[1:] == (2, 21, 3) and right["strings"].shape == (6, 2, 3) and right["capo"] == 0
    tip = right["positions"][0, 0, list(right["names"]).index("indexTip")]
    assert 0.2 < tip[0] / right["strings"][0, 1, 0] < 0.251 and tip[2] < -0.015
    assert (left["positions"] == right["positions"] * (1, 1, -1)).all()


def test_a_text_file_opens_as_a_tab_or_as_beats_by_what_it_holds(beatstage, riff, tmp_path):
    (beats := tmp_path / "beats.txt").write_text("0.5\t1\n1.0\t2\n")
    song = write_groove(tmp_path / "song.wav", steady_beats(120, 6))
    setup = setup_for_files([song, beats, riff], [Setup.default(scene) for scene in SCENES])
    assert (setup.scene, setup.settings.tab, setup.settings.beats) == (Guitar, riff, beats)
    assert json.loads(beatstage("info", riff, "--json").out)["tuning"] == "E A D G B E"


def test_clicks_go_to_notes_and_keys_loop_bars(riff):
    scene, now = guitar(tab=riff), Cue(0.6, None)
    assert scene.cue_for(Click(None, (PLAYHEAD_X + 0.035, FIRST_LINE_Y)), now) == Cue(1.0, None)
    assert scene.cue_for(Click(None, (0.5, 0.3)), now) is None
    assert scene.cue_for(Click(None, (PLAYHEAD_X + 0.15, STAFF_TOP + 0.02)), now) == Cue(2, (2, 4))
    assert scene.cue_for(KeyPress("K"), now) == Cue(0.6, (0, 2))
    assert scene.cue_for(KeyPress("]"), Cue(3, (0, 2))) == Cue(3, (0, 4))
    assert scene.cue_for(KeyPress("["), Cue(3, (0, 4))) == Cue(3, (2, 4))


def test_the_picture_names_chords_and_marks_a_guessed_rhythm():
    assert any("rhythm guessed" in text for text in label_texts(guitar(text=RIFF), 0))
    assert "G" in label_texts(guitar(piece="chords", show_tab=False), 4)
    assert "G" not in label_texts(guitar(piece="chords", show_tab=False, chord_names=False), 4)


def test_the_users_own_postures_shape_the_free_fingers(tmp_path):
    def posed_hands(**settings):
        """The skinning rotations of the hand as given, and of the one with sympathy."""
        models = guitar(piece="c-major", posing=True, **settings).frame(0).models
        return models[1].transforms[..., :3], models[3].transforms[..., :3]

    (path := tmp_path / "mine.csv").write_text(",".join(COLUMNS) + "\n" + ",".join(["70"] * 12))
    (given, built_in), (_, mine) = posed_hands(), posed_hands(postures=path)
    assert not np.allclose(mine, built_in, atol=0.1) and not np.allclose(given, built_in, atol=0.1)
    _, all_free = posed_hands(postures=path, pose_weights=(0,) * 12)
    _, all_given = posed_hands(pose=(70,) * 12, pose_weights=(1,) * 12)
    assert all_free == pytest.approx(all_given)
