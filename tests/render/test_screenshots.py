"""The renderer's pictures, compared with those in tests/screenshots. `pytest --regenerate` accepts the current ones."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scenes.sync.scene import Sync
from tests.support.avatar import write_avatar
from tests.support.desktop import MAIN
from tests.support.files import PLAIN
from tests.support.rigs import write_dance
from tests.support.scenes import biped, built, crowd, dancer, guitar, jellyfish, player, walker
from viewer.app.filming import filming
from viewer.app.setup import Setup
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Orbit

FOLDER = Path(__file__).parents[1] / "screenshots"
SIZE = (480, 270)

SHOTS = {
    "dance_low": (lambda take: player(), 33.7, "low"),
    "dance_medium": (lambda take: player(), 33.7, "medium"),
    "dance_high": (lambda take: player(), 33.7, "high"),
    "trails_and_onion_skins": (lambda take: player(take, trails=0.8, onion_skins=2), 4.55, "medium"),
    "skeleton_with_names": (
        lambda take: player(take, skeleton=True, names=True, joint="mixamorig:Head"),
        2.5,
        "medium",
    ),
    "side_by_side": (lambda take: player(take, take, offset=(0, -2.0), take=2), 2.5, "medium"),
    "other_skeleton": (lambda take: player(PLAIN), 0, "medium"),
    "dancer_low": (lambda take: dancer(), 33.7, "low"),
    "dancer_troupe": (lambda take: dancer(dancers=5, figure="mannequin"), 33.7, "medium"),
    "dancer_split": (lambda take: dancer(split=True), 39.3, "medium"),
    "avatar_vrm0": (lambda take: player(avatar=write_avatar(take.with_name("a.vrm"), 0), onion_skins=1), 33.7, "low"),
    "avatar_vrm1": (lambda take: dancer(avatar=write_avatar(take.with_name("a.vrm"), 1), dancers=3), 33.7, "medium"),
    "jellyfish_low": (lambda take: jellyfish(bubbles=0), 22, "low"),
    "jellyfish_take": (lambda take: jellyfish(motion=take), 1.5, "medium"),
    "jellyfish_capture": (lambda take: jellyfish(motion=take, capture=True), 3, "medium"),
    "guitar_low": (lambda take: guitar(piece="chords"), 0.4, "low"),
    "guitar_bend": (lambda take: guitar(piece="porch-blues", view="audience"), 2.1, "medium"),
    "guitar_barre": (lambda take: guitar(piece="barres", view="player", left_handed=True), 0.4, "medium"),
    "guitar_posing": (lambda take: guitar(piece="c-major", posing=True), 0, "medium"),
    "crowd_low": (lambda take: crowd(), 0, "low"),
    "crowd_theatre": (lambda take: crowd(demo="theatre"), 0, "medium"),
    "walker": (lambda take: walker(method="fat"), 3, "low"),
    "biped": (lambda take: biped(centre_of_mass=True, torques=True, events=("0 slope 6",)), 0.3, "low"),
    "sync": (lambda take: built(Setup.default(Sync)), 1.05, "low"),
}


def difference(a, b):
    """The largest difference in any channel for each block of 3x3 pixels, since drivers differ in edges and noise."""
    a, b = (np.asarray(Image.fromarray(pixels).reduce(3), int) for pixels in (a, b))
    return np.abs(a - b).max(axis=2)


@pytest.mark.parametrize("name", SHOTS)
def test_the_picture_is_as_approved(name, tmp_path, request):
    make, time, quality = SHOTS[name]
    with filming(make(write_dance(tmp_path / "take.bvh")), Orbit(), SIZE, quality) as shoot:
        pixels = shoot(time)
    if request.config.getoption("--regenerate"):
        Image.fromarray(pixels).save(FOLDER / f"{name}.png", optimize=True)
    approved = np.asarray(Image.open(FOLDER / f"{name}.png"))
    errors = difference(pixels, approved)
    if errors.mean() > 1.5 or (errors > 24).mean() > 0.002:
        (FOLDER / "failed").mkdir(exist_ok=True)
        both = np.hstack([approved, pixels, np.abs(approved.astype(int) - pixels).astype(np.uint8)])
        Image.fromarray(both).save(FOLDER / "failed" / f"{name}.png")
        pytest.fail(f"approved, new and their difference are in {FOLDER / 'failed' / name}.png")


def test_a_picture_depends_only_on_its_time():
    with filming(player(trails=1.0, onion_skins=1), Orbit(), SIZE, "medium") as shoot:
        first, other, again = shoot(20), shoot(90), shoot(20)
    np.testing.assert_array_equal(first, again)
    assert difference(first, other).max() > 100


def test_a_thousand_instances_are_drawn_and_a_released_mesh_comes_back():
    frame, context = player().frame(0), headless_context()
    figure, *rest = frame.models
    transforms = np.repeat(figure.transforms, 1000, axis=0)
    transforms[:-1, :, 1, 3] -= 50  # all but the last under the floor
    crowd = replace(figure, transforms=transforms, tints=np.ones((1000, 4)))
    renderer = Renderer(context, QUALITIES["low"])
    alone = renderer.render_pixels(frame, SIZE)
    renderer.release_meshes()
    assert difference(alone, renderer.render_pixels(replace(frame, models=[crowd, *rest]), SIZE)).max() < 24
    assert context.error == "GL_NO_ERROR"
    renderer.release()
    context.release()


def test_a_picture_is_drawn_under_the_stricter_framebuffer_rules_of_3_3(tmp_path):
    env = os.environ | {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility"}
    command = [sys.executable, MAIN, "render", "player", "--out", tmp_path / "a.png", "--size", "64x48"]
    outcome = subprocess.run(command, env=env, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
