"""A card of the point-cloud distances between two walks, whose local minima are where a graph may join them."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.course import OPEN_GROUND
from scenes.walker.method import Method
from scenes.walker.orders import RUNNING, WALKING, Stick
from scenes.walker.run import Run
from viewer.kit.diagrams import CARD_BACKGROUND, CYAN, Card, colour_map, to_pixels
from viewer.motion.graph.distance import CLOUD_JOINTS, distance_matrix, local_minima, point_clouds
from viewer.motion.graph.graph import FPS

NEAR, FAR = 0.06, 0.22  # metres: the most for a transition, and the darkest that is drawn


@dataclass(frozen=True, eq=False)
class Matrix:
    distances: np.ndarray  # (frames of a slow walk, frames of a start and a run) metres
    minima: np.ndarray  # (count, 2)
    pixels: np.ndarray

    @classmethod
    def walked_by(cls, method: Method) -> "Matrix":
        walks = (
            ([Stick(0, 0.75 * WALKING + 0j)], 1.5, 3.9),
            ([Stick(0, WALKING + 0j), Stick(3.6, RUNNING + 0j)], 0, 6),
        )
        clips = (Run(method, OPEN_GROUND, it).clip(np.arange(start, end, 1 / FPS), FPS) for it, start, end in walks)
        distances = distance_matrix(*(point_clouds(clip.world_positions()[:, CLOUD_JOINTS]) for clip in clips))
        return cls(distances, local_minima(distances, NEAR, 9), to_pixels(colour_map(1 - distances / FAR)))

    def card(self) -> Card:
        card, (rows, columns) = Card("Distances between poses"), self.distances.shape
        chart = card.chart(96, (-0.5, columns - 0.5), (-0.5, rows - 0.5), "Across: start, walk, run. Up: a slow walk")
        chart.image(self.pixels)
        for ink, radius in ((CARD_BACKGROUND, 5.0), (CYAN, 3.2)):
            chart.dots(self.minima[:, 1], self.minima[:, 0], ink, radius)
        card.legend(CYAN, "Local minima: places to join")
        return card
