"""Backdrops and backgrounds keep their colours, alpha is coverage, and a lens blurs by depth."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.rendering import DARK, FLOOR, FRONT, SIDE, WHITE, glowing, light_of, middle, placed
from viewer.scene.frame import Background, DepthOfField, Light

NOISE = np.random.default_rng(0).integers(0, 256, (SIDE, 2 * SIDE, 3), np.uint8)
QUALITIES = pytest.mark.parametrize("quality", ["low", "medium"])


@QUALITIES
def test_a_chroma_key_is_exact_right_up_to_a_blooming_subject(draw, quality):
    key = {"backdrop": (0, 177 / 255, 64 / 255, 1), "exact_backdrop": True}
    pixels = draw(glowing(30, size=0.5), quality=quality, bloom=0.1, exposure=2, **key)
    assert (pixels[:14] == (0, 177, 64)).all() and (pixels[18:46, 18:46] >= 254).all()


@QUALITIES
@pytest.mark.parametrize(("pan", "first_column"), [(0, 32), (-1, 0), (1, 64)])
def test_a_flat_background_covers_the_picture_with_its_own_pixels(draw, quality, pan, first_column):
    background = Background(NOISE, pan=(pan, 0))
    pixels = draw(glowing(9, size=0.2), background=background, quality=quality, bloom=0.1, exposure=2)
    np.testing.assert_array_equal(pixels[:20], NOISE[:20, first_column : first_column + SIDE])
    assert middle(pixels).min() > 250


def test_a_new_array_replaces_a_background_and_a_large_one_is_averaged(draw):
    stripes = np.zeros((16 * SIDE, 16 * SIDE, 3), np.uint8)
    stripes[::4] = 200
    assert np.abs(draw(background=Background(stripes), lighting=None) - 50).max() <= 1
    assert np.abs(draw(background=Background(stripes // 2), lighting=None) - 25).max() <= 1


@pytest.mark.parametrize(("camera_yaw", "yaw", "across"), [(0, 0, 0.5), (-np.pi / 2, 0, 0.75), (0, np.pi / 2, 0.75)])
def test_a_panorama_shows_what_lies_in_the_camera_s_direction(draw, camera_yaw, yaw, across):
    down, right = np.mgrid[:256, :256]
    panorama = Background(np.dstack([right, down, down * 0]).astype(np.uint8), is_panorama=True, yaw=yaw)
    pixels = draw(background=panorama, camera=replace(FRONT, yaw=camera_yaw, pitch=np.pi / 4))
    assert middle(pixels) == pytest.approx([256 * across, 192, 0], abs=1.5)


@QUALITIES
def test_a_shadow_catcher_darkens_the_background_only_in_shadow(draw, quality):
    catcher = placed(FLOOR, tints=(0, 0, 0, 0.5), size=3, shader="shadow_catcher", translucent=True, casts_shadow=False)
    roof = placed(replace(FLOOR.mirror((1, -1, 1)), key="roof"), (0, 2, 0), size=0.4)
    fields = {"camera": replace(FRONT, pitch=0.7), "lighting": replace(DARK, key=Light((0, 1, 0), WHITE))}
    pixels = draw(catcher, roof, background=Background(np.full((1, 1, 3), 200, np.uint8)), quality=quality, **fields)
    assert middle(pixels) == pytest.approx(100, abs=1) and (pixels[:, :8] == 200).all()


def test_an_edge_s_alpha_is_its_coverage_and_its_colour_is_the_subject_s(draw):
    half_a_pixel = 1 / SIDE
    pixels = draw(glowing(0.6, (1 + half_a_pixel, 0, 0)), backdrop=(0, 0, 0, 0), exact_backdrop=True, channels=4)
    clear, edge, solid = pixels[32, 31:34]
    assert not clear.any() and solid[3] == 255 and edge == pytest.approx(solid / 2, abs=1.5)


def test_a_lens_blurs_a_far_edge_by_its_circle_of_confusion_and_leaves_the_subject_clean(draw):
    far, subject = glowing((0.5, 0, 0), (1000, 0, -1000), size=1000), glowing((0, 0.5, 0), size=0.25)
    pixels = light_of(draw(far, subject, side=400, depth_of_field=DepthOfField((0, 0, 0), 0.04)))
    edge = pixels[20, :, 0] / 0.5
    assert ((edge > 0.1) & (edge < 0.9)).sum() == pytest.approx(0.69 * 16, abs=2)  # a disc's rise from 10% to 90%
    green = pixels[200, :, 1] / 0.5
    assert green[150:250] == pytest.approx(1, abs=0.03) and max(green[:149].max(), green[251:].max()) < 0.02
