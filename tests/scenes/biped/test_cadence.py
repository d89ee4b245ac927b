import numpy as np
import pytest

from scenes.biped.cadence import MAX_CORRECTION, next_step, step_times, timing_error
from viewer.music.beats import NO_BEATS, Beats


@pytest.mark.parametrize(
    ("tempo", "steps"), [(90, 90), (140, 140), (89, 178), (60, 120), (40, 160), (142, 71), (300, 75)]
)
def test_it_steps_once_a_beat_from_90_to_140_and_in_half_or_double_time_outside(tempo, steps):
    assert 60 / np.diff(step_times(Beats.from_tempo(64, tempo, 4))) == pytest.approx(steps)


def test_half_time_lands_on_the_downbeats_after_a_pickup():
    beats = Beats(np.arange(40) / 3, (np.arange(40) + 3) % 4 + 1)
    assert np.isin(beats.times[beats.positions == 1], step_times(beats)).all()


def test_a_song_that_wavers_about_a_limit_keeps_one_way_of_stepping():
    gaps = 60 / 138 * np.random.default_rng(0).uniform(0.96, 1.04, 200)
    beats = Beats(gaps.cumsum(), np.arange(200) % 4 + 1)
    assert np.array_equal(step_times(beats), beats.times[:-1])


def test_any_beats_give_steps_that_a_body_could_take():
    random = np.random.default_rng(1)
    for _ in range(50):
        gaps = np.repeat(np.exp(random.uniform(-1.6, 1.5, 6)), 12)
        beats = Beats(gaps.cumsum(), np.arange(72) % 4 + 1)
        assert np.diff(step_times(beats)).min() > 0.19
        for time in random.uniform(0, 1.2 * beats.times[-1], 10):
            landing, period = next_step(beats, time)
            assert abs(landing - time - period) <= MAX_CORRECTION * period + 1e-9
            assert period < 1.8


def test_from_any_time_a_few_steps_lead_back_to_the_beat():
    beats = Beats.from_tempo(100, 120, 4)
    for time in np.random.default_rng(2).uniform(0, 70, 30):
        for _ in range(4):
            time = next_step(beats, time)[0]
        assert timing_error(beats, time) == pytest.approx(0, abs=1e-6)


def test_with_no_beats_there_is_no_time_to_keep():
    assert next_step(NO_BEATS, 3) is None
    assert next_step(Beats.from_tempo(1, 120, 4), 3) is None
