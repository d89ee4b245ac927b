"""Live mocap over UDP: the listening process, its sorting and rate limiting of packets, and the VMC sender."""

import errno
import logging
import math
import multiprocessing
import os
import select
import signal
import socket
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from multiprocessing.connection import Connection

import psutil

from viewer.errors import UserError
from viewer.live.face import BlendShapes, FaceSample
from viewer.live.mocopi import MocopiDecoder
from viewer.live.pose import MalformedPacketError, Pose, PoseSample
from viewer.live.vmc import MANNEQUIN_REST, VmcDecoder, encode
from viewer.motion.retarget.rest_pose import RestPose
from viewer.scene.live import Address, Host

DECODERS: dict[str, type[VmcDecoder | MocopiDecoder]] = {"vmc": VmcDecoder, "mocopi": MocopiDecoder}
REPORT_INTERVAL = 0.25  # seconds between the listening process's reports while nothing arrives
MAX_REPORTS_PER_POLL = 200
RECEIVE_BUFFER_BYTES = 1_000_000
MAX_PERFORMERS = 8
MAX_PACKET_BYTES = 32_768
MAX_BYTE_RATE = 3_000_000  # a second, from one sender
PACKET_OVERHEAD = 120  # bytes that each packet counts for, beyond its size
MAX_SAMPLE_RATE = 300  # poses a second from one sender, and as many faces
MAX_BURST_DURATION = 0.25  # seconds' worth of either rate that may arrive at once
RECONNECT_TIMEOUT = 0.3  # seconds of silence, after which a new port on the same host is that sender, restarted

Endpoint = tuple[str, int]  # a host and a port
Samples = list[tuple[int, PoseSample | FaceSample]]  # each with its performer's number


class MocapListener:
    """Receives mocap over UDP in a process of its own, so that drawing delays no timestamp and a flood no frame."""

    def __init__(self, protocol: str, address: Address, only_from: Host | None = None) -> None:
        self.dropped = Counter[str]()  # packets, by cause
        self._avatar_rest: RestPose | None = None
        context = multiprocessing.get_context("spawn")
        with _bind_socket(address) as udp:
            self._connection, child_end = context.Pipe()
            arguments = (child_end, udp, Demultiplexer(protocol, only_from))
            self._process = context.Process(target=_listen, args=arguments, name="live", daemon=True)
            self._process.start()
            child_end.close()

    def set_avatar_rest(self, rest: RestPose | None) -> None:
        """Gives the rest pose of the avatar on show. It is cheap to call each frame, since only a change is sent."""
        if rest is not self._avatar_rest:
            self._avatar_rest = rest
            with suppress(OSError):  # `poll` reports that the process has stopped
                self._connection.send(rest)

    def poll(self) -> Samples:
        """The samples that have arrived since the last call. It never blocks, and raises `UserError` if the process
        died."""
        samples: Samples = []
        try:
            for _ in range(MAX_REPORTS_PER_POLL):
                if not self._connection.poll():
                    break
                received, self.dropped = self._connection.recv()
                samples += received
        except (EOFError, OSError):
            raise UserError("Listening stopped unexpectedly, and starts again.") from None
        return samples

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.join()


def _listen(connection: Connection, udp: socket.socket, demux: "Demultiplexer") -> None:
    """The listening process's main function. It ends when a report fails because the main process has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()  # python-osc logs what it cannot read
    udp.setblocking(False)
    last_report = 0.0
    try:
        while True:
            timeout = min(demux.deadline - time.perf_counter(), REPORT_INTERVAL)
            is_ready, now, samples = select.select([udp], [], [], max(timeout, 0))[0], time.perf_counter(), []
            while connection.poll():
                demux.set_avatar_rest(connection.recv())
            if is_ready:
                with suppress(BlockingIOError, ConnectionError):
                    packet, source = udp.recvfrom(65_536)
                    samples = demux.feed(packet, source[:2], now)
            samples += demux.flush(now)
            if samples or now > last_report + REPORT_INTERVAL:
                last_report = now
                connection.send((samples, demux.dropped))
    finally:
        os._exit(0)


@dataclass
class _RateLimiter:
    """A leaky bucket that drains at `rate` a second, and holds `MAX_BURST_DURATION` seconds' worth."""

    rate: float
    empty_at: float = -math.inf

    def allow(self, amount: float, now: float) -> bool:
        """Adds `amount` to the bucket and returns True, unless the bucket is full."""
        if self.empty_at > now + MAX_BURST_DURATION:
            return False
        self.empty_at = max(self.empty_at, now) + amount / self.rate
        return True


class _Peer:
    """The decoder and the rate limits of one sender."""

    def __init__(self, source: Endpoint, protocol: str, avatar_rest: RestPose | None) -> None:
        self.source, self.last_arrival = source, -math.inf
        self.decoder = DECODERS[protocol]()
        self.byte_limit = _RateLimiter(MAX_BYTE_RATE)
        self.sample_limits = {PoseSample: _RateLimiter(MAX_SAMPLE_RATE), FaceSample: _RateLimiter(MAX_SAMPLE_RATE)}
        self.decoder.set_avatar_rest(avatar_rest)


