"""Sorts packets by sender into performers' poses and faces, and counts what it drops. Its memory is bounded."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from viewer.live.face import FaceArrival
from viewer.live.mocopi import MocopiDecoder
from viewer.live.pose import Arrival, MalformedError
from viewer.live.vmc import VmcDecoder
from viewer.motion.retarget.rest_pose import RestPose
from viewer.scene.live import Host

MAX_PERFORMERS = 8
MAX_PACKET = 32_768  # bytes
MOST_BYTES, PACKET_COST = 3_000_000, 120  # a second from one sender, and what each packet counts for beyond its size
MOST_POSES = 300  # a second, and as many faces
BURST = 0.25  # seconds' worth of either that may come at once
GONE = 0.3  # seconds of silence, after which a new port at the same address is that sender, restarted
DECODERS = {"vmc": VmcDecoder, "mocopi": MocopiDecoder}

Source = tuple[str, int]
News = list[tuple[int, Arrival | FaceArrival]]  # each with its performer's number


@dataclass
class _Allowance:
    rate: float
    spent_until: float = -math.inf

    def grants(self, amount: float, now: float) -> bool:
        if self.spent_until > now + BURST:
            return False
        self.spent_until = max(self.spent_until, now) + amount / self.rate
        return True


class _Sender:
    def __init__(self, source: Source, protocol: str, expected: RestPose | None) -> None:
        self.source, self.heard = source, -math.inf
        self.decoder: VmcDecoder | MocopiDecoder = DECODERS[protocol]()  # type: ignore[assignment]
        self.bytes = _Allowance(MOST_BYTES)
        self.arrivals = {Arrival: _Allowance(MOST_POSES), FaceArrival: _Allowance(MOST_POSES)}
        self.expect(expected)

    def expect(self, rest: RestPose | None) -> None:
        if isinstance(self.decoder, VmcDecoder):
            self.decoder.expect(rest)


class Reception:
    def __init__(self, protocol: str, only_from: Host | None = None) -> None:
        self.dropped = Counter[str]()  # by cause
        self._protocol, self._only_from = protocol, only_from and str(only_from)
        self._senders: list[_Sender] = []
        self._strangers = _Allowance(MOST_BYTES)  # shared by all who have sent no pose yet
        self._expected: RestPose | None = None

    @property
    def deadline(self) -> float:
        """At which `flush` is due."""
        return min((sender.decoder.deadline for sender in self._senders), default=math.inf)

    def expect(self, rest: RestPose | None) -> None:
        """The avatar on show. A VMC sender with the same bones is read against its rest pose."""
        self._expected = rest
        for sender in self._senders:
            sender.expect(rest)

    def feed(self, packet: bytes, source: Source, now: float) -> News:
        sender = next((each for each in self._senders if each.source == source), None)
        if self._only_from and source[0].removeprefix("::ffff:") != self._only_from:
            return self._drop("from elsewhere")
        if len(packet) > MAX_PACKET:
            return self._drop("oversized")
        if not (sender.bytes if sender else self._strangers).grants(len(packet) + PACKET_COST, now):
            return self._drop("in floods")
        sender = sender or _Sender(source, self._protocol, self._expected)
        try:
            arrivals = sender.decoder.feed(packet, now)
        except MalformedError:
            return self._drop("malformed")
        if sender.decoder.skipped:
            self.dropped["malformed"] += sender.decoder.skipped
        if arrivals or sender.decoder.deadline < math.inf:
            sender.heard = now
            if sender not in self._senders and not self._seat(sender, now):
                return self._drop("from too many senders")
        return self._allowed(sender, arrivals, now)

    def flush(self, now: float) -> News:
        due = (sender for sender in self._senders if sender.decoder.deadline <= now)
        return [news for sender in due for news in self._allowed(sender, sender.decoder.flush(now), now)]

    def _allowed(self, sender: _Sender, arrivals: Sequence[Arrival | FaceArrival], now: float) -> News:
        news = [(self._senders.index(sender), it) for it in arrivals if sender.arrivals[type(it)].grants(1, now)]
        self.dropped += Counter({"in floods": len(arrivals) - len(news)})
        return news

    def _seat(self, sender: _Sender, now: float) -> bool:
        silent = [each for each in self._senders if each.heard < now - GONE]
        former = [each for each in silent if each.source[0] == sender.source[0]]
        if not former and len(self._senders) < MAX_PERFORMERS:
            self._senders.append(sender)
        elif silent:
            self._senders[self._senders.index((former or silent)[0])] = sender
        return sender in self._senders

    def _drop(self, cause: str) -> News:
        self.dropped[cause] += 1
        return []
