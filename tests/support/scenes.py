from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.progress import unwatched


def built(setup):
    return build(setup, unwatched).scene(setup)


def player(*motion, **settings):
    return built(Setup(Player, PlayerSettings(motion=motion, **settings)))
