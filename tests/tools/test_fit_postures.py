"""The fit of the built-in hand postures."""

from tests.support.tabs import GUITAR_DATA, needs_real_tabs
from tools.fit_postures import held_out_errors, read_samples


@needs_real_tabs
def test_reconstruction_beats_independent_fingers_on_clips_held_out_of_the_fit():
    errors = held_out_errors(*read_samples(GUITAR_DATA / "hands/postures_12dof_deg.tsv"))
    assert errors["reconstructed"] < 0.85 * errors["independent"]
