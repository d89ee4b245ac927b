"""Draws the split view, in which three dancers show one dance unwarped, aligned and accented."""

import numpy as np

from scenes.dancer.dance import Dance
from scenes.dancer.phrases import phrase_at
from scenes.dancer.settings import DancerSettings
from viewer.avatar.scene import fit_to_height
from viewer.kit.figures import figure_shadows
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.motion.clip import Clip
from viewer.performance.appearance import plain_figure_models
from viewer.performance.scene import PerformanceScene
from viewer.scene.camera import Camera
from viewer.scene.frame import Disc, Frame, Label, Shape

SPLIT_SPACING, UPRIGHT_SPLIT_SPACING = 2.2, 1.5  # metres
SIDE_ROOM = 0.6  # of a spacing, that the view has beyond the outer dancers
FOLLOW_OFFSETS = np.linspace(-2, 2, 25)  # seconds about the present, over which the camera averages the dance's travel
SPLIT_NAMES = ("Unwarped", "Aligned", "Accented")
CATCH_UP_DURATION = 0.4  # seconds in which the unwarped dancer rejoins the others at each phrase


def split_frame(scene: PerformanceScene[DancerSettings], dance: Dance, time: float, upright: bool, wait: bool) -> Frame:
    """The three dancers on the scene's stage, in one shot that follows their travel."""
    spacing, rig = UPRIGHT_SPLIT_SPACING if upright else SPLIT_SPACING, scene.avatar_rig
    offsets = np.outer([-1, 0, 1], (spacing, 0, 0))
    x, _, z = dance.motion.at(time + FOLLOW_OFFSETS).translations[:, 0].mean(axis=0).tolist()
    camera = Camera((x, 0.9, z), half_size=((1 + SIDE_ROOM) * spacing, 1.4), pitch=0.1)
    camera = scene.inside_stage(fit_to_height(camera, rig.relative_height if rig else 1), upright)
    poses = _split_poses(dance, time, scene.settings.accent)
    poses.translations[:, 0] += offsets
    pose = poses.world_pose()
    avatars = scene.avatar_model("split", scene.roles()[0].world_poses, time, pose)
    models = [avatars] if avatars else plain_figure_models(scene.settings, pose, np.ones((3, 4)))
    labels = _split_labels(dance, time, np.add(offsets, (x, 0, z)))
    stage = scene.stage_frame(time, camera, pose.positions[:, 0], wait)
    return scene.with_things(stage, [*models, figure_shadows(pose), *labels])


def _split_poses(dance: Dance, time: float, accent: float) -> Clip:
    """The poses of the split view's three dancers, as the frames of a clip."""
    phrase = phrase_at(dance.phrases, time)
    unwarped, drifted = (dance.unwarped_time(time, index) for index in (phrase, max(phrase - 1, 0)))
    poses = dance.motion.at(np.array([unwarped, time, dance.warp.apply_accent(np.array(time), accent), drifted]))
    drifted_weight = 1 - smoothstep((time - dance.phrases[phrase].times[0]) / CATCH_UP_DURATION)
    poses.rotations[0] = quat.slerp(poses.rotations[0], poses.rotations[3], drifted_weight)
    poses.translations[0] += (poses.translations[3] - poses.translations[0]) * drifted_weight
    return poses.frames(slice(3))


def _split_labels(dance: Dance, time: float, places: np.ndarray) -> list[Shape]:
    """The name of each dancer, below its place on the floor, and a lamp that blinks on the counts."""
    named = zip(SPLIT_NAMES, places, strict=True)
    labels = [Label(name, position, 22, (1, 1, 1, 0.9), (0.5, 0), (0, 54), "bold") for name, position in named]
    phase = float(np.interp(time, dance.warp.times, np.arange(len(dance.warp.times)))) % 1
    return [*labels, Disc((0.5, 0.08), 9, (1, 1, 1, max(1 - 3 * phase, 0.12)))]
