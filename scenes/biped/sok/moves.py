"""The built-in behaviours and the transitions between them, cut from our own locomotion."""

from itertools import pairwise

import numpy as np

from scenes.biped.sok.flattening import flattened, in_fragments
from scenes.biped.sok.passage import Route, joined
from scenes.biped.sok.plane import soles, swapped
from scenes.biped.sok.repertoire import BACK, RUN, STAND, WALK
from scenes.biped.sok.servoing import FRAGMENT
from viewer.motion.graph.built_in import locomotion_takes, standing_pose
from viewer.motion.graph.distance import HALF_WINDOW
from viewer.motion.graph.footsteps import LEFT, footstep_plans
from viewer.motion.graph.graph import FPS

_PACES = {  # metres a second at each step
    (STAND, STAND): (0, 0),
    (WALK, WALK): (1.25, 1.25),
    (RUN, RUN): (2.4, 2.4),
    (BACK, BACK): (-0.6, -0.6),
    (STAND, WALK): (0, 0.95, 1.25, 1.25),
    (WALK, STAND): (1.25, 0.95, 0, 0),
    (WALK, RUN): (1.25, 1.55, 2.4, 2.4),
    (RUN, WALK): (2.4, 1.55, 1.25, 1.25),
    (STAND, BACK): (0, -0.6, -0.6),
    (BACK, STAND): (-0.6, -0.6, 0, 0),
}
CATCH_PACE, CATCH_HURRY = 0.95, 1.5  # a catch is a start and a stop at this speed, played so many times as fast
LIFTED = 0.03  # metres under a sole, from when a catch is cut

_Steps = dict[tuple[float, float], tuple[np.ndarray, bool]]


def own_routes() -> list[Route]:
    """The cycles come first, and the catches last."""
    steps = _straight_steps()
    moves = [joined(*ends, [steps[pair] for pair in pairwise(speeds)]) for ends, speeds in _PACES.items()]
    return [*moves, _catch(steps, 1), _catch(steps, -1)]


def _straight_steps() -> _Steps:
    """By the speeds before and after. Those that go backwards are the others, played in reverse."""
    steps = {(0.0, 0.0): (np.repeat(flattened(standing_pose()), 5, axis=0), True)}
    for beats, clip in zip(footstep_plans(), locomotion_takes(), strict=False):  # the idles come after
        if not any(beat.yaw or complex(beat.ground_position).imag for beat in beats):
            poses, swaps = in_fragments(flattened(clip)[HALF_WINDOW:-HALF_WINDOW], FPS), beats[-1].side != LEFT
            steps.setdefault((beats[0].speed, beats[-1].speed), (poses, swaps))
            steps.setdefault((-beats[-1].speed, -beats[0].speed), (swapped(poses[::-1], swaps), swaps))
    return steps


def _catch(steps: _Steps, way: int) -> Route:
    """There is no time to shift the weight first."""
    route = joined(STAND, STAND, [steps[pair] for pair in pairwise((0, way * CATCH_PACE, 0, 0, 0))])
    first = np.argmax(soles(route.poses).max(axis=1) > LIFTED) - 1
    return Route(STAND, STAND, route.swaps, in_fragments(route.poses[first:], CATCH_HURRY / FRAGMENT), way)
