"""Draws live performers, and the clean view for streaming."""

from dataclasses import replace

import numpy as np

from scenes.player.figures import figure
from scenes.player.performer import TINTS, Performer
from scenes.player.settings import PlayerSettings
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import HEIGHT, HUMANOID, humanoid_clip, relaxed_pose
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Model
from viewer.scene.protocol import Present

FOLLOWING = 0.8  # the share of their travel that the camera makes too
SPACING = 1.5  # metres between performers
SHOTS = {"full": (1.0, 0.95, 1.22, 0.08), "bust": (1.47, 0.4, 0.42, 0.0)}  # height aimed at, half sizes, pitch
GREY = (0.3, 0.3, 0.3)


def places(count: int) -> np.ndarray:
    """(count, 3) in a row."""
    return np.outer((np.arange(count) - (count - 1) / 2) * SPACING, (1, 0, 0))


def live_frame(scene: HumanoidScene[PlayerSettings], present: Present, takes: list[Performer], time: float) -> Frame:
    """The live bodies, with the `takes` to their right. But for the clean view, the camera goes with them."""
    settings, bodies = scene.settings, present.bodies or humanoid_clip(1, relaxed_pose()[None], HUMANOID.offsets[:1])
    pose, row = bodies.world_pose(), places(len(bodies) + len(takes))
    takes = [
        replace(each, shift=place + each.shift * (0, 1, 0), tint=TINTS[(1 + index) % len(TINTS)])
        for index, (each, place) in enumerate(zip(takes, row[len(bodies) :], strict=True))
    ]
    pose = WorldPose(pose.rotations, pose.positions + row[: len(bodies), None])
    tints = np.array([(*TINTS[-index % len(TINTS)], 1) for index in range(len(bodies))])
    spots = np.array([*pose.positions[:, 0], *(each.box(time).mean(axis=0) for each in takes)])
    spots = row if settings.clean else row + (spots - row) * FOLLOWING
    (x, _, z), spread = (spots.min(axis=0) + spots.max(axis=0)) / 2, float(np.ptp(spots[:, 0])) / 2
    models = scene.live_avatar_models(pose, present.faces, present.clock) or [
        Model(mannequin(), skinning_matrices(pose), tints)
    ]
    models += [figure_shadows(pose), *studio_scenery((x, 1, z), spread + 0.4)]
    models += [model for each in takes for model in figure(scene, each, time)]
    lighting = studio_lighting(0.3, (x, 1, z), spread + 1.5 * HEIGHT)
    return Frame(fixed_camera(settings.shot, x, z, spread), lighting, models, floor_reflection=True)


def fixed_camera(shot: str, x: float, z: float, spread: float, yaw: float = 0.0) -> Camera:
    height, across, up, pitch = SHOTS[shot]
    return Camera((float(x), height, float(z)), (across + spread, up), yaw, pitch)


def cleaned(frame: Frame, settings: PlayerSettings) -> Frame:
    """The figures alone, before one colour. The coloured rim light would show as a fringe on any other scene."""
    assert frame.lighting is not None
    lighting = replace(frame.lighting, rim=replace(frame.lighting.rim, colour=GREY))
    figures = [model for model in frame.models if model.casts_shadow and not model.translucent]
    return Frame(frame.camera, lighting, figures, backdrop=settings.background_ink(), exact_backdrop=True, bloom=0)
