import numpy as np
import pytest
import soundfile

from tests.support.files import MUSIC, needs_real_songs
from tests.support.music import (
    downbeats,
    f_measure,
    in_bars,
    own_song,
    steady,
    write_babble,
    write_groove,
    write_silence,
)
from viewer.music import network
from viewer.music.beats import read_beats
from viewer.music.listening import song_spectrum, with_found_beats
from viewer.music.pulse import count_bars, follow_pulse
from viewer.music.song import load_song
from viewer.music.spectrum import FRAME_RATE
from viewer.music.structure import find_structure

GROOVES = {
    "slow": steady(84, 24),
    "quick": steady(150, 24),
    "a waltz": steady(132, 24, per_bar=3),
    "drifting": in_bars(np.cumsum(60 / np.linspace(100, 128, 56))),
    "changing": in_bars(np.cumsum([60 / 100] * 24 + [60 / 135] * 32)),
}


def heard(path):
    return with_found_beats(load_song(path)).beats


@pytest.mark.parametrize("name", GROOVES)
def test_beats_and_downbeats_are_found(name, tmp_path):
    true = GROOVES[name]
    found = heard(write_groove(tmp_path / "a.wav", true))
    assert f_measure(true.times, found.times, tolerance=0.03) > 0.95
    assert f_measure(downbeats(true), downbeats(found)) > 0.85


def test_the_built_in_song_is_heard_as_it_was_written():
    true, found = own_song().beats, with_found_beats(own_song()).beats
    assert f_measure(true.times, found.times) > 0.95
    assert f_measure(downbeats(true), downbeats(found)) > 0.9


def test_a_quiet_copy_has_the_same_beats_and_silence_around_it_has_none(tmp_path):
    wave, rate = soundfile.read(write_groove(tmp_path / "a.wav", steady(120, 16)))
    soundfile.write(tmp_path / "b.wav", np.pad(wave / 30, 5 * rate), rate)
    assert f_measure(heard(tmp_path / "a.wav").times + 5, heard(tmp_path / "b.wav").times, tolerance=0.02) > 0.97


def test_a_long_song_is_heard_in_blocks_as_it_would_be_whole(monkeypatch):
    spectrum = song_spectrum(own_song().sound)
    in_blocks = network.beat_odds(spectrum)
    monkeypatch.setattr(network, "_BLOCK", len(spectrum))
    np.testing.assert_allclose(in_blocks, network.beat_odds(spectrum), atol=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_any_tempo_and_metre_are_read_from_noisy_odds_with_a_lull(seed):
    random = np.random.default_rng(seed)
    true = steady(random.uniform(70, 200), 30, per_bar=2 + seed % 4)
    frames, odds = np.arange(30 * FRAME_RATE), []
    for times in (true.times, downbeats(true)):
        nearness = np.clip(1.8 - np.abs(frames[:, None] - times * FRAME_RATE).min(axis=1), 0, 1)
        odds.append(np.where(np.abs(frames - 700) < 70, -2.5, 9 * nearness - 6) + random.normal(0, 0.5, len(frames)))
    found = count_bars(follow_pulse(odds[0]), np.column_stack(odds))
    assert found.per_bar == true.per_bar
    assert min(f_measure(true.times, found.times), f_measure(downbeats(true), downbeats(found))) > 0.92


@pytest.mark.parametrize(("per_bar", "length"), [(2, 16), (3, 12), (4, 16), (5, 15)])
def test_phrases_are_whole_bars_and_downbeats_are_strong(per_bar, length, tmp_path):
    beats = steady(140, 40, per_bar)
    structure = find_structure(song_spectrum(load_song(write_groove(tmp_path / "a.wav", beats)).sound), beats)
    assert [beat for phrase in structure.phrases for beat in phrase] == list(range(len(beats)))
    assert all(beats.positions[phrase.start] == 1 for phrase in structure.phrases)
    assert {len(phrase) for phrase in structure.phrases[1:-1]} == {length}
    assert structure.strengths[beats.positions == 1].mean() > structure.strengths[beats.positions > 1].mean()


def test_a_chorus_that_returns_is_known_and_is_louder_than_the_bridge():
    song = own_song()
    structure = find_structure(song_spectrum(song.sound), song.beats)

    def at_bar(bar):
        return next(section for section in structure.sections if structure.section_span(section)[1] > bar * 240 / 116)

    verse, chorus, bridge, again = map(at_bar, (6, 18, 35, 46))
    assert chorus.kind == again.kind not in (verse.kind, bridge.kind)
    assert chorus.energy > verse.energy > bridge.energy
    assert structure.section_span(chorus)[0] == pytest.approx(16 * 240 / 116)


def test_the_command_prints_what_a_beats_file_holds(beatstage, tmp_path):
    music = write_groove(tmp_path / "a.wav", steady(120, 16))
    (tmp_path / "a.beats").write_text(beatstage("beats", music).out)
    np.testing.assert_allclose(read_beats(tmp_path / "a.beats").times, heard(music).times, atol=0.001)
    start, end, letter, energy = beatstage("beats", music, "--sections").out.splitlines()[0].split("\t")
    assert (float(start) < float(end), letter, 0 <= float(energy) <= 1) == (True, "A", True)


def test_silence_has_no_beats_and_those_of_speech_are_called_a_guess(beatstage, tmp_path):
    silence = beatstage("beats", write_silence(tmp_path / "a.wav", 9))
    assert (silence.status, silence.out, "it is silent" in silence.err) == (1, "", True)
    assert "no clear beat" in beatstage("beats", write_babble(tmp_path / "b.wav", 20)).err


@needs_real_songs
def test_real_songs_that_the_network_was_not_fitted_on(warnings):
    pairs = [(read_beats(file), heard(file.with_suffix(".ogg"))) for file in MUSIC.glob("*.beats")]
    assert np.mean([f_measure(true.times, found.times) for true, found in pairs]) > 0.75
    assert np.mean([f_measure(downbeats(true), downbeats(found)) for true, found in pairs]) > 0.5
