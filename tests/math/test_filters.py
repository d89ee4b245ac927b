import numpy as np

from viewer.math.filters import smoothstep, true_runs, upper_envelope


def test_smoothstep_is_clamped_and_at_rest_at_both_ends():
    np.testing.assert_allclose(smoothstep([-1, 0, 1e-4, 0.5, 1 - 1e-4, 1, 2]), [0, 0, 0, 0.5, 1, 1, 1], atol=1e-7)


def test_an_envelope_covers_a_spike_smoothly():
    envelope = upper_envelope(np.eye(100)[50], 4)
    assert envelope[50] > 0.85
    assert np.abs(np.diff(envelope)).max() < 0.11


def test_runs_are_exactly_the_true_frames():
    flags = np.random.default_rng(1).random(300) < 0.5
    runs = true_runs(flags)
    assert [frame for first, end in runs for frame in range(first, end)] == np.flatnonzero(flags).tolist()
    assert (runs[1:, 0] > runs[:-1, 1]).all()
