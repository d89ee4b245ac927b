"""`viewer.export` as a library."""

import subprocess
import sys

import numpy as np
from PIL import Image

from tests.support.desktop import MAIN
from tests.support.rigs import write_dance
from viewer.motion.take import load_take

PROGRAM = """
import sys
from pathlib import Path

from scenes.player.scene import Player
from viewer.export.motion import write_motion
from viewer.export.rendering import RenderRequest, render_scene
from viewer.music.song import Song
from viewer.progress import no_progress
from viewer.scene.camera import Orbit

folder = Path(sys.argv[1])
settings = Player.settings_type(motion=(folder / "take.bvh",))
scene = Player(settings, Song(), Player.build(settings, Song(), no_progress))
write_motion(folder / "a.npz", scene, None, None, no_progress)
render_scene(scene, Orbit(), RenderRequest(folder / "a.png", 2, None, 30, (121, 201), "low"), no_progress)
assert not {"viewer.app", "pyglet", "sounddevice"} & set(sys.modules)
"""


def test_a_scene_is_exported_with_no_app_and_no_window(tmp_path):
    clip = load_take(write_dance(tmp_path / "take.bvh")).clip
    run = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path], cwd=MAIN.parent, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    np.testing.assert_allclose(np.load(tmp_path / "a.npz")["positions"], clip.world_positions()[:, None], atol=1e-5)
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (121, 201) and np.asarray(image)[60:120].max() > 180
