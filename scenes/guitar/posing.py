"""Two hands that the user poses, side by side: with independent fingers, and with sympathy."""

from dataclasses import replace

import numpy as np

from scenes.guitar import picture, views
from scenes.guitar.hand.anatomy import LIMITS, POSTURE, pose_of
from scenes.guitar.hand.kinematics import placed
from scenes.guitar.hand.postures import reconstructed
from scenes.guitar.hand.skin import skinning
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.staff import TEXT
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Label, Light
from viewer.scene.meshes import Mesh

APART = 0.11  # metres from the middle
_OPEN = [(0, 5, 0, 0, 0), (0, 0, 0, 0, 0), (0, -4, 0, 0, 0), (0, -10, 0, 0, 0), (-20, 8, 0, 8, 10)]


def posed(settings: GuitarSettings, postures: np.ndarray, skin: Mesh) -> Frame:
    given = np.radians(settings.pose)
    hands = {"As given": given, "With sympathy": reconstructed(postures, given, np.array(settings.pose_weights, float))}
    models, labels = [picture.room()], []
    for side, (name, posture) in zip((-1, 1), hands.items(), strict=True):
        pose = pose_of(np.array([side * APART, 0, 0]), (16 - 8 * side, 0, 12), _OPEN)
        pose[POSTURE] = posture
        models += picture.hand(skin, skinning(placed(pose.clip(*LIMITS)), 1, np.array([side * APART, -1, 0])))
        labels.append(Label(name, (side * APART, 0.11, 0), 22, TEXT, (0.5, 1), font="bold"))
    lighting = views.lighting(views.VIEWS["close"], 0, False)
    lighting = replace(lighting, key=Light((-0.55, 0.55, 0.65), lighting.key.colour), shadow_centre=(0, 0, 0))
    camera = Camera((0, -0.005, 0), (0.22, 0.15), 0, 0.05, lowest_pitch=-1.3)
    return Frame(camera, lighting, models, overlay=labels)
