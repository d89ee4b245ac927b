"""Beats that are tracked from audio, in the library and by the `beats` command."""

import numpy as np
import pytest
import soundfile

from tests.support.files import MUSIC, needs_real_songs
from tests.support.music import (
    beats_in_bars,
    built_in_song,
    downbeats,
    f_measure,
    steady_beats,
    write_babble,
    write_groove,
    write_silence,
)
from viewer.music.beats import read_beats
from viewer.music.listening import with_found_beats
from viewer.music.song import load_song

GROOVES = {
    "slow": steady_beats(84, 24),
    "quick": steady_beats(150, 24),
    "a waltz": steady_beats(132, 24, per_bar=3),
    "drifting": beats_in_bars(np.cumsum(60 / np.linspace(100, 128, 56))),
    "changing": beats_in_bars(np.cumsum([60 / 100] * 24 + [60 / 135] * 32)),
}


def tracked_beats(path):
    return with_found_beats(load_song(path)).beats


@pytest.mark.parametrize("name", GROOVES)
def test_beats_and_downbeats_are_found(name, tmp_path):
    true = GROOVES[name]
    found = tracked_beats(write_groove(tmp_path / "a.wav", true))
    assert f_measure(true.times, found.times, tolerance=0.03) > 0.95
    assert f_measure(downbeats(true), downbeats(found)) > 0.85


def test_the_built_in_song_is_tracked_as_it_was_written():
    true, found = built_in_song().beats, with_found_beats(built_in_song()).beats
    assert f_measure(true.times, found.times) > 0.95
    assert f_measure(downbeats(true), downbeats(found)) > 0.9


def test_a_quiet_copy_has_the_same_beats_and_silence_around_it_has_none(tmp_path):
    wave, rate = soundfile.read(write_groove(tmp_path / "a.wav", steady_beats(120, 16)))
    soundfile.write(tmp_path / "b.wav", np.pad(wave / 30, 5 * rate), rate)
    assert (
        f_measure(tracked_beats(tmp_path / "a.wav").times + 5, tracked_beats(tmp_path / "b.wav").times, tolerance=0.02)
        > 0.97
    )


def test_the_command_prints_what_a_beats_file_holds(beatstage, tmp_path):
    music = write_groove(tmp_path / "a.wav", steady_beats(120, 16))
    (tmp_path / "a.beats").write_text(beatstage("beats", music).out)
    np.testing.assert_allclose(read_beats(tmp_path / "a.beats").times, tracked_beats(music).times, atol=0.001)
    start, end, letter, energy = beatstage("beats", music, "--sections").out.splitlines()[0].split("\t")
    assert (float(start) < float(end), letter, 0 <= float(energy) <= 1) == (True, "A", True)


def test_silence_has_no_beats_and_those_of_speech_are_called_a_guess(beatstage, tmp_path):
    silence = beatstage("beats", write_silence(tmp_path / "a.wav", 9))
    assert (silence.status, silence.out, "it is silent" in silence.err) == (1, "", True)
    assert "no clear beat" in beatstage("beats", write_babble(tmp_path / "b.wav", 20)).err


@needs_real_songs
def test_real_songs_that_the_network_was_not_trained_on(warnings):
    pairs = [(read_beats(file), tracked_beats(file.with_suffix(".ogg"))) for file in MUSIC.glob("*.beats")]
    assert np.mean([f_measure(true.times, found.times) for true, found in pairs]) > 0.75
    assert np.mean([f_measure(downbeats(true), downbeats(found)) for true, found in pairs]) > 0.5
