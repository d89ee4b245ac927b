from dataclasses import replace

import numpy as np

from scenes.biped.scene import Biped
from scenes.biped.settings import BipedSettings
from scenes.crowd.scene import Crowd
from scenes.crowd.settings import CrowdSettings
from scenes.dancer.scene import Dancer
from scenes.dancer.settings import DancerSettings
from scenes.guitar.scene import Guitar
from scenes.guitar.settings import GuitarSettings
from scenes.jellyfish.scene import Jellyfish
from scenes.jellyfish.settings import JellyfishSettings
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from scenes.walker.scene import Walker
from scenes.walker.settings import WalkerSettings
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.export.motion import point_blocks
from viewer.progress import no_progress


class InstantJob:
    started = 0
    preview = None

    def __init__(self, work, *arguments):
        InstantJob.started += 1
        self._work = lambda: work(*arguments, no_progress)

    def poll(self):
        self.result = self._work()
        return True

    def cancel(self):
        self._work = None


def built(setup):
    return build(setup, no_progress).make_scene(setup)


def biped(**settings):
    return built(Setup(Biped, BipedSettings(**settings)))


def crowd(**settings):
    return built(Setup(Crowd, CrowdSettings(**settings)))


def dancer(**settings):
    return built(Setup(Dancer, DancerSettings(**settings)))


def guitar(**settings):
    return built(Setup(Guitar, GuitarSettings(**settings)))


def jellyfish(**settings):
    return built(Setup(Jellyfish, JellyfishSettings(**settings)))


def player(*motion, **settings):
    return built(Setup(Player, PlayerSettings(motion=motion, **settings)))


def walker(**settings):
    return built(Setup(Walker, WalkerSettings(**settings)))


def points_of(scene, times):
    """What an NPZ of the scene would hold at those times."""
    blocks = list(point_blocks(scene, np.asarray(times, float)))
    return replace(blocks[0], positions=np.concatenate([block.positions for block in blocks]))
