"""One actor of one take, placed on the stage and in the song."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenes.player.casting import Actor, Cast
from scenes.player.settings import PlayerSettings
from viewer.avatar.expressions import auto_blink
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.face import Face
from viewer.motion.take import Take
from viewer.scene.frame import Colour
from viewer.scene.timing import Timing

TINTS: tuple[Colour, ...] = ((1, 1, 1), (1, 0.5, 0.24), (0.25, 0.62, 0.78), (0.62, 0.46, 0.85), (0.5, 0.7, 0.42))
SOLE_LEEWAY = 0.065  # metres that a rig's toe joint may lie higher in its foot than the mannequin's
BURIED = 0.25  # of an actor's size: so far below the floor, the file's origin is not on its floor


@dataclass(frozen=True, eq=False)
class Performer:
    take_index: int
    take: Take
    actor: Actor
    clip: Clip  # as in the file
    timing: Timing
    shift: np.ndarray  # (3,) metres from where the file puts it; for the picture only
    tint: Colour

    def pose(self, times: ArrayLike) -> WorldPose:
        """The file's own joints, at song `times`."""
        pose = self.clip.pose_at(self.timing.take_time(times))
        return WorldPose(pose.rotations, pose.positions + self.shift)

    def humanoid_pose(self, times: np.ndarray) -> WorldPose:
        """At the humanoid's own scale."""
        body = self.actor.body
        assert body is not None
        pose = body.clip.pose_at(self.timing.take_time(times))
        return WorldPose(pose.rotations, pose.positions + self.shift / body.scale)

    def face(self, time: float) -> Face:
        return self.take.faces.at(float(self.timing.take_time(time))) if self.take.faces else auto_blink(time)

    def seen(self, times: ArrayLike) -> np.ndarray:
        """(..., joints): False for a marker in a gap."""
        return ~self.take.unseen(self.timing.take_time(times))[..., : len(self.clip.skeleton)]

    def file_positions(self, times: np.ndarray) -> np.ndarray:
        positions = self.clip.positions_at(self.timing.take_time(times))
        positions[~self.seen(times)] = np.nan
        return positions

    def box(self, time: float) -> np.ndarray:
        """(2, 3) corners of the space that it takes up."""
        return self.actor.framing.box_at(float(self.timing.take_time(time))) + self.shift


def place_performers(casts: list[Cast], timings: list[Timing], settings: PlayerSettings) -> list[Performer]:
    """Several takes stand in a row across the view."""
    right = np.array([np.cos(casts[0].facing), 0, -np.sin(casts[0].facing)])
    performers: list[Performer] = []
    for index, (cast, timing) in enumerate(zip(casts, timings, strict=True)):
        shift = np.array([0, lift_of(cast, settings.item("ground", index)), 0.0])
        if len(casts) > 1 and settings.spacing:
            usual_place = np.mean([actor.framing.boxes.mean(axis=(0, 1)) for actor in cast.actors], axis=0)
            shift += right * settings.spacing * (index - (len(casts) - 1) / 2) - usual_place * (1, 0, 1)
        for actor, clip in zip(cast.actors, cast.take.actors(), strict=True):
            tint = TINTS[len(performers) % len(TINTS)]
            performers.append(Performer(index, cast.take, actor, clip, timing, shift, tint))
    return performers


def lift_of(cast: Cast, grounded: bool) -> float:
    """One height added to a whole take. Unless asked, it hides no hovering or sinking that the take really has."""
    actor = min(cast.actors, key=lambda actor: actor.clearance)
    size = actor.framing.size
    if actor.body is None:
        return 0.02 * size - actor.clearance if grounded or actor.clearance < 0 else 0.0
    explained = 0 < actor.clearance < SOLE_LEEWAY or actor.clearance < -BURIED * size
    return -actor.clearance if grounded or explained else 0.0
