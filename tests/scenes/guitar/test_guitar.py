"""The guitar scene and its command."""

import json
from dataclasses import replace

import numpy as np
import pytest

from scenes import SCENES
from scenes.guitar.hand.posture_tables import COLUMNS
from scenes.guitar.scene import Guitar
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.staff import FIRST_ROW, PLAYHEAD, RED, TOP
from scenes.guitar.tempo import on_beats
from tests.support.guitar import note, piece_of
from tests.support.music import steady, write_groove
from tests.support.scenes import built, guitar
from viewer.app.opening import setup_for
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.errors import UserError
from viewer.music.beats import Beats
from viewer.music.sound import RATE
from viewer.scene.frame import Label
from viewer.scene.protocol import Click, Cue, KeyPress

RIFF = """Tempo: 120
e|-5--7--8--5--|-------------|
B|-------------|-5--6--8--5--|
G|-------------|-------------|
D|-------------|-------------|
A|-------------|-------------|
E|-------------|-------------|
"""


@pytest.fixture
def riff(tmp_path):
    (path := tmp_path / "riff.txt").write_text(RIFF)
    return path


def column(outcome, name):
    header, *rows = (line.split("\t") for line in outcome.out.splitlines())
    return [float(row[header.index(name)]) for row in rows]


def words(scene, time):
    return [shape.text for shape in scene.frame(time).overlay if isinstance(shape, Label)]


def test_the_fingering_is_printed_and_reads_back_as_a_tab(beatstage, riff, tmp_path):
    printed = beatstage("fingering", riff)
    assert printed.out.startswith("time\tduration\tstring\tfret\tfinger\ttechnique\n") and not printed.err
    assert column(printed, "finger") == [1, 3, 4, 1, 1, 2, 4, 1]
    (path := tmp_path / "notes.tsv").write_text(printed.out)
    assert beatstage("fingering", path).out == printed.out


def test_a_note_that_is_left_out_is_printed_as_such_and_the_table_still_reads_back(beatstage, tmp_path):
    rows = "".join(f"0\t1\t{string}\t{3 * string}\n" for string in range(1, 7))
    (path := tmp_path / "notes.tsv").write_text("time\tduration\tstring\tfret\n" + rows)
    printed = beatstage("fingering", path, "--without", "middle", "ring", "little")
    assert "unplayable" in printed.out and "Bar 1" in printed.err
    path.write_text(printed.out)
    assert column(beatstage("fingering", path), "fret") and len(column(printed, "fret")) == 6


def test_flags_change_the_tempo_the_key_and_the_fingers(beatstage, riff):
    printed = beatstage("fingering", riff, "--bpm", 60, "--transpose", 2, "--without", "little", "--pins", "1:1:1:7=2")
    assert column(printed, "time") == list(range(8)) and column(printed, "fret")[:3] == [7, 9, 10]
    assert column(printed, "finger")[0] == 2 and 4 not in column(printed, "finger")


def test_a_note_off_the_neck_is_marked_with_its_bar_and_the_piece_still_plays(beatstage):
    scene = guitar(text=RIFF.replace("-6--", "-27-"))
    assert [flaw.bar for flaw in scene.performance.flaws] == [2]
    assert any(shape.ink == RED and shape.text.startswith("Bar 2") for shape in scene.frame(2.5).overlay[:4])


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--pins", "first"], "is no pin"),
        (["--without", "index", "middle", "ring", "little"], "All four"),
        (["--finger-costs", "1", "2"], "Give 4"),
        (["missing.txt"], "missing.txt"),
    ],
)
def test_mistakes_get_one_line(beatstage, flags, message):
    outcome = beatstage("fingering", *flags)
    assert outcome.status == 1 and message in outcome.err and outcome.err.count("\n") == 1


def test_the_exercises_show_what_their_settings_do():
    def fingers(name):
        return [it.finger for it in guitar(piece=name).performance.piece.notes]

    def travel(name):
        return np.abs(np.diff(guitar(piece=name).performance.fretting.poses[:, 0])).sum()

    assert 4 in fingers("c-major") and 4 not in fingers("c-major-three-fingers")
    assert fingers("chromatic")[:12] == [1, 2, 3, 4] * 3
    assert travel("chromatic-poor") > 1.3 * travel("chromatic")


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
    song = write_groove(tmp_path / "song.wav", steady(120, 6))
    setup = setup_for([song, beats, riff], [Setup.default(scene) for scene in SCENES])
    assert (setup.scene, setup.settings.tab, setup.settings.beats) == (Guitar, riff, beats)
    assert json.loads(beatstage("info", riff, "--json").out)["tuning"] == "E A D G B E"


