"""From the settings to a fingered piece, and the `fingering` command."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.guitar.arrangement import align_to_beats
from scenes.guitar.scene import Guitar
from scenes.guitar.settings import GuitarSettings
from tests.support.guitar import make_note, make_piece
from tests.support.music import steady_beats, write_groove
from tests.support.scenes import built, guitar
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.music.beats import Beats


def column(outcome, name):
    header, *rows = (line.split("\t") for line in outcome.out.splitlines())
    return [float(row[header.index(name)]) for row in rows]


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
        return [note.finger for note in guitar(piece=name).performance.piece.notes]

    def travel(name):
        return np.abs(np.diff(guitar(piece=name).performance.fretting.poses[:, 0])).sum()

    assert 4 in fingers("c-major") and 4 not in fingers("c-major-three-fingers")
    assert fingers("chromatic")[:12] == [1, 2, 3, 4] * 3
    assert travel("chromatic-poor") > 1.3 * travel("chromatic")


def test_the_hand_follows_a_drifting_recording_and_its_corrected_beats(riff, tmp_path):
    times = np.cumsum(np.linspace(0.4, 0.7, 14))
    (beats := tmp_path / "song.beats").write_text("".join(f"{t}\t{(n + 3) % 4 + 1}\n" for n, t in enumerate(times)))
    settings = GuitarSettings(tab=riff, music=write_groove(tmp_path / "song.wav", steady_beats(120, 9)), beats=beats)
    scene = built(Setup(Guitar, settings))
    assert [note.time for note in scene.performance.piece.notes] == pytest.approx(times[1:9])
    later = built(Setup(Guitar, replace(settings, start_bar=2), beats=Beats(times + 0.1, scene.song.beats.positions)))
    assert [note.time for note in later.performance.piece.notes] == pytest.approx(times[5:13] + 0.1)
    with pytest.raises(UserError, match="no bar 9"):
        built(Setup(Guitar, replace(settings, start_bar=9)))


def test_a_pick_up_waits_for_a_bar_that_has_room_and_the_tempo_holds_past_the_recording():
    piece = make_piece([make_note(0.5 * beat, 1, 0) for beat in range(9)])
    piece = replace(piece, beats=Beats(piece.beats.times, (piece.beats.positions + 2) % 4 + 1))
    assert [note.time for note in align_to_beats(piece, Beats.from_tempo(6, 60, 4), 1).notes] == pytest.approx(
        range(3, 12)
    )
