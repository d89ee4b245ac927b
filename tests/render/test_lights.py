"""Point and spot lights, their shadows and beams, exposure and ambient occlusion, against the laws that they follow."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.rendering import DARK, FLOOR, FRONT, SQUARE, WHITE, glowing, light_of, middle, placed
from viewer.render.renderer import without_scenery
from viewer.scene.frame import Frame, Light, PunctualLight

WALL = placed(SQUARE, size=3, scenery=True, casts_shadow=False)
ABOVE_THE_FLOOR = replace(FRONT, target=(0, 2, 0))
BEAM = PunctualLight((0, 5, 0), (60, 60, 60), (0, -1, 0), 0.1, 0.15, beam=1)


def lit_by(*lamps):
    return replace(DARK, lamps=lamps)


@pytest.mark.parametrize("quality", ["low", "medium"])
@pytest.mark.parametrize("distance", [1.5, 3, 6])
def test_a_point_light_falls_with_the_square_of_its_distance(draw, quality, distance):
    pixels = draw(WALL, lighting=lit_by(PunctualLight((0, 0, distance), (2, 1, 0.5))), quality=quality)
    assert light_of(middle(pixels)) == pytest.approx(np.array([2, 1, 0.5]) / distance**2, rel=0.06)


def test_a_light_fades_to_nothing_at_its_range(draw):
    near, beyond = (draw(WALL, lighting=lit_by(PunctualLight((0, 0, 2), WHITE, range=r))) for r in (2.5, 1.99))
    assert light_of(middle(near)) == pytest.approx((1 - (2 / 2.5) ** 4) / 4, rel=0.06)
    assert beyond.max() <= 1


def test_a_spot_light_is_full_within_its_inner_cone_and_gone_beyond_its_outer(draw):
    point = PunctualLight((0, 0, 2), WHITE)
    spot = replace(point, direction=(0, 0, -3), inner_cone=np.arctan(0.2), outer_cone=np.arctan(0.4))
    bare, shaded = (draw(WALL, lighting=lit_by(lamp))[32, 32:, 0] for lamp in (point, spot))
    assert np.abs(bare - shaded)[:12].max() <= 1  # 0.4 m is 12.8 pixels
    assert (np.diff(shaded[14:25]) < 0).all() and shaded[26:].max() <= 1


def test_each_quality_takes_the_first_lamps(draw):
    lighting = lit_by(*(PunctualLight((0, 0, 2), tuple(colour)) for colour in np.eye(3)))
    assert (middle(draw(WALL, lighting=lighting, quality="low")) > 50).tolist() == [True, True, False]
    assert (middle(draw(WALL, lighting=lighting)) > 50).all()


def test_a_spot_light_s_shadow_falls_where_its_rays_say_and_only_dims_that_light(draw):
    spot = PunctualLight((2, 0, 2), (4, 0, 0), (-1, 0, -1), 0.6, 0.7, casts_shadow=True)
    # A shadow map holds back faces, so this one faces away. It is out of the picture, and three quarters of the way.
    blocker = placed(replace(SQUARE.mirror((1, 1, -1)), key="away"), (1.5, 0, 1.5), size=0.1)
    lighting = lit_by(PunctualLight((2, 0, 2), (0, 4, 0)), spot)
    clear, shadowed = draw(WALL, lighting=lighting), draw(WALL, blocker, lighting=lighting)
    assert np.abs(clear[..., 0] - clear[..., 1])[16:48, 16:48].max() <= 1  # no acne
    assert np.abs(clear - shadowed)[..., 1].max() <= 1
    dark = light_of(shadowed[..., 0]) < 0.5 * light_of(clear[..., 0])
    assert dark[:, 32].sum() == pytest.approx(0.8 * 32, abs=3) and dark[32].sum() == pytest.approx(0.8 * 32, abs=3)


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_a_beam_fills_its_cone_and_hides_behind_what_is_in_front(draw, quality):
    screen = glowing(0, (0, 1, 2), size=0.6)
    pixels = draw(screen, camera=ABOVE_THE_FLOOR, lighting=lit_by(BEAM), quality=quality)[..., 0]
    width = 2 * (3 * np.tan(BEAM.outer_cone) + 0.07) * 32  # 3 m below a lens of 7 cm
    assert (pixels[32] > 2).sum() == pytest.approx(width, abs=3)
    assert pixels[4, 32] > pixels[32, 32] > 30 and pixels[50:].max() <= 1


def test_a_beam_stops_at_a_surface_within_it(draw):
    whole, halved = (
        light_of(middle(draw(glowing(0, (0, 2, z)), camera=ABOVE_THE_FLOOR, lighting=lit_by(BEAM)))) for z in (-2, 0)
    )
    assert halved == pytest.approx(whole / 2, rel=0.12)


def test_a_picture_with_alpha_has_no_beams(draw):
    frame = without_scenery(Frame(ABOVE_THE_FLOOR, lit_by(BEAM)))
    assert not draw(channels=4, **{name: value for name, value in vars(frame).items() if name != "models"}).any()


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_exposure_multiplies_light(draw, quality):
    assert light_of(middle(draw(glowing(0.1), exposure=4, quality=quality))) == pytest.approx(0.4, rel=0.02)


def test_ambient_light_is_occluded_in_a_corner_and_direct_light_is_not(draw):
    room = WALL, placed(FLOOR, size=3, scenery=True, casts_shadow=False)
    camera = replace(FRONT, pitch=np.pi / 4)
    ambient = light_of(draw(*room, camera=camera, lighting=replace(DARK, sky=WHITE, ground=WHITE))[:, 32, 0])
    assert ambient[[4, 59]] == pytest.approx(1, abs=0.04) and ambient[30:34].max() < 0.8
    direct = draw(*room, camera=camera, lighting=replace(DARK, key=Light((0, 1, 1), WHITE)))[:, 32, 0]
    assert np.ptp(direct) <= 2
