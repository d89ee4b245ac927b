"""The jitter buffer, which turns poses that arrive unevenly, out of order or not at all into smooth, delayed motion."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass

import numpy as np

from viewer.live.pose import AT_EASE, Pose, PoseSample
from viewer.math.filters import smoothstep

BUFFER_SIZE = 120  # samples
DELAY_FRAMES = 1.9  # the playout delay in the sender's frames, enough to interpolate over one lost pose
CLOCK_GAIN = 0.1  # the fraction of each pose's timing error that corrects the estimate of the sender's clock
MAX_BURST, MIN_SPACING = 4, 0.8  # so many earlier poses are moved back, to be at least that many frames apart
# In seconds:
MIN_DELAY, MAX_DELAY = 0.02, 0.04  # the limits of the playout delay
MAX_EXTRAPOLATION = 0.06  # past the last pose
LOSS_TIMEOUT = 0.4  # of silence, after which the stream is lost
FADE_OUT, FADE_IN = 1.0, 0.35  # to ease to rest when the stream is lost, and back when it returns


@dataclass(frozen=True)
class StreamHealth:
    """Statistics of one sender's stream, for the panel."""

    rate: float  # samples a second, as they are sent
    loss: float  # the fraction that is lost
    delay: float  # the playout delay, in seconds
    is_lost: bool


class JitterBuffer:
    """Buffers one sender's poses. It estimates when each was sent, and interpolates between them a little later."""

    def __init__(self) -> None:
        self.last_arrival = -math.inf
        self._timestamps: list[float] = []  # de-jittered, and rising
        self._poses: list[Pose] = []
        self._arrivals: deque[tuple[int, float]] = deque(maxlen=BUFFER_SIZE)  # sequence numbers and arrival times
        self._last_number, self._period = 0, 1 / 60
        self._resume_time, self._resume_pose = -math.inf, AT_EASE

    @property
    def delay(self) -> float:
        """The playout delay: seconds from a pose's arrival to its showing."""
        return min(max(DELAY_FRAMES * self._period, MIN_DELAY), MAX_DELAY)

    def add(self, sample: PoseSample) -> float | None:
        """Adds a pose. Returns the best estimate of when it was sent, or None if it is a duplicate."""
        now = sample.time
        has_restarted = abs((sample.number or self._last_number) - self._last_number) > BUFFER_SIZE
        if now > self.last_arrival + LOSS_TIMEOUT or has_restarted:
            self._resume_pose, self._resume_time = self.pose_at(now), now
            self._timestamps, self._poses, self._last_number = [], [], (sample.number or 0) - 1
            self._arrivals.clear()
        latest = self._timestamps[-1] if self._timestamps else now - self._period
        number = sample.number
        if number is None:  # inferred from the time since the latest pose
            number = self._last_number + max(int((now - latest) / self._period + 0.35), 1)
        if any(number == seen for seen, _ in self._arrivals):
            return None
        self.last_arrival, timestamp = now, latest + (number - self._last_number) * self._period
        if number > self._last_number:
            timestamp += (now - timestamp) * max(CLOCK_GAIN, 1 / (1 + len(self._arrivals)))
            timestamp = max(min(max(timestamp, now - self._period), now + 0.004), latest + 1e-4)
            self._last_number = number
        self._insert(timestamp, self._conceal_lost_bones(sample, timestamp))
        self._arrivals.append((number, now))
        self._estimate_period(is_numbered=sample.number is not None)
        return now if sample.number is None else timestamp

    def pose_at(self, now: float) -> Pose:
        """The pose to show at `now`. It eases to rest while the stream is lost, and back when it returns."""
        if not self._poses:
            return AT_EASE
        pose = self._interpolate(now - self.delay)
        if now < self._resume_time + FADE_IN:
            pose = self._resume_pose.interpolate(pose, float(smoothstep((now - self._resume_time) / FADE_IN)))
        if now > self.last_arrival + LOSS_TIMEOUT:
            rest = Pose(AT_EASE.rotations, pose.hips * (1, 0, 1) + AT_EASE.hips)
            pose = pose.interpolate(rest, float(smoothstep((now - self.last_arrival - LOSS_TIMEOUT) / FADE_OUT)))
        return pose

    def health(self, now: float) -> StreamHealth:
        """Statistics over the poses in the buffer."""
        sent = round((self.last_arrival - self._arrivals[0][1]) / self._period) + 1 if self._arrivals else 1
        loss = max(1 - len(self._arrivals) / sent, 0)
        return StreamHealth(1 / self._period, loss, self.delay, now > self.last_arrival + LOSS_TIMEOUT)

    def _insert(self, timestamp: float, pose: Pose) -> None:
        """Inserts a pose in order. Of poses that arrive in a burst the earlier ones were late, so they move back."""
        timestamps, position = self._timestamps, bisect_left(self._timestamps, timestamp)
        timestamps.insert(position, timestamp)
        self._poses.insert(position, pose)
        for index in range(position, max(position - MAX_BURST, 0), -1):
            timestamps[index - 1] = min(timestamps[index - 1], timestamps[index] - MIN_SPACING * self._period)
        del timestamps[:-BUFFER_SIZE], self._poses[:-BUFFER_SIZE]

    def _interpolate(self, time: float) -> Pose:
        """The pose at a timestamp. Past the last one, the motion is extrapolated and slows to a stop."""
        after = min(bisect_left(self._timestamps, time), len(self._timestamps) - 1)
        if after == 0:
            return self._poses[0]
        start, end = self._timestamps[after - 1 : after + 1]
        if time > end:
            time = end + MAX_EXTRAPOLATION * math.tanh((time - end) / MAX_EXTRAPOLATION)
            start = min(start, end - self._period)
        return self._poses[after - 1].interpolate(self._poses[after], (time - start) / max(end - start, 1e-6))

    def _conceal_lost_bones(self, sample: PoseSample, timestamp: float) -> Pose:
        """The sample's pose, with its lost bones extrapolated from the poses before."""
        if not (sample.lost_bones and self._poses):
            return sample.pose
        predicted, lost, rotations = self._interpolate(timestamp), list(sample.lost_bones), sample.pose.rotations.copy()
        rotations[lost] = predicted.rotations[lost]
        return Pose(rotations, predicted.hips if 0 in lost else sample.pose.hips)

    def _estimate_period(self, is_numbered: bool) -> None:
        """With no sequence numbers a long interval may hide a loss, so only those near the median count."""
        numbers, times = np.array(self._arrivals).T
        if len(times) > 1:
            if is_numbered:
                period = np.ptp(times) / np.ptp(numbers)
            else:
                intervals = np.diff(times)
                median = np.sort(intervals)[len(intervals) // 2]
                period = intervals[np.abs(intervals - median) <= 0.5 * median].mean()
            self._period = float(np.clip(period, 1 / 300, LOSS_TIMEOUT))
