"""The time curves that put motion beats on the music's beats, and that accent them."""

from dataclasses import dataclass

import numpy as np
import scipy

from viewer.math.filters import smoothstep

DEEPEST_ACCENT = 0.6  # the share of its speed that the dance loses on a strong beat, at an accent of 1
FADE_IN = 0.5  # seconds, so that the accent never reaches back before the start of the song


@dataclass(frozen=True, eq=False)
class Warp:
    """Recorded time is the seconds that the dance's segments took in their takes, laid end to end."""

    times: np.ndarray  # (counts + 1,) song time of each count, and of the end
    recorded: np.ndarray  # (counts + 1,) recorded time of the motion that belongs there
    strengths: np.ndarray  # (counts + 1,) of the music's beats

    def recorded_at(self, times: np.ndarray) -> np.ndarray:
        """Smooth and never backwards, through every count. It comes to rest at the end."""
        curve = scipy.interpolate.PchipInterpolator(
            [*self.times, self.times[-1] + 1], [*self.recorded, self.recorded[-1]]
        )
        return curve(np.minimum(times, self.times[-1]))

    def accented(self, times: np.ndarray, accent: float) -> np.ndarray:
        """Song times that linger on each count and hurry between them. The counts themselves stay where they are."""
        count = np.clip(np.searchsorted(self.times, times) - 1, 0, len(self.times) - 2)
        period = self.times[count + 1] - self.times[count]
        along = np.clip((times - self.times[count]) / period, 0, 1)
        strength = self.strengths[count] + (self.strengths[count + 1] - self.strengths[count]) * smoothstep(along)
        depth = accent * DEEPEST_ACCENT * (0.8 + 0.2 * strength) * smoothstep(times / FADE_IN)
        return times - depth * period * np.sin(2 * np.pi * along) / (2 * np.pi)
