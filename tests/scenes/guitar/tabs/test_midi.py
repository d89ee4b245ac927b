import struct

import mido
import pytest

from scenes.guitar.tabs.reading import read_tab
from tests.support import tabs
from tests.support.tabs import durations, midi_note, pitches, times
from viewer.errors import UserError


def control_changes(*events):
    return [(offset, mido.Message("control_change", control=control, value=value)) for offset, control, value in events]


def test_midi_channels_are_tracks_and_drums_are_left_out(tmp_path):
    guitar = [(0, mido.Message("program_change", channel=channel, program=25)) for channel in (1, 2)]
    events = midi_note(0, 1, 30) + midi_note(0, 1, 36, 9) + midi_note(0, 1, 52, 1) + midi_note(1, 2, 100, 2)
    path = tabs.write_midi(tmp_path / "band.mid", guitar + events, kind=0)
    piece = read_tab(path)
    assert (pitches(piece), piece.track, len(piece.tracks)) == ([52, 100], 2, 3)
    assert durations(piece) == [0.5, 1]
    assert pitches(read_tab(path, 1)) == [30]
    with pytest.raises(UserError, match="is for drums"):
        read_tab(path, 3)


def test_the_pitch_wheel_bends_a_note(tmp_path):
    wheel = [(offset, mido.Message("pitchwheel", pitch=pitch)) for offset, pitch in ((0.4, 8191), (1, 0), (2, -8000))]
    notes = midi_note(0, 1, 60) + midi_note(1, 1, 62) + midi_note(2, 1, 64)
    bent, plain, lowered = read_tab(tabs.write_midi(tmp_path / "bend.mid", wheel + notes)).notes
    assert (bent.bend[0], bent.bend[-1], plain.bend, lowered.bend) == ((0, 0), (1, 2), (), ())


@pytest.mark.parametrize(
    ("settings", "semitones"),
    [
        ([(101, 0), (100, 0), (6, 4)], 2),
        ([(101, 0), (100, 0), (6, 4), (99, 1), (98, 8), (6, 64)], 2),
        ([(99, 1), (98, 8), (6, 64), (101, 0), (100, 0), (6, 3), (38, 50)], 1.75),
        ([(101, 0), (100, 0), (6, 4), (121, 0), (6, 12)], 2),
    ],
)
def test_only_its_registered_parameter_sets_the_range_of_the_wheel(tmp_path, settings, semitones):
    events = [*control_changes(*((0, *setting) for setting in settings)), (0, mido.Message("pitchwheel", pitch=4096))]
    assert read_tab(tabs.write_midi(tmp_path / "a.mid", events + midi_note(0, 1, 60))).notes[0].bend[0] == (
        0,
        semitones,
    )


@pytest.mark.parametrize(
    ("events", "quarters"),
    [
        ([(0, 64, 127), (5, 64, 0)], [2, 4, 4]),
        ([(0, 64, 127), (1.5, 121, 0)], [1.5, 1, 4]),
        ([(2.5, 123, 0)], [1, 1, 0.5]),
        ([(2, 64, 127), (2.5, 123, 0), (3, 64, 0)], [1, 1, 1]),
        ([(2, 64, 127), (2.5, 120, 0)], [1, 1, 0.5]),
        ([(0.5, 66, 127), (5, 66, 0)], [2, 1, 4]),
    ],
)
def test_pedals_hold_notes_and_resets_end_them(tmp_path, events, quarters):
    notes = midi_note(0, 1, 60) + midi_note(1, 1, 64) + midi_note(2, 4, 60)
    piece = read_tab(tabs.write_midi(tmp_path / "a.mid", notes + control_changes(*events)))
    assert durations(piece) == [length / 2 for length in quarters]


def test_a_reset_centres_the_wheel(tmp_path):
    events = [(0, mido.Message("pitchwheel", pitch=8191)), *control_changes((1, 121, 0))]
    notes = read_tab(tabs.write_midi(tmp_path / "a.mid", events + midi_note(0, 1, 60) + midi_note(1, 1, 62))).notes
    assert [bool(note.bend) for note in notes] == [True, False]


def test_unknown_chunks_of_a_midi_file_are_skipped(tmp_path):
    path = tabs.write_study(tmp_path, ".mid")
    whole, unknown = path.read_bytes(), b"XFIH" + struct.pack(">I", 5) + b"MTrk!"
    for data in (
        whole[:14] + unknown + whole[14:] + unknown,
        whole[:11] + b"\3" + whole[12:] + unknown,
        b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + whole,
    ):
        path.write_bytes(data)
        assert times(read_tab(path)) == tabs.STUDY_TIMES


def test_a_midi_file_with_an_impossible_key_is_played(tmp_path):
    path = tabs.write_midi(tmp_path / "a.mid", [(0, mido.MetaMessage("key_signature", key="G")), *midi_note(0, 1, 60)])
    path.write_bytes(path.read_bytes().replace(b"\xff\x59\x02\1\0", b"\xff\x59\x02\x0c\xff"))
    assert b"\x0c\xff" in path.read_bytes() and pitches(read_tab(path)) == [60]
