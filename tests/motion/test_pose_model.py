import numpy as np

from viewer.math.ground import rotate_by_yaw
from viewer.motion.pose_model import OUTPUTS, built_in_pose_model, window_features

SALSA = (0, 0, 1)


def predict(left_hand=(0.22, -0.38, 0.05), yaw=0.0, place=(0, 0, 0)):
    """What the model expects of a figure that stands still."""
    hands = np.tile([left_hand, (-0.22, -0.38, 0.05)], (3, 1, 1))
    balls = rotate_by_yaw(np.tile([(0.12, 0.022, 0.1), (-0.12, 0.022, 0.1)], (3, 1, 1)), np.array(yaw)) + place
    hips = np.tile(np.add((0, 0.94, 0), place), (3, 1))
    return built_in_pose_model().predict(window_features(hands, balls, hips, np.full(3, yaw), SALSA, 30))[1]


def test_it_is_the_same_anywhere_on_the_stage_and_in_any_facing():
    np.testing.assert_allclose(predict(yaw=2.0, place=(3, 0, -1)), predict(), atol=1e-3)


def test_the_chest_leans_away_from_a_raised_hand():
    assert (predict(left_hand=(0.3, 0.6, 0.1)) - predict())[OUTPUTS["chest"]][2] < -2


def test_its_draws_vary_as_its_errors_do():
    model = built_in_pose_model()
    draws = model.draw_residuals(4000, np.random.default_rng(0))
    np.testing.assert_allclose(draws.std(axis=0), np.sqrt(np.diag(model.residual_covariance)), rtol=0.12)
