"""A small jitter buffer: from poses that come unevenly, or not at all, to smooth motion a moment late."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass

import numpy as np

from viewer.live.pose import AT_EASE, Arrival, Pose
from viewer.math.filters import smoothstep

DELAYS, DELAY_FRAMES = (0.02, 0.04), 1.9  # seconds, and the sender's frames within those: one may be lost unseen
FOLLOWING = 0.1  # the share of its lateness by which each pose moves the sender's clock
COASTING = 0.06  # seconds for which motion runs on past the last pose
LOST = 0.4  # seconds of silence
RESTING, RESUMING = 1.0, 0.35  # seconds to ease to rest, and back
CLUMP, CLOSEST = 4, 0.8  # poses that are spread out again, to that many frames apart
KEPT = 120  # poses


@dataclass(frozen=True)
class Health:
    rate: float  # poses a second, as they are sent
    loss: float  # from 0 to 1
    delay: float  # seconds from a pose's arrival to its showing
    is_lost: bool


class JitterBuffer:
    def __init__(self) -> None:
        self.heard = -math.inf  # when the last pose came
        self._stamps: list[float] = []  # evened out, and rising
        self._poses: list[Pose] = []
        self._counts: deque[tuple[int, float]] = deque(maxlen=KEPT)  # the number and arrival of each
        self._number, self._period = 0, 1 / 60
        self._resumed, self._resumed_from = -math.inf, AT_EASE

    def add(self, arrival: Arrival) -> float | None:
        """Returns the best guess at when it was sent, or None for a repeat."""
        now = arrival.time
        if now > self.heard + LOST or abs((arrival.number or self._number) - self._number) > KEPT:
            self._resumed_from, self._resumed = self.pose_at(now), now
            self._stamps, self._poses, self._number = [], [], (arrival.number or 0) - 1
            self._counts.clear()
        last = self._stamps[-1] if self._stamps else now - self._period
        number = self._number + max(int((now - last) / self._period + 0.35), 1)
        number = number if arrival.number is None else arrival.number
        if any(number == seen for seen, _ in self._counts):
            return None
        self.heard, stamp = now, last + (number - self._number) * self._period
        if number > self._number:
            stamp += (now - stamp) * max(FOLLOWING, 1 / (1 + len(self._counts)))
            stamp, self._number = max(min(max(stamp, now - self._period), now + 0.004), last + 1e-4), number
        place, pose = bisect_left(self._stamps, stamp), self._mended(arrival, stamp)
        self._stamps.insert(place, stamp)
        self._poses.insert(place, pose)
        for index in range(place, max(place - CLUMP, 0), -1):  # those that came in a clump were late
            self._stamps[index - 1] = min(self._stamps[index - 1], self._stamps[index] - CLOSEST * self._period)
        del self._stamps[:-KEPT], self._poses[:-KEPT]
        self._counts.append((number, now))
        self._measure_period(is_numbered=arrival.number is not None)
        return now if arrival.number is None else stamp

    @property
    def delay(self) -> float:
        return min(max(DELAY_FRAMES * self._period, DELAYS[0]), DELAYS[1])

    def health(self, now: float) -> Health:
        sent = round((self.heard - self._counts[0][1]) / self._period) + 1 if self._counts else 1
        return Health(1 / self._period, max(1 - len(self._counts) / sent, 0), self.delay, now > self.heard + LOST)

    def pose_at(self, now: float) -> Pose:
        if not self._poses:
            return AT_EASE
        pose = self._followed(now - self.delay)
        if now < self._resumed + RESUMING:
            pose = self._resumed_from.towards(pose, float(smoothstep((now - self._resumed) / RESUMING)))
        if now > self.heard + LOST:
            rest = Pose(AT_EASE.rotations, pose.hips * (1, 0, 1) + AT_EASE.hips)
            pose = pose.towards(rest, float(smoothstep((now - self.heard - LOST) / RESTING)))
        return pose

    def _followed(self, time: float) -> Pose:
        after = min(bisect_left(self._stamps, time), len(self._stamps) - 1)
        if after == 0:
            return self._poses[0]
        start, end = self._stamps[after - 1 : after + 1]
        if time > end:
            time, start = end + COASTING * math.tanh((time - end) / COASTING), min(start, end - self._period)
        return self._poses[after - 1].towards(self._poses[after], (time - start) / max(end - start, 1e-6))

    def _mended(self, arrival: Arrival, stamp: float) -> Pose:
        """Bones that were lost go on as they were going."""
        if not (arrival.lost and self._poses):
            return arrival.pose
        guess, lost, rotations = self._followed(stamp), list(arrival.lost), arrival.pose.rotations.copy()
        rotations[lost] = guess.rotations[lost]
        return Pose(rotations, guess.hips if 0 in lost else arrival.pose.hips)

    def _measure_period(self, is_numbered: bool) -> None:
        """With no numbers, a long wait may be a loss, so only the usual waits count."""
        numbers, times = np.array(self._counts).T
        if len(times) > 1:
            if is_numbered:
                period = np.ptp(times) / np.ptp(numbers)
            else:
                waits = np.diff(times)
                usual = np.sort(waits)[len(waits) // 2]
                period = waits[np.abs(waits - usual) <= 0.5 * usual].mean()
            self._period = float(np.clip(period, 1 / 300, LOST))
