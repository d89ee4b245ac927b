"""Draws live performers in a row, with any recorded takes to their right, in the studio or on a stage."""

from dataclasses import replace

import numpy as np

from scenes.player import drawing
from scenes.player.actors import TINTS, PlacedActor
from scenes.player.camera import fixed_camera
from scenes.player.settings import PlayerSettings
from viewer.avatar.scene import fit_to_height
from viewer.kit.figures import figure_shadows
from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.motion.clip import WorldPose
from viewer.motion.face import VOWELS, merge_faces
from viewer.motion.humanoid import HEIGHT, HUMANOID, humanoid_clip, relaxed_pose
from viewer.performance.face import FaceAnimator, with_jaws
from viewer.performance.performer import Performer
from viewer.performance.scene import PerformanceScene
from viewer.performance.stages.context import StageArea
from viewer.scene.camera import Camera, picture_aspect
from viewer.scene.events import LiveInput
from viewer.scene.frame import DepthOfField, Frame, Model

SPACING = 1.5  # metres between performers
FOLLOW_FRACTION = 0.8  # of their travel, that the fixed camera makes too
LIVE_AREA = StageArea(np.array([-2.5, 0, -1.8]), np.array([2.5, HEIGHT, 1.8]))  # since where they will go is unknown

_WAITING = humanoid_clip(1, relaxed_pose()[None], HUMANOID.offsets[:1])  # who stands there until a stream is heard


class LiveView:
    """Makes the frames of a scene whose performers are live. It keeps their faces' animators."""

    def __init__(self, scene: PerformanceScene[PlayerSettings], takes: list[PlacedActor]) -> None:
        self._scene, self._takes = scene, [] if scene.settings.clean else takes
        self._performers: list[tuple[Performer, FaceAnimator]] = []

    def frame(self, time: float, live: LiveInput, wait: bool) -> Frame:
        scene, pose = self._scene, (live.bodies or _WAITING).world_pose()
        count = len(pose.positions)
        row = np.outer(np.arange(count + len(self._takes)) - (count + len(self._takes) - 1) / 2, (SPACING, 0, 0))
        pose = WorldPose(pose.rotations, pose.positions + row[:count, None])
        takes = [
            replace(take, offset=place + take.offset * (0, 1, 0), tint=TINTS[(1 + index) % len(TINTS)])
            for index, (take, place) in enumerate(zip(self._takes, row[count:], strict=True))
        ]
        hips = np.array([*pose.positions[:, 0], *(take.box(time).mean(axis=0) for take in takes)])
        framed = row if scene.settings.clean else row + (hips - row) * FOLLOW_FRACTION
        (x, _, z), spread = (framed.min(axis=0) + framed.max(axis=0)) / 2, float(np.ptp(framed[:, 0])) / 2

        height = max((rig.relative_height for rig in scene.avatar_rigs[: len(hips)]), default=1.0)
        camera, focus = fit_to_height(fixed_camera(scene.settings.shot, x, z, spread), height), None
        if scene.is_directed:
            camera, focus = self._directed_shot(time, live, pose)
        models = self._models(time, live, pose, camera.eye(picture_aspect(live.upright)))
        models += [model for take in takes for model in drawing.draw_actor(scene, take, time)]
        if scene.settings.is_staged():
            stage = replace(scene.stage_frame(time, camera, hips, wait), depth_of_field=focus)
        else:
            lighting = studio_lighting(0.3, (x, 1, z), (spread + 1.5 * HEIGHT) * max(height, 1))
            stage = Frame(camera, lighting, studio_scenery((x, 1, z), spread + 0.4), floor_reflection=True, time=time)
        return scene.with_things(stage, models)

    def _directed_shot(self, time: float, live: LiveInput, pose: WorldPose) -> tuple[Camera, DepthOfField | None]:
        """The director's shot, which follows the song while there is one, and otherwise real time."""
        scene, performers = self._scene, [self._performer(index)[0] for index in range(len(pose.positions))]
        drawn = np.vstack([each.drawn_positions(pose[[index]]) for index, each in enumerate(performers)])
        time, heads = time if scene.song.sound else live.clock, [each.head for each in performers]
        camera, focus = scene.film.live_camera(time, live.clock, WorldPose(pose.rotations, drawn), heads, live.upright)
        return scene.inside_stage(camera, live.upright), focus

    def _models(self, time: float, live: LiveInput, pose: WorldPose, eye: np.ndarray) -> list[Model]:
        """The performers and their shadows. Their faces are the tracker's, in whichever channels it sends."""
        scene, faces, jaws = self._scene, [], []
        for index in range(len(pose.positions)):
            animator, tracked = self._performer(index)[1], live.faces[index] if index < len(live.faces) else None
            own = animator.live_face(time, live.clock, eye, pose[index]) if scene.avatar_rigs else animator.mouth(time)
            faces.append(merge_faces(own if live.playing else {**own, **dict.fromkeys(VOWELS, 0.0)}, tracked))
            jaws.append(faces[-1] if animator.uses_jaw else {})
        jawed = with_jaws(pose, jaws)
        tints = np.array([(*TINTS[-index % len(TINTS)], 1) for index in range(len(faces))])
        figures = scene.live_avatar_models(jawed, faces, live.clock) or scene.figure_models(jawed, tints)
        return [*figures, figure_shadows(pose)]

    def _performer(self, index: int) -> tuple[Performer, FaceAnimator]:
        scene = self._scene
        for added in range(len(self._performers), index + 1):
            performer = Performer(_WAITING.pose_at, rig=scene.rig_for(added))
            animator = FaceAnimator(scene.settings, scene.structure, scene.media.voice, performer, added)
            self._performers.append((performer, animator))
        return self._performers[index]
