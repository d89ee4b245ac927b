"""What the listener drops, and how it tells senders apart."""

import socket
import struct
from ipaddress import ip_address

import numpy as np
import pytest

from tests.support.streams import (
    SOURCE,
    bone_message,
    joint_positions,
    mocopi_frame,
    mocopi_skeleton,
    receive,
    standing_pose,
)
from viewer.errors import UserError
from viewer.live import vmc
from viewer.live.network import MAX_PERFORMERS, Demultiplexer, MocapListener
from viewer.scene.live import Address


@pytest.mark.parametrize(
    ("protocol", "packet", "cause"),
    [
        ("vmc", b"", "malformed"),
        ("vmc", b"#bundle\0" + bytes(8) + struct.pack(">i", -4), "malformed"),
        ("vmc", bone_message("Hips", 0.0, np.nan, 0.0, 0.0, 0.0, 0.0, 1.0), "malformed"),
        ("vmc", bone_message("Head", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), "malformed"),
        ("vmc", bone_message("Head", 0.0, 0.0, 0.0), "malformed"),
        ("vmc", bone_message("Head", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0) + bytes(40_000), "oversized"),
        ("vmc", mocopi_frame(1), "malformed"),
        ("mocopi", mocopi_frame(1)[:-5], "malformed"),
        ("mocopi", mocopi_frame(1, (np.inf, 0, 0)), "malformed"),
    ],
    ids=range(9),
)
def test_a_bad_packet_is_counted_and_dropped(protocol, packet, cause):
    assert receive(demux := Demultiplexer(protocol), [packet]) == []
    assert demux.dropped == {cause: 1}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("protocol", ["mocopi", "vmc"])
def test_fuzzed_packets_give_a_sound_pose_or_are_dropped(protocol, seed, warnings):
    random, demux = np.random.default_rng(seed), Demultiplexer(protocol)
    good = [mocopi_frame(3), mocopi_skeleton(0.8)] if protocol == "mocopi" else vmc.encode(standing_pose(0), 0)
    samples = []
    for step in range(400):
        packet = bytearray(good[step % len(good)])
        for place in random.integers(0, len(packet), random.integers(1, 5)):
            packet[place : place + random.choice([1, 1, 1, 4])] = random.bytes(random.choice([0, 1, 1, 1, 1, 4]))
        samples += receive(demux, [bytes(packet)], step / 50)
    assert min(len(samples), demux.dropped["malformed"]) > 5
    for sample in samples:
        assert np.abs(joint_positions(sample.pose)).max() < 5000
        np.testing.assert_allclose(np.linalg.norm(sample.pose.rotations, axis=1), 1, atol=1e-4)


def test_a_flood_is_dropped_while_another_performer_is_heard():
    demux, counts = Demultiplexer("mocopi"), [0, 0]
    flood = mocopi_frame(1)
    for step in range(10_000):
        packets = [(flood, SOURCE)] + [(mocopi_frame(step), ("127.0.0.2", 1))] * (step % 200 == 0)
        for packet, source in packets:
            for number, _ in demux.feed(packet, source, step / 10_000):
                counts[number] += 1
    assert counts[0] < 400
    assert counts[1] == 50
    assert demux.dropped["in floods"] == 10_000 - counts[0]


def test_senders_are_performers_up_to_a_limit_and_one_that_restarts_keeps_its_place():
    demux = Demultiplexer("mocopi")
    numbered = [demux.feed(mocopi_frame(1), (f"127.0.0.{host}", 1), 0) for host in range(1, 21)]
    assert [each[0][0] for each in numbered if each] == list(range(MAX_PERFORMERS))
    assert demux.dropped == {"from too many senders": 12}
    assert demux.feed(mocopi_frame(1), ("127.0.0.3", 2), 2)[0][0] == 2


def test_listening_can_be_restricted_to_one_sender():
    demux = Demultiplexer("mocopi", ip_address("127.0.0.2"))
    assert [len(receive(demux, [mocopi_frame(1)], source=(host, 1))) for host in ("127.0.0.1", "127.0.0.2")] == [0, 1]
    assert demux.dropped == {"from elsewhere": 1}


def test_a_busy_port_is_named_with_its_cure():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=f"Port {other.getsockname()[1]} is busy. Close the app"):
            MocapListener("vmc", Address(ip_address("127.0.0.1"), other.getsockname()[1]))
