"""The network's forward pass, and its file."""

import pickle

import numpy as np
import pytest

from scenes.dancer.learning.audio_features import extract_audio_features
from scenes.dancer.learning.model import predict, read_model, weight_shapes
from scenes.dancer.learning.motion_features import FEATURE_COUNT
from scenes.dancer.phrases import find_phrases
from tests.support.files import VERSION1
from tests.support.music import built_in_song
from viewer.errors import UserError
from viewer.progress import no_progress

STORED = VERSION1 / "interpreter.npz"


@pytest.mark.parametrize("architecture", ["conv", "lstm"])
def test_numpy_and_jax_give_the_same_mixture(architecture):
    jax, phrases = pytest.importorskip("jax"), find_phrases(built_in_song(), no_progress)[:3]
    random, audio = np.random.default_rng(0), extract_audio_features(built_in_song().sound.samples(), phrases)
    shapes = weight_shapes(architecture, 2)
    weights = {name: random.normal(0, 0.1, shape).astype("f4") for name, shape in shapes.items()}
    ours, theirs = (predict(weights, audio.spectra, audio.beat_features, xp) for xp in (np, jax.numpy))
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-3)
    np.testing.assert_allclose(np.exp(ours.log_weights).sum(axis=-1), 1, atol=1e-5)
    assert ours.mean().shape == (3, 16, FEATURE_COUNT)
    likeliest = np.take_along_axis(ours.means, ours.log_weights.argmax(axis=-1)[..., None, None], axis=2)[:, :, 0]
    assert (ours.nll(likeliest) < ours.nll(likeliest + 9)).all()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a model was unpickled",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer Beatstage"),
        ({"format": "other"}, "damaged"),
        ({"kind": "other"}, "damaged"),
        ({"means": np.zeros((3, 3))}, "damaged"),
        ({"count": np.full((105, 64), np.nan)}, "damaged"),
        ({"types": np.array([Trap()])}, "damaged"),
        ({"padding": np.zeros(3_000_000)}, "damaged"),
    ],
)
def test_a_wrong_model_is_refused(tmp_path, change, message):
    np.savez_compressed(tmp_path / "model.npz", **dict(np.load(STORED)) | change)
    with pytest.raises(UserError, match=message):
        read_model(tmp_path / "model.npz")


@pytest.mark.parametrize("seed", range(6))
def test_a_cut_spoilt_or_pickled_model_gets_one_line_and_no_output(beatstage, tmp_path, seed):
    data = bytearray(STORED.read_bytes())
    at = np.random.default_rng(seed).integers(5000, len(data) - 5000)
    data[at : None if seed % 2 else at + 4] = b"oops"
    (tmp_path / "model.npz").write_bytes(data if seed else pickle.dumps(Trap()))
    outcome = beatstage("export", "dancer", "--interpreter", tmp_path / "model.npz", "--out", tmp_path / "dance.bvh")
    assert (outcome.status, outcome.err.count("\n"), "this model is damaged" in outcome.err) == (1, 1, True)
    assert not (tmp_path / "dance.bvh").exists()