def test_the_hand_follows_a_drifting_recording_and_its_corrected_beats(riff, tmp_path):
    times = np.cumsum(np.linspace(0.4, 0.7, 14))
    (beats := tmp_path / "song.beats").write_text("".join(f"{t}\t{(n + 3) % 4 + 1}\n" for n, t in enumerate(times)))
    settings = GuitarSettings(tab=riff, music=write_groove(tmp_path / "song.wav", steady(120, 9)), beats=beats)
    scene = built(Setup(Guitar, settings))
    assert [it.time for it in scene.performance.piece.notes] == pytest.approx(times[1:9])
    later = built(Setup(Guitar, replace(settings, start_bar=2), beats=Beats(times + 0.1, scene.song.beats.positions)))
    assert [it.time for it in later.performance.piece.notes] == pytest.approx(times[5:13] + 0.1)
    with pytest.raises(UserError, match="no bar 9"):
        built(Setup(Guitar, replace(settings, start_bar=9)))


def test_a_pick_up_waits_for_a_bar_that_has_room_and_the_tempo_holds_past_the_recording():
    piece = piece_of([note(0.5 * beat, 1, 0) for beat in range(9)])
    piece = replace(piece, beats=Beats(piece.beats.times, (piece.beats.positions + 2) % 4 + 1))
    assert [it.time for it in on_beats(piece, Beats.steady(6, 60, 4), 1).notes] == pytest.approx(range(3, 12))


@pytest.mark.parametrize("has_recording", [False, True])
def test_the_metronome_adds_a_click_to_each_beat_and_nothing_else(has_recording, riff, tmp_path):
    music = write_groove(tmp_path / "song.wav", steady(120, 9)) if has_recording else None
    plain, clicking = (guitar(tab=riff, music=music, metronome=it).song for it in (False, True))
    changed = np.flatnonzero((clicking.sound.samples() != plain.sound.samples()).any(axis=1)) / RATE
    starts = changed[np.diff(changed, prepend=-1) > 0.1]
    assert starts == pytest.approx(plain.beats.times[plain.beats.times < plain.duration], abs=1e-3)


def test_clicks_go_to_notes_and_keys_loop_bars(riff):
    scene, now = guitar(tab=riff), Cue(0.6, None)
    assert scene.cue_for(Click(None, (PLAYHEAD + 0.035, FIRST_ROW)), now) == Cue(1.0, None)
    assert scene.cue_for(Click(None, (0.5, 0.3)), now) is None
    assert scene.cue_for(Click(None, (PLAYHEAD + 0.15, TOP + 0.02)), now) == Cue(2, (2, 4))
    assert scene.cue_for(KeyPress("K"), now) == Cue(0.6, (0, 2))
    assert scene.cue_for(KeyPress("]"), Cue(3, (0, 2))) == Cue(3, (0, 4))
    assert scene.cue_for(KeyPress("["), Cue(3, (0, 4))) == Cue(3, (2, 4))


def test_a_pin_and_a_pasted_tab_survive_in_a_setup_and_a_new_file_clears_them(riff, tmp_path):
    pinned = guitar(text=RIFF).on_event(KeyPress("2"), 0.6)
    write_setup(path := tmp_path / "setup.toml", Setup(Guitar, pinned))
    scene = built(read_setup(path, SCENES))
    assert scene.settings == pinned and scene.performance.piece.notes[1].finger == 2
    assert scene.on_event(KeyPress("0"), 0.6).pins == ()
    assert pinned.with_file("tab", riff) == GuitarSettings(tab=riff)


def test_the_picture_names_chords_and_marks_a_guessed_rhythm():
    assert any("rhythm guessed" in it for it in words(guitar(text=RIFF), 0))
    assert "G" in words(guitar(piece="chords", show_tab=False), 4)
    assert "G" not in words(guitar(piece="chords", show_tab=False, chord_names=False), 4)


def test_the_users_own_postures_shape_the_free_fingers(tmp_path):
    (path := tmp_path / "mine.csv").write_text(",".join(COLUMNS) + "\n" + ",".join(["70"] * 12))
    given, built_in, mine = (
        guitar(piece="c-major", posing=True, postures=it).frame(0).models[hand].transforms[..., :3]
        for it, hand in ((None, 1), (None, 3), (path, 3))
    )
    assert not np.allclose(mine, built_in, atol=0.1) and not np.allclose(given, built_in, atol=0.1)
