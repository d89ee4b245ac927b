"""The crowd's exported motion."""

import numpy as np
import pytest

from tests.support.crowds import TWO_PEOPLE, joint_positions, to_floor_plan, write_room
from tests.support.scenes import crowd
from viewer.motion.take import load_take


@pytest.mark.parametrize("east", [0, 5_268_000])
def test_the_export_is_what_is_drawn_even_far_from_the_origin(tmp_path, beatstage, monkeypatch, east):
    monkeypatch.setattr("viewer.export.motion.BLOCK_POSES", 50)
    floor = f"POLYGON (({east} 0, {east + 12} 0, {east + 12} 8, {east} 8, {east} 0))"
    people = TWO_PEOPLE.partition("]]]")[2].replace("[1, ", f"[{east + 1}, ").replace("[10, ", f"[{east + 10}, ")
    file = write_room(tmp_path, people, floor)
    assert beatstage("export", "crowd", "--scenario", file, "--out", tmp_path / "a.npz").status == 0
    scene = crowd(scenario=file)
    with np.load(tmp_path / "a.npz") as stored:
        assert stored["positions"].shape[1:] == (2, 22, 3)
        assert 12 + 3 <= len(stored["positions"]) / stored["fps"] < 14 + 6 < scene.duration
        hips = stored["positions"][150, :, stored["names"].tolist().index("hips")]
        thighs = np.diff(stored["positions"][:, :, 14:16], axis=2)
        assert stored["names"][14:16].tolist() == ["leftUpperLeg", "leftLowerLeg"]
    assert np.ptp(np.linalg.norm(thighs, axis=-1), axis=0).max() < 0.0005
    drawn = scene.frame(5).models[0].transforms[:, 0] @ (0, 0.97, 0, 1)
    np.testing.assert_allclose(to_floor_plan(drawn) + scene.crowd.origin, to_floor_plan(hips), atol=1e-3, rtol=0)


def test_the_followed_person_is_exported_as_bvh(host, tmp_path, beatstage):
    file = host.scene.settings.scenario
    assert beatstage("export", "crowd", "--scenario", file, "--follow", 2, "--out", tmp_path / "a.bvh").status == 0
    clip = load_take(tmp_path / "a.bvh", units="cm").clip
    hand = clip.world_positions()[270, clip.skeleton.names.index("leftHand")]
    np.testing.assert_allclose(hand, joint_positions(host.scene, "leftHand", 9)[0, 1], atol=0.01)
