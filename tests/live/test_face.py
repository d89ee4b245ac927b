"""Blend shapes, from packets to the faces that a scene is shown, and on to another app."""

import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from pythonosc.osc_message_builder import build_msg

from tests.support.desktop import until
from tests.support.scenes import player
from tests.support.streams import bundle, free_port, standing_pose
from viewer.app.document import Document
from viewer.app.live_mocap import LiveMocap
from viewer.app.notices import Notices
from viewer.live import face, vmc
from viewer.live.face import FaceSample
from viewer.live.network import Demultiplexer, MocapListener, VmcSender
from viewer.live.performer import LivePerformer, active_performers
from viewer.scene.events import LiveInput
from viewer.scene.live import Address, streams_of

APPLY = build_msg(vmc.APPLY_ADDRESS, []).dgram
BONES = vmc.encode(standing_pose(1), 0)


def shape_message(*arguments):
    return build_msg(vmc.SHAPE_ADDRESS, list(arguments)).dgram


def simulate(events, times):
    """The performers on stage at each time. An event is a time, a packet, and perhaps a sender's port."""
    demux, senders, events = Demultiplexer("vmc"), {}, sorted(events, key=lambda event: event[0])

    def add_samples(numbered):
        for number, sample in numbered:
            senders.setdefault(number, LivePerformer()).add(sample)

    for now in times:
        while events and events[0][0] <= now:
            when, packet, *port = events.pop(0)
            add_samples(demux.flush(when) + demux.feed(packet, ("a", *port), when))
        add_samples(demux.flush(now))
        yield now, active_performers(list(senders.values()))
    assert not demux.dropped


def weights_at(events, times, name):
    faces = (stage[0].face.shapes_at(now) if stage else {} for now, stage in simulate(events, times))
    return np.array([each.get(name, 0) for each in faces])


def at_60_fps(packets, start, end, port=1):
    return [(when, packet, port) for when in np.arange(start, end, 1 / 60) for packet in packets]


def receive_all(*packets):
    demux = Demultiplexer("vmc")
    numbered = [each for packet in packets for each in demux.feed(packet, ("a", 1), 0)] + demux.flush(1)
    return [sample for _, sample in numbered]


@pytest.mark.parametrize("applies", [True, False])
@pytest.mark.parametrize("lag", [-0.004, 0.008, None], ids=["before its bones", "after them", "alone"])
def test_a_face_moves_smoothly_and_on_time_however_it_is_sent(lag, applies):
    events = []
    for when in np.arange(0, 1, 1 / 30):
        events += [
            (when + (lag or 0), each)
            for each in [shape_message("A", when), shape_message("Joy", 0.0), *[APPLY] * applies]
        ]
        events += [(when, packet) for packet in BONES if lag]
    times = np.arange(0.2, 0.95, 1 / 144)
    np.testing.assert_allclose(weights_at(events, times, "A"), times - face.FACE_DELAY - (lag or 0), atol=0.007)


def test_the_values_of_one_face_show_together_though_their_packets_are_apart():
    events = [(0, shape_message("Blink_L", 1.0)), (0.03, shape_message("Blink_R", 1.0)), (0.03, APPLY)]
    left, right = (weights_at(events, np.arange(0, 0.2, 0.005), name) for name in ("Blink_L", "Blink_R"))
    assert left.tolist() == right.tolist()
    assert left[-1] == 1


def test_a_value_sent_once_holds_while_bones_come_and_changes_without_a_jump():
    changes = [(when, bundle(shape_message("Joy", weight), APPLY), 1) for when, weight in ((0.2, 1.0), (1.5, 0.25))]
    joy = weights_at(at_60_fps(BONES, 0, 2) + changes, np.arange(400) / 200, "Joy")
    assert (joy[39], joy[50], joy[299], joy[310], joy[-1]) == pytest.approx((0, 1, 1, 0.25, 0.25))
    assert np.abs(np.diff(joy)).max() < 0.13


@pytest.mark.parametrize(
    ("returning", "weight"), [([shape_message("A", 1.0), APPLY], 1), (BONES, 0)], ids=["face", "bones"]
)
def test_a_lost_face_eases_to_rest_and_returns_only_if_it_is_sent_again(returning, weight):
    events = at_60_fps([shape_message("A", 1.0), APPLY], 0, 0.5) + at_60_fps(returning, 2.5, 3)
    mouth = weights_at(events, np.arange(180) / 60, "A")
    assert (mouth[50], mouth[120], mouth[-1]) == pytest.approx((1, 0, weight))
    assert np.abs(np.diff(mouth[30:140])).max() < 0.04


def test_a_sender_of_faces_stands_at_ease_until_it_can_lend_them_to_a_sender_of_bones():
    events = at_60_fps([shape_message("A", 1.0), APPLY], 0, 1, port=1) + at_60_fps(BONES, 0.5, 1, port=2)
    seen = [
        (it.body.pose_at(now).hips[0], it.face.shapes_at(now)["A"], it.health(now).rate, it.health(now).is_lost)
        for now, (it,) in simulate(events, [0.4, 0.95])
    ]
    np.testing.assert_allclose(seen, [(0, 1, 60, False), (1, 1, 60, False)], atol=1e-4)


