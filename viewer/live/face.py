"""A performer's face: from VMC's blend shapes to smooth weights a moment late.

Faces travel apart from poses, since a sender may give them at another rate, only when they change, or alone.
"""

import math
import re
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from viewer.live.jitter import DELAYS, KEPT, LOST, RESTING, Health
from viewer.math.filters import smoothstep
from viewer.motion.face import Face, expression_name

Shapes = Mapping[str, float]
"""Weights from 0 to 1, by name as the sender spells it. To other receivers its case matters."""

MOST_SHAPES, LONGEST_NAME = 256, 64
AWAITING_APPLY, UNAPPLIED = 0.05, 0.012  # seconds after a face's first value: if Apply may yet come, and if not
DELAY = DELAYS[1]  # seconds

_SIDE = re.compile(r"left|right|(?<=[_. ])[lr]$", re.IGNORECASE)
_OTHER_SIDE = {
    case(side): case(other)
    for side, other in {"left": "right", "right": "left", "l": "r", "r": "l"}.items()
    for case in (str.lower, str.title, str.upper)
}
_PAIRED = ("blink", "look", "wink", "eye", "brow", "cheek", "nose", "mouth", "jaw")  # VRM's and ARKit's


@dataclass(frozen=True, eq=False)
class FaceArrival:
    shapes: Shapes
    time: float  # by perf_counter


class FaceCollector:
    """One sender's values, each of which holds until it is sent again.

    Apply ends a face. So does a name that comes again, or a short wait, for Apply may be lost or never sent.
    """

    def __init__(self) -> None:
        self.deadline = math.inf  # at which `flush` is due
        self._shapes: dict[str, float] = {}
        self._pending: set[str] = set()
        self._started, self._wait = 0.0, AWAITING_APPLY

    def set(self, name: str, weight: float, now: float) -> list[FaceArrival]:
        has_room = name in self._shapes or len(self._shapes) < MOST_SHAPES
        if not (has_room and 0 < len(name) <= LONGEST_NAME and math.isfinite(weight)):
            return []
        arrivals = self.flush() if name in self._pending else []
        if not self._pending:
            self._started, self.deadline = now, now + self._wait
        self._pending.add(name)
        self._shapes[name] = min(max(float(weight), 0.0), 1.0)
        return arrivals

    def apply(self, now: float) -> list[FaceArrival]:
        self._started = now
        arrivals, self._wait = self.flush(), AWAITING_APPLY
        return arrivals

    def flush(self) -> list[FaceArrival]:
        self._pending, self.deadline, self._wait = set(), math.inf, UNAPPLIED
        return [FaceArrival(dict(self._shapes), self._started)] if self._shapes else []


class FaceBuffer:
    def __init__(self) -> None:
        self.heard = -math.inf  # when the last face came
        self._alive = -math.inf  # when anything last came from its sender
        self._keys: deque[FaceArrival] = deque(maxlen=KEPT)
        self._times: deque[float] = deque(maxlen=KEPT)  # of arrivals, which not all keys are

    def add(self, arrival: FaceArrival) -> None:
        self.heard = now = arrival.time
        self._times.append(now)
        self._turn_to(arrival.shapes, now)
        self._alive = max(self._alive, now)

    def hold(self, now: float) -> None:
        """A pose has come, so the sender is still there, and its face stands. One that was lost stays at rest."""
        if self._keys and now > self._alive + LOST:
            self._turn_to(dict.fromkeys(self._keys[-1].shapes, 0.0), now)
        self._alive = max(self._alive, now)

    def shapes_at(self, now: float) -> Shapes:
        if not self._keys:
            return {}
        time = now - DELAY
        place = bisect_right(self._keys, time, key=lambda key: key.time)
        before, after = self._keys[max(place - 1, 0)], self._keys[min(place, len(self._keys) - 1)]
        share = 1.0 if before is after else (time - before.time) / (after.time - before.time)
        strength = 1 - float(smoothstep((now - self._alive - LOST) / RESTING))
        return {
            name: strength * ((1 - share) * before.shapes.get(name, 0) + share * after.shapes.get(name, 0))
            for name in {**before.shapes, **after.shapes}
        }

    def health(self, now: float) -> Health:
        """Nothing tells a lost face from one that was not sent."""
        recent = [time for time in self._times if time > self.heard - 1]
        span = self.heard - recent[0] if recent else 0
        return Health((len(recent) - 1) / span if span else 0, 0, DELAY, now > self._alive + LOST)

    def _turn_to(self, shapes: Shapes, now: float) -> None:
        """After a gap, the change starts from the face on show, and not from when that was sent."""
        if not self._keys or self._keys[-1].time < now - DELAY:
            self._keys.append(FaceArrival(self.shapes_at(now), now - DELAY))
        self._keys.append(FaceArrival(shapes, max(now, self._keys[-1].time)))


def mirrored(shapes: Shapes) -> Shapes:
    """A name that only sounds like a side's, such as "Fright", has no twin and stays."""

    def twin(name: str) -> str:
        other = _SIDE.sub(lambda side: _OTHER_SIDE.get(side[0], side[0]), name)
        return other if other in shapes or name.lower().startswith(_PAIRED) else name

    return {twin(name): weight for name, weight in shapes.items()}


def as_face(shapes: Shapes) -> Face:
    """Of two names for one expression, such as "A" and "aa", the stronger counts."""
    return {expression_name(name): shapes[name] for name in sorted(shapes, key=shapes.__getitem__)}
