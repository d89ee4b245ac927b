"""The audio clock against devices that jitter, drift, stall and misreport their latency."""

import numpy as np
import pytest

from tests.support.simulated_audio import SimulatedAudio
from viewer.playback.transport import COMMAND_LEAD

FAULTS = {
    "none": {},
    "late callbacks": {"jitter": 0.02},
    "bursts": {"burst": 4},
    "a fast crystal": {"drift": 3e-4},
    "a slow crystal": {"drift": -3e-4},
    "stream time with no origin": {"stamps": "no origin", "jitter": 0.01},
    "zero timestamps": {"stamps": "zero", "jitter": 0.008},
    "timestamps without latency": {"stamps": "no latency", "jitter": 0.008},
    "zero timestamps in bursts": {"stamps": "zero", "burst": 2},
}


def playing_rig(**faults):
    rig = SimulatedAudio(**faults)
    rig.transport.play()
    rig.run(2)
    return rig


def sync_errors(rows):
    return rows[:, 1] - (rows[:, 0] - COMMAND_LEAD)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_picture_keeps_to_the_sound_and_moves_smoothly(fault):
    rows = playing_rig(**FAULTS[fault]).run(60)
    assert np.abs(sync_errors(rows)).max() < 0.007
    assert np.abs(np.diff(rows[:, 1]) - 0.01).max() < 0.001


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("seconds", [0.03, 0.2, 3])
def test_it_never_runs_backwards_through_a_stall_and_is_in_step_after(fault, seconds):
    rig = playing_rig(**FAULTS[fault])
    rows = np.concatenate([rig.run(1), rig.run(seconds, stalled=True), rig.run(2)])
    assert np.diff(rows[:, 1]).min() >= 0
    assert sync_errors(rows).max() < 0.11  # it stops where the written sound ends
    assert np.abs(sync_errors(rows[-100:])).max() < 0.007


def test_the_picture_waits_for_a_device_that_has_not_started():
    rig = SimulatedAudio()
    rig.transport.seek(7)
    rig.transport.play()
    assert set(rig.run(1, stalled=True)[:, 1]) == {7}
    assert rig.run(1)[-1, 1] == pytest.approx(8 - rig.latency - COMMAND_LEAD, abs=0.002)


def test_reading_the_clock_seldom_changes_nothing():
    often, seldom = playing_rig(), playing_rig()
    seldom.transport.tick, tick = (lambda now: 0), seldom.transport.tick
    assert often.run(30)[-1, 1] == pytest.approx(tick((seldom.run(30), seldom.now)[1]), abs=1e-9)
