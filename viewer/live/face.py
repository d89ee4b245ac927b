"""Live faces: VMC's blend shape messages, assembled into samples, buffered, mirrored and mapped to expressions.

Faces are handled apart from poses, since a sender may send them at another rate, only when they change, or alone.
"""

import math
import re
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from viewer.live.jitter import BUFFER_SIZE, FADE_OUT, LOSS_TIMEOUT, MAX_DELAY, StreamHealth
from viewer.math.filters import smoothstep
from viewer.motion.face import Face, expression_name

MAX_SHAPES, MAX_NAME_LENGTH = 256, 64
FACE_DELAY = MAX_DELAY  # the playout delay, in seconds
# Seconds from a face's first value until it counts as complete, while Apply is expected and once one has been missed.
APPLY_TIMEOUT, NO_APPLY_TIMEOUT = 0.05, 0.012

_SIDE = re.compile(r"left|right|(?<=[_. ])[lr]$", re.IGNORECASE)
_SIDE_PAIRS = [("left", "right"), ("right", "left"), ("l", "r"), ("r", "l")]
_OTHER_SIDE = {case(side): case(other) for side, other in _SIDE_PAIRS for case in (str.lower, str.title, str.upper)}
_SIDED_PREFIXES = ("blink", "look", "wink", "eye", "brow", "cheek", "nose", "mouth", "jaw")  # VRM's and ARKit's

BlendShapes = Mapping[str, float]  # weights from 0 to 1, by name as the sender spells it; other receivers mind case


@dataclass(frozen=True, eq=False)
class FaceSample:
    """All of a sender's blend shapes at one moment."""

    shapes: BlendShapes
    time: float  # of arrival, in `perf_counter` seconds


class FaceAssembler:
    """Assembles one sender's blend shape messages into samples. Each weight holds until it is sent again.

    VMC's Apply message completes a sample. So does a repeated name or a timeout, since Apply may be lost or never sent.
    Each method returns the samples that it completed.
    """

    def __init__(self) -> None:
        self.deadline = math.inf  # at which `flush` is due
        self._shapes: dict[str, float] = {}
        self._pending: set[str] = set()  # the names that were set since the last sample
        self._sample_time, self._timeout = 0.0, APPLY_TIMEOUT

    def set(self, name: str, weight: float, now: float) -> list[FaceSample]:
        """Sets a weight, clamped to 0..1. One that is not finite, or whose name is past a limit, is ignored."""
        has_room = name in self._shapes or len(self._shapes) < MAX_SHAPES
        if not (has_room and 0 < len(name) <= MAX_NAME_LENGTH and math.isfinite(weight)):
            return []
        samples = self.flush() if name in self._pending else []
        if not self._pending:
            self._sample_time, self.deadline = now, now + self._timeout
        self._pending.add(name)
        self._shapes[name] = min(max(float(weight), 0.0), 1.0)
        return samples

    def apply(self, now: float) -> list[FaceSample]:
        """Completes the sample on an Apply message."""
        self._sample_time = now
        samples, self._timeout = self.flush(), APPLY_TIMEOUT
        return samples

    def flush(self) -> list[FaceSample]:
        """Completes the sample without one."""
        self._pending, self.deadline, self._timeout = set(), math.inf, NO_APPLY_TIMEOUT
        return [FaceSample(dict(self._shapes), self._sample_time)] if self._shapes else []


class FaceBuffer:
    """The jitter buffer of one sender's faces. It interpolates between them, `FACE_DELAY` late."""

    def __init__(self) -> None:
        self.last_arrival = -math.inf  # of a face
        self.is_tracked = False  # whether a shape has ever been above 0; a sender that tracks no face sends all as 0
        self._last_activity = -math.inf  # the arrival of a face or a pose
        self._keyframes: deque[FaceSample] = deque(maxlen=BUFFER_SIZE)
        self._arrival_times: deque[float] = deque(maxlen=BUFFER_SIZE)  # not every keyframe is an arrival

    def add(self, sample: FaceSample) -> None:
        self.last_arrival = now = sample.time
        self.is_tracked |= any(sample.shapes.values())
        self._arrival_times.append(now)
        self._add_keyframe(sample.shapes, now)
        self._last_activity = max(self._last_activity, now)

    def keep_alive(self, now: float) -> None:
        """Notes that the sender is still there, so that its face holds. A face that was already lost stays at rest."""
        if self._keyframes and now > self._last_activity + LOSS_TIMEOUT:
            self._add_keyframe(dict.fromkeys(self._keyframes[-1].shapes, 0.0), now)
        self._last_activity = max(self._last_activity, now)

    def shapes_at(self, now: float) -> BlendShapes:
        """The weights to show at `now`. They ease to 0 while the stream is lost."""
        if not (keyframes := self._keyframes):
            return {}
        time = now - FACE_DELAY
        index = bisect_right(keyframes, time, key=lambda keyframe: keyframe.time)
        before, after = keyframes[max(index - 1, 0)], keyframes[min(index, len(keyframes) - 1)]
        fraction = 1.0 if before is after else (time - before.time) / (after.time - before.time)
        gain = 1 - float(smoothstep((now - self._last_activity - LOSS_TIMEOUT) / FADE_OUT))
        return {
            name: gain * ((1 - fraction) * before.shapes.get(name, 0) + fraction * after.shapes.get(name, 0))
            for name in {**before.shapes, **after.shapes}
        }

    def health(self, now: float) -> StreamHealth:
        """Statistics over the last second of faces. The loss is 0, since a lost face looks like one never sent."""
        recent = [time for time in self._arrival_times if time > self.last_arrival - 1]
        span = self.last_arrival - recent[0] if recent else 0
        rate = (len(recent) - 1) / span if span else 0
        return StreamHealth(rate, 0, FACE_DELAY, now > self._last_activity + LOSS_TIMEOUT)

    def _add_keyframe(self, shapes: BlendShapes, now: float) -> None:
        """After a gap, the face on show is keyed first, so that the change starts from it with no jump."""
        if not self._keyframes or self._keyframes[-1].time < now - FACE_DELAY:
            self._keyframes.append(FaceSample(self.shapes_at(now), now - FACE_DELAY))
        self._keyframes.append(FaceSample(shapes, max(now, self._keyframes[-1].time)))


def mirror_shapes(shapes: BlendShapes) -> BlendShapes:
    """Swaps left and right. A name that only looks sided, such as "Fright", has no counterpart and stays."""

    def mirror_name(name: str) -> str:
        other = _SIDE.sub(lambda side: _OTHER_SIDE.get(side[0], side[0]), name)
        return other if other in shapes or name.lower().startswith(_SIDED_PREFIXES) else name

    return {mirror_name(name): weight for name, weight in shapes.items()}


def shapes_to_face(shapes: BlendShapes) -> Face:
    """Renames blend shapes to expressions. Of two names for one expression, such as "A" and "aa", the stronger wins."""
    return {expression_name(name): shapes[name] for name in sorted(shapes, key=shapes.__getitem__)}
