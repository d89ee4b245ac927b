"""VRM's expressions and gaze ranges, in both versions."""

import numpy as np
import pytest

from tests.support.models import read_model, roof_gltf
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, HUMANOID


def morphs(avatar, **face):
    return avatar.expressions.morph_weights(avatar.expressions.weights(face)).tolist()


@pytest.mark.parametrize("stale", [(0, 2), (0, -1), (1, 0), (9, 0)])
def test_a_stale_bind_of_vrm_1_is_skipped_with_one_warning(tmp_path, warnings, stale):
    (file := roof_gltf()).json["nodes"].append({})
    binds = [{"node": node, "index": index, "weight": 0.5} for node, index in (stale, (0, 1), stale)]
    avatar = read_model(file, tmp_path, VRMC_vrm={"expressions": {"preset": {"happy": {"morphTargetBinds": binds}}}})
    assert morphs(avatar, happy=1) == [0, 0.5]
    assert ["model.gltf" in it and "happy" in it for it in warnings()] == [True]


@pytest.mark.parametrize("stale", [{"mesh": 0, "index": 7}, {"mesh": 3, "index": 0}])
def test_a_stale_bind_of_vrm_0_is_skipped_with_a_warning(tmp_path, warnings, stale):
    groups = [{"presetName": "a", "binds": [stale, {"mesh": 0, "index": 0, "weight": 100}]}]
    assert morphs(read_model(roof_gltf(), tmp_path, VRM={"blendShapeMaster": {"blendShapeGroups": groups}}), aa=1) == [
        1,
        0,
    ]
    assert len(warnings()) == 1


def range_maps(kind):
    return {
        "VRMC_vrm": {"lookAt": {"type": kind} | {
            f"rangeMapHorizontal{name}": {"inputMaxValue": 90, "outputScale": scale}
            for name, scale in (("Inner", 4), ("Outer", 12 if kind == "bone" else 1))
        }}
    }  # fmt: skip


VRM0_RANGE_MAPS = {
    "VRM": {"firstPerson": {"lookAtHorizontalInner": {"yRange": 4}, "lookAtHorizontalOuter": {"yRange": 12}}}
}
AT_REST = WorldPose(np.tile(quat.IDENTITY, (1, len(HUMANOID), 1)), HUMANOID.rest_positions[None])


@pytest.mark.parametrize("extensions", [range_maps("bone"), VRM0_RANGE_MAPS])
@pytest.mark.parametrize(("look", "degrees"), [("lookleft", (6, 2)), ("lookright", (-2, -6))])
def test_the_eye_that_turns_to_the_nose_has_the_inner_range(tmp_path, extensions, look, degrees):
    pose, _ = read_model(roof_gltf(), tmp_path, **extensions).look_at.apply(AT_REST, {look: 0.5})
    x, _, z = quat.rotate(pose.rotations[0, [BONE["leftEye"], BONE["rightEye"]]], quat.Z).T
    np.testing.assert_allclose(np.degrees(np.arctan2(x, z)), degrees, atol=1e-3)


@pytest.mark.parametrize("look", ["lookleft", "lookright"])
def test_gaze_by_expressions_has_the_outer_range_alone(tmp_path, look):
    _, face = read_model(roof_gltf(), tmp_path, **range_maps("expression")).look_at.apply(AT_REST, {look: 0.5})
    assert face[look] == pytest.approx(0.5)
