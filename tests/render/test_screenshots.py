"""The renderer's pictures, compared with those in tests/screenshots. `pytest --regenerate` accepts the current ones."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scenes.sync.scene import Sync
from tests.support.avatar import write_avatar
from tests.support.files import PLAIN
from tests.support.pictures import SIZE, difference
from tests.support.rigs import write_dance
from tests.support.scenes import biped, built, crowd, dancer, guitar, jellyfish, player, walker
from viewer.app.setup import Setup
from viewer.export.offscreen import offscreen_renderer
from viewer.scene.camera import Orbit

FOLDER = Path(__file__).parents[1] / "screenshots"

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
    "dancer_troupe": (lambda take: dancer(dancers=5, figure=("mannequin",), cuts=False), 33.7, "medium"),
    "dancer_split": (lambda take: dancer(split=True), 39.3, "medium"),
    "avatar_vrm0": (
        lambda take: player(avatar=(write_avatar(take.with_name("a.vrm"), 0),), onion_skins=1),
        33.7,
        "low",
    ),
    "avatar_vrm1": (
        lambda take: dancer(avatar=(write_avatar(take.with_name("a.vrm"), 1),), dancers=3, cuts=False),
        33.7,
        "medium",
    ),
    "concert_toon": (lambda take: dancer(figure=("mira",), stage_name="concert"), 75, "medium"),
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


@pytest.mark.parametrize("name", SHOTS)
def test_the_picture_is_as_approved(name, tmp_path, request):
    make, time, quality = SHOTS[name]
    with offscreen_renderer(make(write_dance(tmp_path / "take.bvh")), Orbit(), SIZE, quality) as render_at:
        pixels = render_at(time)
    if request.config.getoption("--regenerate"):
        Image.fromarray(pixels).save(FOLDER / f"{name}.png", optimize=True)
    approved = np.asarray(Image.open(FOLDER / f"{name}.png"))
    errors = difference(pixels, approved)
    if errors.mean() > 1.5 or (errors > 24).mean() > 0.002:
        (FOLDER / "failed").mkdir(exist_ok=True)
        both = np.hstack([approved, pixels, np.abs(approved.astype(int) - pixels).astype(np.uint8)])
        Image.fromarray(both).save(FOLDER / "failed" / f"{name}.png")
        pytest.fail(f"approved, new and their difference are in {FOLDER / 'failed' / name}.png")
