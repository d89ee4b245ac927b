"""VMC against its specification: bad messages, and the bones of the sender's and the receiver's own models."""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message_builder import build_msg
from scipy.spatial.transform import Rotation

from tests.support.avatar import write_avatar
from tests.support.desktop import until
from tests.support.models import rigged
from tests.support.rigs import NAMINGS, dance, renamed
from tests.support.streams import free_port, positions_of
from viewer.avatar.costume import Costume
from viewer.avatar.own_bones import own_bones
from viewer.avatar.reading.file import read_avatar
from viewer.live import vmc
from viewer.live.network import Listener, VmcSender
from viewer.live.pose import AT_EASE, Pose
from viewer.live.reception import Reception
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BODY_BONES, BONE, HUMANOID
from viewer.motion.retarget.rest_pose import RestPose
from viewer.scene.live import Address

HERE = ("127.0.0.1", 5000)
TIMES = (0.4, 1.3, 2.2)


def bone(name, *values):
    return build_msg(vmc.BONE_ADDRESS, [name, *values]).dgram


def bundle(*parts):
    return b"#bundle\0" + bytes(8) + b"".join(len(part).to_bytes(4) + part for part in parts)


def heard(reception, packets, now=0.0):
    news = [each for packet in packets for each in reception.feed(packet, HERE, now)]
    ((_, arrival),) = news + reception.flush(now + vmc.OVERDUE)
    return arrival.pose


def danced(time):
    rotations, translations = dance().sample(time)
    return Pose(rotations, translations[0])


def sent_bones(packets):
    messages = (message for packet in packets for message in OscBundle(packet))
    return {it.params[0]: np.array(it.params[1:]) for it in messages if it.address == vmc.BONE_ADDRESS}


def degrees_between(rotations, others):
    return np.degrees((Rotation.from_quat(rotations) * Rotation.from_quat(others).inv()).magnitude())


def costume_of(path):
    avatar = read_avatar(path)
    return Costume(avatar, avatar.bones)


@pytest.fixture(scope="module", params=[0, 1])
def pip(request, tmp_path_factory):
    return costume_of(write_avatar(tmp_path_factory.mktemp("pip") / "pip.vrm", request.param))


HEAD, NECK = bone("Head", 0, 0, 0, 0.6, 0, 0, 0.8), bone("Neck", 0, 0, 0, 0.8, 0, 0, 0.6)


@pytest.mark.parametrize(
    "packet",
    [
        bundle(HEAD, bone("Chest", 0, 0, 0), NECK),
        bundle(HEAD, bone("Chest", 0, 0, 0, "one", 0, 0, 1), NECK),
        bundle(bone("Chest", 0, 0, 0, np.nan, 0, 0, 1), HEAD, NECK),
        bundle(HEAD, bone("Chest", 0, 0, 0, 0, 0, 0, 0), NECK),
        bundle(HEAD, bone("Hips", np.inf, 0, 0, 0, 0, 0, 1), NECK),
        bundle(HEAD, HEAD.replace(b"Head", b"\xff\xfe\xfd\xfc"), NECK),
        bundle(HEAD, HEAD[:40], NECK),
        bundle(HEAD, b"no address\0\0", NECK),
        bundle(HEAD, bundle(NECK, HEAD)[:-9]),
        bundle(HEAD, NECK, HEAD)[:-9],
        bundle(HEAD, build_msg(vmc.SHAPE_ADDRESS, ["A"]).dgram, NECK),
    ],
    ids=range(11),
)
def test_one_bad_message_costs_only_itself(packet):
    rotations = heard(reception := Reception("vmc"), [packet]).rotations
    np.testing.assert_allclose(rotations[[BONE["head"], BONE["neck"], BONE["chest"]], 0], (0.6, 0.8, 0), atol=1e-6)
    assert reception.dropped == {"malformed": 1}


@pytest.mark.parametrize("length", [0.001, 0.5, 3, 1e4])
def test_a_quaternion_of_any_length_is_its_rotation(length):
    pose = heard(Reception("vmc"), [bone("Head", 0, 0, 0, 0.6 * length, 0, 0, 0.8 * length)])
    np.testing.assert_allclose(pose.rotations[BONE["head"]], (0.6, 0, 0, 0.8), atol=1e-6)


def unity_nodes(path, bones):
    """Each node's world matrix, once a receiver such as EVMC4U has set the file's humanoid bones to `bones`."""
    content = path.read_bytes()
    gltf = json.loads(content[20:][: int.from_bytes(content[12:16], "little")])
    if old := gltf["extensions"].get("VRM"):  # UniVRM mirrors Z for VRM 0.x, and X for 1.0
        table, flip = {it["bone"]: it["node"] for it in old["humanoid"]["humanBones"]}, (1, 1, -1, -1, -1, 1, 1)
    else:
        named, flip = gltf["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"], (-1, 1, 1, 1, -1, -1, 1)
        table = {
            name.replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal"): it["node"]
            for name, it in named.items()
        }
    given, world = {table[name[0].lower() + name[1:]]: values * flip for name, values in bones.items()}, {}
    assert len(given) == len(table)

    def visit(index, above):
        node, local = gltf["nodes"][index], np.eye(4)
        values = given.get(index, [*node.get("translation", (0, 0, 0)), *node.get("rotation", (0, 0, 0, 1))])
        if index in given and index != table["hips"]:
            np.testing.assert_allclose(values[:3], node.get("translation", (0, 0, 0)), atol=1e-5)
        local[:3, :3], local[:3, 3] = Rotation.from_quat(values[3:]).as_matrix() * node.get("scale", 1), values[:3]
        world[index] = above @ local
        for child in node.get("children", []):
            visit(child, world[index])

    for root in gltf["scenes"][0]["nodes"]:
        visit(root, np.diag([-1, 1, -1, 1]) if old else np.eye(4))
    return world


