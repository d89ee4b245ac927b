"""Draws live performers in a row, with any recorded takes to their right, in the studio or on a stage."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from scenes.player import drawing
from scenes.player.actors import TINTS, PlacedActor
from scenes.player.camera import fixed_camera
from scenes.player.settings import PlayerSettings
from viewer.avatar.scene import fit_to_height
from viewer.kit.figures import figure_shadows
from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.face import LOOK_EXPRESSIONS, VOWELS, Face, merge_faces
from viewer.motion.humanoid import HEIGHT, HUMANOID, humanoid_clip, relaxed_pose
from viewer.performance.appearance import plain_figure_models
from viewer.performance.face import FaceAnimator, with_jaws
from viewer.performance.performer import Performer
from viewer.performance.scene import PerformanceScene
from viewer.performance.stages.context import StageArea
from viewer.scene.camera import Camera, picture_aspect
from viewer.scene.events import LiveInput
from viewer.scene.frame import Colour, DepthOfField, Frame, Model

SPACING = 1.5  # metres between performers
FOLLOW_FRACTION = 0.8  # of their travel, that the fixed camera makes too
LIVE_AREA = StageArea(np.array([-2.5, 0, -1.8]), np.array([2.5, HEIGHT, 1.8]))  # since where they will go is unknown

_WAITING = humanoid_clip(1, relaxed_pose()[None], HUMANOID.offsets[:1])  # who stands there until a stream is heard


class LiveView:
    """Makes the frames of a scene whose performers are live. It keeps their faces' animators.

    The people in recorded `takes` are drawn and filmed as further live performers.
    """

    def __init__(self, scene: PerformanceScene[PlayerSettings], takes: list[PlacedActor]) -> None:
        self._scene, self._takes = scene, [] if scene.settings.clean else takes
        self._performers: list[tuple[Performer, FaceAnimator]] = []

    def frame(self, time: float, live: LiveInput, wait: bool) -> Frame:
        scene = self._scene
        # With no song, the shots and the lights carry on in real time once the timeline has stopped.
        show_time = time if scene.song.sound or live.playing else live.clock % scene.duration
        bodies = self._placed_bodies(show_time, live).world_pose()
        count, total = len(bodies.positions), len(bodies.positions) + len(self._takes)
        row = np.outer(np.arange(total) - (total - 1) / 2, (SPACING, 0, 0))
        bodies = WorldPose(bodies.rotations, bodies.positions + row[:count, None])
        takes = [replace(it, offset=it.offset + place) for it, place in zip(self._homed, row[count:], strict=True)]
        people = [take for take in takes if take.humanoid and not scene.settings.skeleton]
        hips = np.array([*bodies.positions[:, 0], *(take.box(time).mean(axis=0) for take in takes)])

        poses = [bodies, *(_at_humanoid_size(take, time) for take in people)]
        pose = WorldPose(np.vstack([it.rotations for it in poses]), np.vstack([it.positions for it in poses]))
        faces = [*(live.faces or [{}] * count), *(take.face(time) if take.face else {} for take in people)]
        tints = [*(TINTS[-index % len(TINTS)] for index in range(count)), *(take.tint for take in people)]

        stage = self._stage(show_time, live, pose, hips, row, wait)
        models = self._models(time, live, pose, faces, tints, stage.camera.eye(picture_aspect(live.upright)))
        for take in takes:
            if take not in people:
                models += drawing.draw_own_joints(scene, take, time)
        return scene.with_things(stage, models)

    def _placed_bodies(self, time: float, live: LiveInput) -> Clip:
        """The live performers as they are sent or, under the director, kept in their places and facing the audience."""
        scene, bodies = self._scene, live.bodies or _WAITING
        if not scene.is_directed:
            return bodies
        shot = 0 if scene.film.track else scene.film.index_at(time % scene.duration)
        bodies, has_turned = scene.live_placement.place(bodies, len(live.faces), shot, live.clock)
        if has_turned:
            scene.restart_live_springs()
        return bodies

    @cached_property
    def _homed(self) -> list[PlacedActor]:
        """The takes, out of their own row and with a tint each. On a stage each is centred on the origin."""
        takes = []
        for index, take in enumerate(self._takes):
            shift = take.bounds().mean(axis=0) if self._scene.settings.is_staged() else take.offset
            takes.append(replace(take, offset=take.offset - shift * (1, 0, 1), tint=TINTS[(1 + index) % len(TINTS)]))
        return takes

    def _stage(
        self, time: float, live: LiveInput, pose: WorldPose, hips: np.ndarray, row: np.ndarray, wait: bool
    ) -> Frame:
        """The empty stage with its camera, for everyone's `hips` and their places in the `row`, both (count, 3)."""
        scene, settings = self._scene, self._scene.settings
        framed = row if settings.clean else row + (hips - row) * FOLLOW_FRACTION
        (x, _, z), spread = (framed.min(axis=0) + framed.max(axis=0)) / 2, float(np.ptp(framed[:, 0])) / 2
        rigs = map(scene.rig_for, range(len(pose.positions)))
        height = max((rig.relative_height for rig in rigs if rig), default=1.0)
        if scene.is_directed:
            camera, focus = self._directed_shot(time, live, pose)
        else:
            camera, focus = fit_to_height(fixed_camera(settings.shot, x, z, spread), height), None
        if settings.is_staged():
            stage = scene.stage_frame(time, scene.inside_stage(camera, live.upright), hips, wait)
            return replace(stage, depth_of_field=focus)
        lighting = studio_lighting(0.3, (x, 1, z), (spread + 1.5 * HEIGHT) * max(height, 1))
        return Frame(camera, lighting, studio_scenery((x, 1, z), spread + 0.4), floor_reflection=True, time=time)

    def _directed_shot(self, time: float, live: LiveInput, pose: WorldPose) -> tuple[Camera, DepthOfField | None]:
        performers = [self._performer(index)[0] for index in range(len(pose.positions))]
        positions = np.vstack([each.drawn_positions(pose[[index]]) for index, each in enumerate(performers)])
        heads = [each.head for each in performers]
        return self._scene.film.live_camera(time, live.clock, WorldPose(pose.rotations, positions), heads, live.upright)

    def _models(
        self, time: float, live: LiveInput, pose: WorldPose, tracked: list[Face], tints: list[Colour], eye: np.ndarray
    ) -> list[Model]:
        """The performers and their shadows. Each one's `tracked` face wins, in whichever channels it has."""
        scene, faces, jaws = self._scene, [], []
        for index, tracked_face in enumerate(tracked):
            performer, animator = self._performer(index)
            own = animator.live_face(time, live.clock, eye, pose[index]) if performer.rig else animator.mouth(time)
            if not live.playing:  # or the mouth would hang open
                own = {**own, **dict.fromkeys(VOWELS, 0.0)}
            if tracked_face:  # its gaze may be in the eye bones, which cannot be told from none while they look ahead
                own = {**own, **dict.fromkeys(LOOK_EXPRESSIONS, 0.0)}
            faces.append(merge_faces(own, tracked_face))
            jaws.append(faces[-1] if animator.uses_jaw else {})
        singing = with_jaws(pose, jaws)
        figures = scene.live_avatar_models(singing, faces, live.clock)
        figures = figures or plain_figure_models(scene.settings, singing, np.array([(*tint, 1) for tint in tints]))
        return [*figures, figure_shadows(pose)]

    def _performer(self, index: int) -> tuple[Performer, FaceAnimator]:
        scene = self._scene
        for added in range(len(self._performers), index + 1):
            performer = Performer(_WAITING.pose_at, rig=scene.rig_for(added))
            animator = FaceAnimator(scene.settings, scene.structure, scene.media.voice, performer, added)
            self._performers.append((performer, animator))
        return self._performers[index]


def _at_humanoid_size(take: PlacedActor, time: float) -> WorldPose:
    """A recorded person's pose (1, bones) at the size of a live one, in the take's place in the row."""
    assert take.humanoid is not None
    pose, scale = take.humanoid_pose(np.array([time])), take.humanoid.scale
    centre = take.bounds().mean(axis=0) * (1, 0, 1)
    return WorldPose(pose.rotations, pose.positions + centre * (1 - 1 / scale))
