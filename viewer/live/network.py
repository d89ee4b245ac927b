"""The sockets. Listening has a process of its own: drawing would delay the stamps, and a flood would stall frames."""

import errno
import logging
import multiprocessing
import os
import select
import signal
import socket
import time
from collections import Counter
from contextlib import suppress
from ipaddress import ip_address
from multiprocessing.connection import Connection

import psutil

from viewer.errors import UserError
from viewer.live.face import Shapes
from viewer.live.pose import Pose
from viewer.live.reception import News, Reception
from viewer.live.vmc import MANNEQUIN, encode
from viewer.motion.retarget.rest_pose import RestPose
from viewer.scene.live import Address, Host

REPORT_EVERY = 0.25  # seconds
QUEUE_BYTES = 1_000_000  # that the system holds for us
MOST_NEWS = 200  # messages taken in one frame


class Listener:
    def __init__(self, protocol: str, address: Address, only_from: Host | None = None) -> None:
        self.dropped = Counter[str]()  # by cause
        self._expected: RestPose | None = None
        context = multiprocessing.get_context("spawn")
        with _bound(address) as port:
            self._connection, theirs = context.Pipe()
            arguments = (theirs, port, Reception(protocol, only_from))
            self._process = context.Process(target=_listen, args=arguments, name="live", daemon=True)
            self._process.start()
            theirs.close()

    def expect(self, rest: RestPose | None) -> None:
        """Tells the listening process of the avatar on show, whenever that changes."""
        if rest is not self._expected:
            self._expected = rest
            with suppress(OSError):  # `poll` reports that it has stopped
                self._connection.send(rest)

    def poll(self) -> News:
        """What has come since the last call. It never waits."""
        news: News = []
        try:
            for _ in range(MOST_NEWS):
                if not self._connection.poll():
                    break
                more, self.dropped = self._connection.recv()
                news += more
        except (EOFError, OSError):
            raise UserError("Listening stopped unexpectedly, and starts again.") from None
        return news

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.join()


class VmcSender:
    def __init__(self, address: Address) -> None:
        self.address, self._started = address, time.perf_counter()
        self._socket = _socket_for(address)
        self._shapes: Shapes = {}  # as last sent

    def send(self, pose: Pose, shapes: Shapes | None = None, rest: RestPose = MANNEQUIN) -> None:
        """Receivers hold a blend shape until it comes again, so one that is no longer given goes out once as 0."""
        before, self._shapes = self._shapes, shapes or {}
        seconds = (time.perf_counter() - self._started) % 3600  # its float is single
        try:
            for packet in encode(pose, seconds, {**dict.fromkeys(before, 0.0), **self._shapes}, rest):
                with suppress(BlockingIOError, ConnectionError):  # a full queue, or nobody listening yet
                    self._socket.sendto(packet, (str(self.address.host), self.address.port))
        except OSError as error:
            raise UserError(f"Nothing can be sent to {self.address} ({error.strerror}). Check the address.") from None

    def close(self) -> None:
        self._socket.close()


def own_hosts() -> tuple[Host, ...]:
    """This computer's addresses on its networks."""
    entries = (entry for own in psutil.net_if_addrs().values() for entry in own if entry.family == socket.AF_INET)
    return tuple(host for entry in entries if not (host := ip_address(entry.address)).is_loopback)


def _socket_for(address: Address) -> socket.socket:
    try:
        port = socket.socket(socket.AF_INET6 if address.host.version == 6 else socket.AF_INET, socket.SOCK_DGRAM)
    except OSError as error:
        raise UserError(f"{address} cannot be used on this computer ({error.strerror}). Choose another.") from None
    port.setblocking(False)
    return port


def _bound(address: Address) -> socket.socket:
    port = _socket_for(address)
    try:
        port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, QUEUE_BYTES)
        port.bind((str(address.host), address.port))
    except OSError as error:
        port.close()
        if error.errno == errno.EADDRINUSE:
            cure = "Close the app that has it, or choose another port with --listen and in the sender"
            raise UserError(f"Port {address.port} is busy. {cure}.") from None
        cure = "Give one of this computer's own addresses, and a port over 1023"
        raise UserError(f"Beatstage cannot listen on {address} ({error.strerror}). {cure}.") from None
    return port


def _listen(connection: Connection, port: socket.socket, reception: Reception) -> None:
    """Its regular reports also find out when the main process has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()  # python-osc logs what it cannot read
    port.setblocking(False)
    reported = 0.0
    try:
        while True:
            wait = min(reception.deadline - time.perf_counter(), REPORT_EVERY)
            is_ready, now, news = select.select([port], [], [], max(wait, 0))[0], time.perf_counter(), []
            while connection.poll():
                reception.expect(connection.recv())
            if is_ready:
                with suppress(BlockingIOError, ConnectionError):
                    packet, source = port.recvfrom(65_536)
                    news = reception.feed(packet, source[:2], now)
            news += reception.flush(now)
            if news or now > reported + REPORT_EVERY:
                reported = now
                connection.send((news, reception.dropped))
    finally:
        os._exit(0)
