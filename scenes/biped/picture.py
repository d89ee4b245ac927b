"""Puts a frame together."""

from collections.abc import Callable

import numpy as np

from scenes.biped import overlays
from scenes.biped.body import HIP_HEIGHT
from scenes.biped.controller import Controller
from scenes.biped.promenade import promenade
from scenes.biped.record import Cause
from scenes.biped.settings import BipedSettings
from scenes.biped.snapshot import Snapshot, clip_of
from viewer.kit.diagrams import CARD_BACKGROUND, WHITE, Drawing, title_card
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.kit.stages import court_lighting
from viewer.motion.clip import WorldPose
from viewer.scene.camera import Camera
from viewer.scene.frame import Box, Frame, Label, Model, Shape

FRONT, SIDE = -0.95, -1.4  # the camera's yaw, in 3D and for a planar body; either way it walks to the right
TOLD_FOR = 4.0  # seconds


def picture(
    now: Snapshot,
    controller: Controller,
    settings: BipedSettings,
    worn: Callable[[WorldPose], Model | None],
    pull: np.ndarray | None = None,
) -> Frame:
    """`pull` is the push that a drag would give."""
    once, twice = now.record["focus"]
    x, y, z = centre = 2 * once - twice  # which has no lag at a steady speed
    drawing, yaw = _drawing(now, controller, settings, pull), SIDE if controller.planar else FRONT
    target = (x, max(twice[1], HIP_HEIGHT - 0.25) + 0.08, z + 0.15)
    camera = Camera(target, (1.25, 1.5), yaw, 0.17, lowest_pitch=0.02, shift=(-0.05 * bool(drawing.cards), 0))
    pose = clip_of([now]).world_pose()
    figure = worn(pose) or Model(mannequin(), skinning_matrices(pose), np.ones((1, 4)))
    models = [figure, *promenade(now, centre), figure_shadows(pose)]
    captions = title_card(controller.title, [controller.paper], 340) if settings.captions else []
    frame = Frame(
        camera, court_lighting(yaw, (x + 1.5, y - 0.5, z), 6.5), models, overlay=[*captions, *_news(now)], bloom=0.01
    )
    return drawing.add_to_frame(frame)


def _drawing(now: Snapshot, controller: Controller, settings: BipedSettings, pull: np.ndarray | None) -> Drawing:
    drawing = Drawing()
    overlays.footprints(drawing, now)
    if settings.explain and not now.is_down:
        drawing.add(controller.explain(now))
    for name in ("centre_of_mass", "contacts", "torques"):
        if getattr(settings, name):
            getattr(overlays, name)(drawing, now)
    overlays.push(drawing, now, now.push)
    if pull is not None:
        overlays.push(drawing, now, pull, 0.7)
    return drawing


def _news(now: Snapshot) -> list[Shape]:
    if now.is_down:
        text = f"It fell at {now.record['fell_at']:.1f} s"
    elif now.record["cause"] == Cause.BLEW_UP and now.time < now.record["started"] + TOLD_FOR:
        text = "The simulation blew up, and was reset. Undo, or lower the gains."
    else:
        return []
    place, half = (0.5, 0.92), 5.0 * len(text) + 16
    return [
        Box(place, place, CARD_BACKGROUND, 10, offsets=((-half, -22), (half, 22))),
        Label(text, place, 21, WHITE, (0.5, 0.5), font="bold"),
    ]
