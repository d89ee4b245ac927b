"""Deterministic replay, on a chaotic simulation."""

import numpy as np
import pytest

from viewer.playback import replay
from viewer.playback.replay import Replay


class LogisticMap:
    """It is chaotic, so any slip in the order of its steps shows. `pushes` is the user's input, by tick."""

    rate = 10

    def __init__(self, pushes=None):
        self.pushes, self.steps = pushes or {}, 0

    def initial(self, seed):
        return np.random.default_rng(seed).random(4)

    def step(self, state, tick):
        self.steps += 1
        return (3.9 * state * (1 - state) + 1e-3 * tick + self.pushes.get(tick, 0)) % 1


def state_at(tick, simulation):
    state = simulation.initial(1)
    for each in range(tick):
        state = simulation.step(state, each)
    return state


@pytest.mark.parametrize("max_bytes", [0, 400, 10**6])
def test_any_order_of_seeks_gives_the_states_of_playing(max_bytes):
    played = Replay(LogisticMap(), 1, max_bytes)
    for tick in np.random.default_rng(max_bytes).integers(0, 500, 30):
        assert np.array_equal(played.at(tick / 10).state, state_at(tick, LogisticMap()))


def test_between_ticks_it_interpolates():
    expected = 0.75 * state_at(3, LogisticMap()) + 0.25 * state_at(4, LogisticMap())
    np.testing.assert_allclose(Replay(LogisticMap(), 1).at(0.325).state, expected)


def test_checkpoints_stay_under_the_cap_and_are_densest_near_the_playhead():
    played = Replay(simulation := LogisticMap(), 1, max_bytes=32 * 400)
    played.at(1500)
    assert played.checkpoint_bytes <= 32 * 400

    def cost(time):
        before = simulation.steps
        played.at(time)
        return simulation.steps - before

    assert max(cost(time + 0.95) for time in range(1498, 1440, -1)) <= 10
    assert 10 < max(cost(time + 0.95) for time in range(300, 0, -7)) < 200


def test_a_far_seek_that_is_interactive_lags_and_catches_up(monkeypatch):
    simulation = LogisticMap()
    monkeypatch.setattr(replay, "perf_counter", lambda: simulation.steps / 1000)
    played, lags = Replay(simulation, 1), []
    while (sample := played.at(100, interactive=True)).lag:
        lags.append(sample.lag)
    assert len(lags) > 10
    assert -10 < np.diff(lags).min() <= np.diff(lags).max() < 0
    assert np.array_equal(sample.state, state_at(1000, LogisticMap()))


def test_input_after_a_rewind_discards_the_future_and_keeps_the_past():
    played = Replay(LogisticMap({20: 0.1, 400: 0.2}), 1)
    played.at(60)
    again = played.branch(pushed := LogisticMap({20: 0.1, 305: 0.3}), 305)
    assert np.array_equal(again.at(50).state, state_at(500, LogisticMap(pushed.pushes)))
    assert pushed.steps < 210
