"""The cast: everyone in a performance, with their motion on the stage and the avatars that they wear."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from viewer.avatar.rig import AvatarRig
from viewer.kit.figures import check_humanoid
from viewer.motion.clip import WorldPose, forward_kinematics
from viewer.motion.face import merge_faces
from viewer.motion.humanoid import HEIGHT, HUMANOID
from viewer.music.structure import SongStructure
from viewer.performance.face import moves_eyes
from viewer.performance.group import Group
from viewer.performance.performer import Performer
from viewer.performance.settings import PerformanceSettings
from viewer.performance.stages.context import StageArea
from viewer.scene.actors import Actor

CHORUS_TINT = (0.62, 0.62, 0.7)  # of every plain figure in a group but the lead
LIMB_REACH = 0.9  # metres from the hips that a performer may use
AREA_SAMPLES, GAZE_SAMPLES = 400, 100  # of a motion, to find where it goes and whether it moves the eyes


class Cast:
    """The performers of `roles`, each of which is a humanoid's motion in stage space.

    Several roles have a performer each. One role is shared by a `Group`, of as many as the settings call for.
    """

    def __init__(
        self,
        roles: Sequence[Actor],
        rig_for: Callable[[int], AvatarRig | None],
        settings: PerformanceSettings,
        structure: SongStructure,
        duration: float,
    ) -> None:
        for role in roles:
            check_humanoid(role.clip(np.zeros(1)))
        self._rig_for, self._duration = rig_for, duration
        group = None
        if len(roles) == 1 and (count := settings.performer_count()) > 1:
            reach = max((rig.reach for rig in map(rig_for, range(count)) if rig), default=0)
            group = Group(roles[0].clip, count, settings, structure, settings.seed, reach)
        self._assign(roles, group)

    def with_roles(self, roles: Sequence[Actor]) -> "Cast":
        """The same cast in edited `roles`. Its staging and its area stay, so that the rest of the song does too."""
        cast = copy(self)
        cast.area, cast.own_gazes = self.area, self.own_gazes
        cast._assign(roles, self.group and self.group.with_motion(roles[0].clip))
        return cast

    def _assign(self, roles: Sequence[Actor], group: Group | None) -> None:
        self._roles, self.group = roles, group
        self.actors = _group_actors(roles[0], group) if group else list(roles)
        self.performers = [
            Performer(actor.world_poses, actor.scale, self._rig_for(index), actor.take_poses)
            for index, actor in enumerate(self.actors)
        ]
        self.scales = np.array([actor.scale for actor in self.actors])

    def pose_at(self, time: float) -> WorldPose:
        """Everyone's pose (performers, bones) at a song time, before their scales."""
        if self.group:
            return self.group.clips_at(time).world_pose()
        if not self.actors:
            return WorldPose(np.zeros((0, len(HUMANOID), 4)), np.zeros((0, len(HUMANOID), 3)))
        clips = [actor.clip(np.array([time])) for actor in self.actors]
        rotations = np.vstack([clip.rotations for clip in clips])
        return forward_kinematics(HUMANOID, rotations, np.vstack([clip.translations for clip in clips]))

    def stand_ins(self) -> list[Performer]:
        """The performers with only a rough version of a group's steps between formations, which is quick to sample."""
        if (group := self.group) is None:
            return self.performers

        def rough_poses(index: int, times: np.ndarray) -> WorldPose:
            return group.rough_clip(index, times).world_pose()

        return [replace(each, poses=partial(rough_poses, index)) for index, each in enumerate(self.performers)]

    @cached_property
    def own_gazes(self) -> list[bool]:
        """Whether each performer's motion turns the eye bones. A group's is its role's, which is quicker to sample."""
        times = np.linspace(0, self._duration, GAZE_SAMPLES)
        gazes = [moves_eyes(role.world_poses(times)) for role in self._roles]
        return gazes * self.group.count if self.group else gazes

    @cached_property
    def has_own_emotions(self) -> bool:
        """Whether every role has a face whose emotions take the place of the song's."""
        faces = [role.face(0) if role.face else {} for role in self._roles]
        any_emotion = {"angry": 1.0}  # merging drops it from a face that has emotions of its own
        return bool(faces) and all(merge_faces(any_emotion, face) == face for face in faces)

    @cached_property
    def area(self) -> StageArea:
        """The box that their bodies use in the whole song."""
        if self.group:
            hips = np.array(self.group.ground_bounds(self._duration)) * self.scales[0]
        else:
            times = np.linspace(0, self._duration, AREA_SAMPLES)
            hips = np.vstack([actor.clip(times).translations[:, 0] * actor.scale for actor in self.actors])
        height = HEIGHT * max(it.scale * (it.rig.relative_height if it.rig else 1) for it in self.performers)
        reach = LIMB_REACH * self.scales.max()
        (left, _, back), (right, _, front) = hips.min(axis=0) - reach, hips.max(axis=0) + reach
        return StageArea(np.array([left, 0, back]), np.array([right, height, front]))


def _group_actors(lead: Actor, group: Group) -> list[Actor]:
    """An actor for each of a group's performers, all with the lead's size and face."""
    tints = [lead.tint, *[CHORUS_TINT] * (group.count - 1)]
    return [
        Actor(f"{lead.name} {index + 1}", partial(group.clip, index), tint, scale=lead.scale, face=lead.face)
        for index, tint in enumerate(tints)
    ]
