"""Draws live performers, and the clean view for streaming."""

from dataclasses import replace

import numpy as np

from scenes.player.performer import TINTS
from scenes.player.settings import PlayerSettings
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import HEIGHT
from viewer.scene.camera import Camera
from viewer.scene.figure import floor_shading, skinning
from viewer.scene.frame import Frame, Model
from viewer.scene.mannequin import mannequin
from viewer.scene.studio import studio, studio_lighting

SPACING = 1.5  # metres between performers
SHOTS = {"full": (1.0, 0.95, 1.22, 0.08), "bust": (1.47, 0.4, 0.42, 0.0)}  # height aimed at, half sizes, pitch
GREY = (0.3, 0.3, 0.3)


def places(count: int) -> np.ndarray:
    """(count, 3) in a row."""
    return np.outer((np.arange(count) - (count - 1) / 2) * SPACING, (1, 0, 0))


def live_frame(bodies: Clip, recorded: list[Model], beside: int, settings: PlayerSettings) -> Frame:
    """A fixed camera on the live `bodies`, and on the models of `beside` takes, which stand to their right."""
    pose, row = bodies.world_pose(), places(len(bodies) + beside)
    pose = WorldPose(pose.rotations, pose.positions + row[: len(bodies), None])
    tints = np.array([(*TINTS[-index % len(TINTS)], 1) for index in range(len(bodies))])
    spread = float(row[-1, 0])
    models = [
        Model(mannequin(), skinning(pose), tints),
        floor_shading(pose),
        *recorded,
        *studio((0, 1, 0), spread + 0.4),
    ]
    lighting = studio_lighting(0.3, (0, 1, 0), spread + 1.5 * HEIGHT)
    return Frame(fixed_camera(settings.shot, spread), lighting, models, mirror_floor=True)


def fixed_camera(shot: str, spread: float = 0.0) -> Camera:
    height, across, up, pitch = SHOTS[shot]
    return Camera((0, height, 0), (across + spread, up), 0, pitch)


def cleaned(frame: Frame, settings: PlayerSettings) -> Frame:
    """The figures alone, before one colour. The coloured rim light would show as a fringe on any other scene."""
    assert frame.lighting is not None
    lighting = replace(frame.lighting, rim=replace(frame.lighting.rim, colour=GREY))
    figures = [model for model in frame.models if model.casts and not model.translucent]
    return Frame(frame.camera, lighting, figures, backdrop=settings.background_ink(), cut_out=True, bloom=0)