def test_senders_of_both_keep_their_own_faces():
    events = [it for port in (1, 2) for it in at_60_fps([*BONES, shape_message("A", port / 2), APPLY], 0, 0.2, port)]
    assert [[it.face.shapes_at(now) for it in stage] for now, stage in simulate(events, [0.3])] == [
        [{"A": 0.5}, {"A": 1}]
    ]


def test_values_are_clamped_and_a_bad_one_costs_nothing_else():
    bad = [
        shape_message("A", np.nan),
        shape_message("I", np.inf),
        shape_message("U"),
        shape_message("E", "x"),
        shape_message(1, 1.0),
        shape_message("x" * 65, 1.0),
    ]
    bad += [shape_message("zzz", 1.0).replace(b"zzz", b"\x82\xa0\xff")]
    good = [
        shape_message("A", 0.5),
        shape_message("Joy", 100.0),
        shape_message("Fun", -1.0),
        shape_message("まばたき", 1, "extra"),
    ]
    sample, pose = receive_all(bundle(*BONES, *good, *bad, APPLY))
    assert sample.shapes == {"A": 0.5, "Joy": 1, "Fun": 0, "まばたき": 1}
    assert pose.pose.hips[0] == 1


def test_names_are_bounded_and_those_that_are_known_still_move():
    *_, last = receive_all(
        *(shape_message(f"name{index}", 1.0) for index in range(1000)), shape_message("name0", 0.5), APPLY
    )
    assert (len(last.shapes), last.shapes["name0"]) == (face.MAX_SHAPES, 0.5)


def test_a_flood_of_faces_costs_no_poses():
    samples = receive_all(*[bundle(shape_message("A", 1.0), APPLY)] * 500, *BONES)
    assert 1 < sum(isinstance(each, FaceSample) for each in samples) < 100
    assert samples[-1].pose.hips[0] == 1


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_blend_shapes_give_sound_weights(seed, warnings):
    random, faces = np.random.default_rng(seed), []
    for _ in range(300):
        packet = bytearray(bundle(shape_message("Blink_L", 0.5), shape_message("A", 0.25), APPLY))
        for place in random.integers(16, len(packet), 2):
            packet[place] = random.choice([random.integers(256), *b"\0sifdbrtmhTN[]"])
        faces += receive_all(bytes(packet))
    assert len(faces) > 100
    assert all(isinstance(name, str) and 0 <= weight <= 1 for each in faces for name, weight in each.shapes.items())


def test_a_mirror_swaps_the_names_of_sides_and_no_others():
    names = {"Blink_L": "Blink_R", "lookRight": "lookLeft", "eyeBlinkLeft": "eyeBlinkRight", "BLINK_R": "BLINK_L"}
    names |= {"LeftEar": "RightEar", "RightEar": "LeftEar", "Fright": "Fright", "Blink": "Blink", "A": "A"}
    shapes = {name: index / 10 for index, name in enumerate(names)}
    assert face.mirror_shapes(shapes) == {names[name]: weight for name, weight in shapes.items()}


def test_either_version_s_names_make_one_face():
    assert face.shapes_to_face({"A": 0.7, "aa": 0, "Blink_L": 1, "MyWink": 0.2}) == {
        "aa": 0.7,
        "blinkleft": 1,
        "mywink": 0.2,
    }


def test_a_face_reaches_the_scene_mirrored_and_goes_on_in_the_sender_s_spelling():
    def frame(shapes):
        sender.send(standing_pose(0), shapes)
        live_mocap.update(now := time.perf_counter())
        present = LiveInput(bodies=live_mocap.bodies(), clock=now, faces=live_mocap.faces(now))
        live_mocap.send(scene, present)
        passed_on.extend(it.shapes for _, it in onward.poll() if isinstance(it, FaceSample))
        return present.faces

    ours, theirs, passed_on = Address.parse(str(free_port()), 0), Address.parse(str(free_port()), 0), []
    scene = player(live="vmc", listen=str(ours), send=str(theirs), mirror=True)
    host = SimpleNamespace(scene=scene, job=None, transport=SimpleNamespace(time=0.0, playing=False))
    host.document = Document(allowed_streams=streams_of(scene.settings))
    with (
        closing(LiveMocap(host, None, Notices())) as live_mocap,
        closing(MocapListener("vmc", theirs)) as onward,
        closing(VmcSender(ours)) as sender,
    ):
        until(lambda: frame({"Blink_L": 0, "Joy": 0}) == ({},), "a face that is not tracked yet")
        until(lambda: frame({"Blink_L": 1, "Joy": 0.5}) == ({"blinkright": 1, "happy": 0.5},), "a wink")
        until(lambda: frame({"Blink_L": 1, "Joy": 0.5}) and {"Blink_R": 1, "Joy": 0.5} in passed_on, "it to go on")
        until(lambda: frame({"Joy": 0.5}) == ({"blinkright": 0, "happy": 0.5},), "the wink to end")