class Demultiplexer:
    """Sorts packets by sender, decodes them into performers' samples, and counts what it drops. Memory is bounded."""

    def __init__(self, protocol: str, only_from: Host | None = None) -> None:
        self.dropped = Counter[str]()  # by cause, worded for the panel
        self._protocol, self._only_from = protocol, only_from and str(only_from)
        self._peers: list[_Peer] = []  # by performer number
        self._newcomer_limit = _RateLimiter(MAX_BYTE_RATE)  # shared by all senders that are not performers yet
        self._avatar_rest: RestPose | None = None

    @property
    def deadline(self) -> float:
        """The time at which `flush` is due."""
        return min((peer.decoder.deadline for peer in self._peers), default=math.inf)

    def set_avatar_rest(self, rest: RestPose | None) -> None:
        """Gives the rest pose of the avatar on show. A VMC sender with the same bones is read against it."""
        self._avatar_rest = rest
        for peer in self._peers:
            peer.decoder.set_avatar_rest(rest)

    def feed(self, packet: bytes, source: Endpoint, now: float) -> Samples:
        """Returns the samples that a packet completes."""
        peer = next((peer for peer in self._peers if peer.source == source), None)
        if self._only_from and source[0].removeprefix("::ffff:") != self._only_from:
            return self._drop("from elsewhere")
        if len(packet) > MAX_PACKET_BYTES:
            return self._drop("oversized")
        if not (peer.byte_limit if peer else self._newcomer_limit).allow(len(packet) + PACKET_OVERHEAD, now):
            return self._drop("in floods")
        peer = peer or _Peer(source, self._protocol, self._avatar_rest)
        try:
            samples = peer.decoder.feed(packet, now)
        except MalformedPacketError:
            return self._drop("malformed")
        if peer.decoder.skipped_messages:
            self.dropped["malformed"] += peer.decoder.skipped_messages
        if samples or peer.decoder.deadline < math.inf:
            peer.last_arrival = now
            if peer not in self._peers and not self._admit(peer, now):
                return self._drop("from too many senders")
        return self._limit_rate(peer, samples, now)

    def flush(self, now: float) -> Samples:
        """Completes and returns the samples whose deadline has passed."""
        due = (peer for peer in self._peers if peer.decoder.deadline <= now)
        return [sample for peer in due for sample in self._limit_rate(peer, peer.decoder.flush(now), now)]

    def _limit_rate(self, peer: _Peer, samples: Sequence[PoseSample | FaceSample], now: float) -> Samples:
        allowed = [sample for sample in samples if peer.sample_limits[type(sample)].allow(1, now)]
        self.dropped += Counter({"in floods": len(samples) - len(allowed)})
        return [(self._peers.index(peer), sample) for sample in allowed]

    def _admit(self, peer: _Peer, now: float) -> bool:
        """Gives a new sender a number if it can: a silent one's on the same host, a new one, or any silent one's."""
        silent = [other for other in self._peers if other.last_arrival < now - RECONNECT_TIMEOUT]
        same_host = [other for other in silent if other.source[0] == peer.source[0]]
        if not same_host and len(self._peers) < MAX_PERFORMERS:
            self._peers.append(peer)
        elif silent:
            self._peers[self._peers.index((same_host or silent)[0])] = peer
        return peer in self._peers

    def _drop(self, cause: str) -> Samples:
        self.dropped[cause] += 1
        return []


class VmcSender:
    """Sends poses and faces to a VMC receiver. It never blocks."""

    def __init__(self, address: Address) -> None:
        self.address, self._start_time = address, time.perf_counter()
        self._socket = _open_socket(address)
        self._last_shapes: BlendShapes = {}

    def send(self, pose: Pose, shapes: BlendShapes | None = None, rest: RestPose = MANNEQUIN_REST) -> None:
        """Sends one frame. Receivers hold a blend shape's weight, so one that is no longer given is sent once as 0."""
        previous, self._last_shapes = self._last_shapes, shapes or {}
        sender_time = (time.perf_counter() - self._start_time) % 3600  # it is sent in single precision
        try:
            for packet in encode(pose, sender_time, {**dict.fromkeys(previous, 0.0), **self._last_shapes}, rest):
                with suppress(BlockingIOError, ConnectionError):  # a full queue, or nobody listening yet
                    self._socket.sendto(packet, (str(self.address.host), self.address.port))
        except OSError as error:
            raise UserError(f"Nothing can be sent to {self.address} ({error.strerror}). Check the address.") from None

    def close(self) -> None:
        self._socket.close()


def local_addresses() -> tuple[Host, ...]:
    """This computer's IPv4 addresses, without loopback."""
    entries = (entry for nic in psutil.net_if_addrs().values() for entry in nic if entry.family == socket.AF_INET)
    return tuple(host for entry in entries if not (host := ip_address(entry.address)).is_loopback)


def _open_socket(address: Address) -> socket.socket:
    """Opens a non-blocking UDP socket of the address's family."""
    try:
        udp = socket.socket(socket.AF_INET6 if address.host.version == 6 else socket.AF_INET, socket.SOCK_DGRAM)
    except OSError as error:
        raise UserError(f"{address} cannot be used on this computer ({error.strerror}). Choose another.") from None
    udp.setblocking(False)
    return udp


def _bind_socket(address: Address) -> socket.socket:
    udp = _open_socket(address)
    try:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
        udp.bind((str(address.host), address.port))
    except OSError as error:
        udp.close()
        if error.errno == errno.EADDRINUSE:
            advice = "Close the app that has it, or choose another port with --listen and in the sender"
            raise UserError(f"Port {address.port} is busy. {advice}.") from None
        advice = "Give one of this computer's own addresses, and a port over 1023"
        raise UserError(f"Beatstage cannot listen on {address} ({error.strerror}). {advice}.") from None
    return udp
