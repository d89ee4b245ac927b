import numpy as np
import pytest

from viewer.playback import replay
from viewer.playback.replay import Replay


class Chaos:
    """Any slip in the order of its steps shows. `pushes` is the user's input, by tick."""

    rate = 10

    def __init__(self, pushes=None):
        self.pushes, self.steps = pushes or {}, 0

    def initial(self, seed):
        return np.random.default_rng(seed).random(4)

    def step(self, state, tick):
        self.steps += 1
        return (3.9 * state * (1 - state) + 1e-3 * tick + self.pushes.get(tick, 0)) % 1


def straight_to(tick, simulation):
    state = simulation.initial(1)
    for each in range(tick):
        state = simulation.step(state, each)
    return state


@pytest.mark.parametrize("cap_bytes", [0, 400, 10**6])
def test_any_order_of_seeks_gives_the_states_of_playing(cap_bytes):
    played = Replay(Chaos(), 1, cap_bytes)
    for tick in np.random.default_rng(cap_bytes).integers(0, 500, 30):
        assert np.array_equal(played.at(tick / 10).state, straight_to(tick, Chaos()))


def test_between_ticks_it_interpolates():
    expected = 0.75 * straight_to(3, Chaos()) + 0.25 * straight_to(4, Chaos())
    np.testing.assert_allclose(Replay(Chaos(), 1).at(0.325).state, expected)


def test_checkpoints_stay_under_the_cap_and_are_densest_near_the_playhead():
    played = Replay(simulation := Chaos(), 1, cap_bytes=32 * 400)
    played.at(1500)
    assert played.held_bytes <= 32 * 400

    def cost(time):
        before = simulation.steps
        played.at(time)
        return simulation.steps - before

    assert max(cost(time + 0.95) for time in range(1498, 1440, -1)) <= 10
    assert 10 < max(cost(time + 0.95) for time in range(300, 0, -7)) < 200


def test_a_far_seek_that_must_be_prompt_lags_and_catches_up(monkeypatch):
    simulation = Chaos()
    monkeypatch.setattr(replay.clock, "perf_counter", lambda: simulation.steps / 1000)
    played, lags = Replay(simulation, 1), []
    while (moment := played.at(100, promptly=True)).lag:
        lags.append(moment.lag)
    assert len(lags) > 10
    assert -10 < np.diff(lags).min() <= np.diff(lags).max() < 0
    assert np.array_equal(moment.state, straight_to(1000, Chaos()))


def test_input_after_a_rewind_discards_the_future_and_keeps_the_past():
    played = Replay(Chaos({20: 0.1, 400: 0.2}), 1)
    played.at(60)
    again = played.continued_as(pushed := Chaos({20: 0.1, 305: 0.3}), 305)
    assert np.array_equal(again.at(50).state, straight_to(500, Chaos(pushed.pushes)))
    assert pushed.steps < 210
