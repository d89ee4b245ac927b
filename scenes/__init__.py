"""The list of scenes, in the picker's order."""

from scenes.player.scene import Player
from scenes.sync.scene import Sync
from viewer.scene.protocol import SceneType

SCENES: tuple[SceneType, ...] = (Player, Sync)