def test_a_receiver_with_the_same_vrm_keeps_its_proportions_and_shows_our_pose(pip):
    bones, joints = own_bones(pip), [*pip.avatar.vrm_bones.values()]
    for pose in (dance().pose_at([time]) for time in TIMES):
        world = unity_nodes(pip.avatar.path, sent_bones(vmc.encode(Pose(*bones.posed(pose)), 0, rest=bones.rest)))
        shown = pip.transforms(pose)[0, joints] @ pip.avatar.node_matrices[joints]
        np.testing.assert_allclose([world[node][:3] for node in pip.avatar.nodes[joints]], shown, atol=1e-4)


def test_an_avatar_that_is_no_vrm_is_sent_normalised_with_its_own_proportions(tmp_path):
    skeleton = renamed(dance(), NAMINGS["unreal"]).skeleton
    offsets = skeleton.offsets.copy()
    offsets[skeleton.names.index("hand_l")] *= 1.5
    bones = own_bones(costume_of(rigged(replace(skeleton, offsets=offsets), scale=0.01).write(tmp_path / "a.gltf")))
    packets = vmc.encode(Pose(*bones.posed(dance().pose_at([1.3]))), 0, rest=bones.rest)
    np.testing.assert_allclose(sent_bones(packets)["LeftHand"][:3], (-0.375, 0, 0), atol=1e-4)
    got, meant = (positions_of(it) - it.hips for it in (heard(Reception("vmc"), packets), danced(1.3)))
    assert np.abs(got - meant)[BODY_BONES].max() < 0.01


def test_a_sender_with_the_avatar_on_show_is_read_exactly(pip):
    bones, address = own_bones(pip), Address.parse(str(free_port()), 0)
    pose = Pose(*bones.posed(dance().pose_at([1.3])))
    with closing(Listener("vmc", address)) as listener, closing(VmcSender(address)) as sender:
        listener.expect(bones.rest)
        sender.send(pose, rest=bones.rest)
        got = until(listener.poll, "a pose")[0][1].pose
    assert degrees_between(got.rotations, pose.rotations)[bones.rest.has_bone].max() < 0.05
    np.testing.assert_allclose(got.hips, pose.hips, atol=1e-5)
    np.testing.assert_allclose(
        got.hips, danced(1.3).hips, atol=0.03
    )  # so its feet are on the floor with no calibration


def blender_rest(seed, above):
    """The mannequin with Y along each bone, and any quarter turn of roll."""
    random, axes = np.random.default_rng(seed), []
    for joint, children in enumerate(HUMANOID.children):
        along = HUMANOID.offsets[children[0]] if len(children) == 1 else HUMANOID.tip_offset(joint)
        along = along if len(children) < 2 else HUMANOID.offsets[joint] * quat.X if "Hand" in [*BONE][joint] else quat.Y
        axes.append(quat.multiply(quat.between(quat.Y, along), quat.about_axis(quat.Y, random.integers(4) * np.pi / 2)))
    parent_axes = np.array([above, *(axes[parent] for parent in HUMANOID.parents[1:])])
    offsets, has = quat.rotate(quat.inverse(parent_axes), HUMANOID.offsets), np.ones(len(HUMANOID), bool)
    return RestPose(has, offsets, np.array(axes), parent_axes, np.column_stack([quat.to_matrix(above), np.zeros(3)]))


@pytest.mark.parametrize("above", [quat.IDENTITY, quat.about_axis(quat.X, -np.pi / 2)], ids=["Y up", "Z up"])
@pytest.mark.parametrize("seed", range(3))
def test_an_unknown_models_original_bones_are_read_from_their_offsets(seed, above):
    reception, rest = Reception("vmc"), blender_rest(seed, above)
    for frame, pose in enumerate([AT_EASE, *map(danced, TIMES)]):
        got = heard(reception, vmc.encode(pose, 0, rest=rest), frame / 10)
        assert np.abs(positions_of(got) - positions_of(pose))[BODY_BONES].max() < 0.005


@pytest.mark.parametrize(
    "offsets",
    [
        0 * HUMANOID.offsets,
        0 * HUMANOID.offsets + (0, 0.1, 0),
        HUMANOID.rest_positions,
        HUMANOID.offsets * (-1, 1, -1),
        blender_rest(0, quat.IDENTITY).offsets,
    ],
    ids=["none", "all alike", "in the world", "turned round", "of the original bones"],
)
def test_normalised_rotations_are_left_alone_whatever_offsets_come_with_them(offsets, pip):
    (reception := Reception("vmc")).expect(own_bones(pip).rest)
    got = heard(reception, vmc.encode(danced(1.3), 0, rest=replace(vmc.MANNEQUIN, offsets=offsets)))
    assert degrees_between(got.rotations, danced(1.3).rotations).max() < 0.05
