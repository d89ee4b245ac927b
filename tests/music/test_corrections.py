"""The operations by which a user corrects beats."""

from functools import partial

import numpy as np
import pytest

from tests.support.music import beats_in_bars, downbeats, f_measure, steady_beats, write_groove
from viewer.errors import UserError
from viewer.music import corrections
from viewer.music.listening import with_found_beats
from viewer.music.song import load_song

NO_ACTIVATIONS = np.zeros((0, 2))


def uneven_beats(seed):
    random = np.random.default_rng(seed)
    return beats_in_bars(np.cumsum(random.uniform(0.45, 0.55, 40)), 3 + seed % 3)


@pytest.mark.parametrize("seed", range(6))
def test_halving_undoes_doubling(seed):
    beats = uneven_beats(seed)
    twice = corrections.double_tempo(beats)
    assert len(twice) == 2 * len(beats)
    assert corrections.halve_tempo(twice).equals(beats)


def test_the_downbeat_moves_to_the_nearest_beat():
    moved = corrections.set_downbeat(steady_beats(60, 8, start=0), 2.3, per_bar=3)
    assert moved.positions.tolist() == [2, 3, 1, 2, 3, 1, 2, 3]


@pytest.mark.parametrize("seed", range(12))
def test_a_correction_in_a_loop_leaves_the_rest_and_keeps_the_beats_in_order(seed):
    beats, start = uneven_beats(seed), np.random.default_rng(seed).uniform(0, 12)
    correction = [corrections.double_tempo, corrections.halve_tempo, corrections.shift_to_offbeat][seed % 3]
    result = corrections.apply_in_span(beats, (start, start + 6), correction)
    before, after = (it.times[np.abs(it.times - start - 3) > 3].tolist() for it in (beats, result))
    assert before == after
    assert not result.equals(beats)
    assert np.diff(result.times).min() > 0.1


def test_beats_are_not_shifted_out_of_the_song():
    result = corrections.apply_in_span(
        steady_beats(60, 4, start=0), (0, 4), partial(corrections.shift_beats, seconds=-0.01)
    )
    assert result.times.tolist() == [0.99, 1.99, 2.99]


def test_taps_give_tempo_and_downbeat_even_if_one_is_missed():
    beats = corrections.fit_to_taps(steady_beats(60, 20), [3.1, 3.6, 4.1, 5.1, 5.6], NO_ACTIVATIONS, 20)
    np.testing.assert_allclose(beats.times, np.arange(0.1, 20, 0.5))
    assert np.isclose(downbeats(beats), 3.1).any()


def test_sloppy_taps_snap_to_the_music_and_follow_its_drift(tmp_path):
    true = beats_in_bars(np.cumsum(60 / np.linspace(114, 122, 60)))
    song = with_found_beats(load_song(write_groove(tmp_path / "a.wav", true)))
    taps = true.times[21:29] + np.random.default_rng(0).normal(0.03, 0.02, 8)
    beats = corrections.fit_to_taps(song.beats, taps, song.activations, song.duration)
    assert f_measure(true.times, beats.times, tolerance=0.02) > 0.95
    assert f_measure(true.times[1::4], downbeats(beats)) > 0.95


@pytest.mark.parametrize(
    ("correct", "cause"),
    [
        (lambda: corrections.double_tempo(steady_beats(300, 9)), "tempo must stay"),
        (lambda: corrections.halve_tempo(steady_beats(30, 20)), "tempo must stay"),
        (
            lambda: corrections.fit_to_taps(steady_beats(60, 9), [1, 1.01, 1.02, 1.03], NO_ACTIVATIONS, 9),
            "tempo must stay",
        ),
        (lambda: corrections.apply_in_span(steady_beats(60, 9), (2, 2.5), corrections.double_tempo), "too few beats"),
    ],
)
def test_a_correction_that_makes_no_sense_is_refused(correct, cause):
    with pytest.raises(UserError, match=cause):
        correct()
