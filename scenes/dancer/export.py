"""The whole troupe as skinned figures."""

from functools import partial

import numpy as np

from scenes.dancer import troupe
from scenes.dancer.dance import Dance
from scenes.dancer.settings import DancerSettings
from scenes.dancer.skeleton import skeleton
from viewer.kit.figures import mannequin
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import HUMANOID
from viewer.scene.characters import ActorMotion, Character
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh


def figure_of(settings: DancerSettings) -> Mesh:
    return skeleton() if settings.figure == "skeleton" else mannequin()


def dancers(dance: Dance, settings: DancerSettings, chorus_tint: Colour) -> Character:
    """The lead comes first."""

    def poses(place: np.ndarray, delay: float, times: np.ndarray) -> WorldPose:
        clip = dance.at(times - delay, settings.accent)
        clip.translations[:, 0] += place
        return clip.world_pose()

    spots = zip(troupe.places(settings.dancers, settings.formation), troupe.delays(settings.dancers), strict=True)
    parts = [
        ActorMotion(f"Dancer {number}", partial(poses, *spot), (1, 1, 1) if number == 1 else chorus_tint)
        for number, spot in enumerate(spots, 1)
    ]
    return Character(HUMANOID, figure_of(settings), parts)
