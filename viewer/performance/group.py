"""A group: several performers who share one dance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viewer.math.ground import from_ground
from viewer.motion.clip import Clip
from viewer.music.structure import SongStructure
from viewer.performance.formations import SPACING, Formation, formation_places
from viewer.scene.panel import Control, Lane, PanelItem
from viewer.scene.settings import Auto, Settings, option

MAX_DANCERS = 25
MAX_DELAY = 0.03  # seconds by which a dancer may be ahead of the lead, or behind


@dataclass(frozen=True, kw_only=True)
class GroupSettings(Settings):
    """How many dance, and how they stand."""

    dancers: int = option(1, "how many", limits=(1, MAX_DANCERS))
    formation: Formation | Auto = option("auto", "how the dancers stand; by default it changes with the song")

    def group_inputs(self) -> tuple[object, ...]:
        """The values that a `Group` reads. It can be kept while they are equal."""
        return (self.formation,)


class Group:
    """The motion of `count` performers, from the lead's."""

    def __init__(
        self, motion: Callable[[np.ndarray], Clip], count: int, settings: GroupSettings, structure: SongStructure,
        seed: int, reach: float = 0.0,
    ) -> None:  # fmt: skip
        self.motion, self.count, self._structure = motion, count, structure
        formation = "wedge" if settings.formation == "auto" else settings.formation
        self._offsets = from_ground(formation_places(formation, count) * max(SPACING, 2 * reach))
        self._delays = MAX_DELAY * np.sin(2.4 * np.arange(count))

    def clip(self, performer: int, times: np.ndarray) -> Clip:
        clip = self.motion(times - self._delays[performer])
        clip.translations[:, 0] += self._offsets[performer]
        return clip

    def clips_at(self, time: float) -> Clip:
        clip = self.motion(time - self._delays)
        clip.translations[:, 0] += self._offsets
        return clip

    def ground_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        hips = self.motion(np.arange(0, max(self._structure.ends[-1], 1), 0.5)).translations[:, 0] * (1, 0, 1)
        return hips.min(axis=0) + self._offsets.min(axis=0), hips.max(axis=0) + self._offsets.max(axis=0)

    def featured(self, time: float) -> int | None:
        return None


def formation_lane(group: Group, settings: GroupSettings) -> Lane:
    return Lane("Formation", [])


def group_items(group: Group, settings: GroupSettings, time: float) -> list[PanelItem]:
    return [Control("dancers"), *[Control("formation")] * (group.count > 1)]
