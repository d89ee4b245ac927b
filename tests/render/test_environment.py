"""Image-based light, against sums over the sphere and the white furnace."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.rendering import DARK, FRONT, light_of, middle, placed
from viewer.render.environment import convolved_with_ggx, irradiance_harmonics
from viewer.scene.frame import Environment
from viewer.scene.materials import MATERIAL_PARAMS, MORPH_DELTA, Material, Materials, Primitive
from viewer.scene.meshes import sphere

POLAR, AZIMUTH = np.meshgrid((np.arange(32) + 0.5) * np.pi / 32, (np.arange(64) + 0.5) * np.pi / 32, indexing="ij")
DIRECTIONS = np.dstack([-np.sin(POLAR) * np.sin(AZIMUTH), np.cos(POLAR), np.sin(POLAR) * np.cos(AZIMUTH)])
SOLID_ANGLES = np.sin(POLAR) * (np.pi / 32) ** 2
COMPASS = Environment(0.4 + 0.4 * DIRECTIONS)  # each direction's colour names it


def ball(roughness, metallic):
    mesh, params = sphere(f"ball {roughness} {metallic}", np.zeros(3), 1, 48), np.zeros((), MATERIAL_PARAMS)
    params["base_colour"], params["roughness"], params["metallic"] = 1, roughness, metallic
    primitive = Primitive(range(len(mesh.triangles)), Material("pbr", "OPAQUE", True, False, params, {}))
    zeros = np.zeros((len(mesh.vertices), 2))
    return placed(replace(mesh, materials=Materials((primitive,), zeros, np.zeros(0, MORPH_DELTA), zeros)))


@pytest.mark.parametrize("seed", range(3))
def test_the_harmonics_give_the_cosine_weighted_sum_of_an_environment(seed):
    random = np.random.default_rng(seed)
    pixels = random.random((4, 8, 3)).repeat(8, axis=0).repeat(8, axis=1)
    x, y, z = normal = DIRECTIONS[random.integers(32), random.integers(64)]
    expected = np.tensordot((DIRECTIONS @ normal).clip(0) * SOLID_ANGLES, pixels) / np.pi
    basis = [1, x, y, z, x * y, y * z, z * x, x * x - z * z, 3 * y * y - 1]
    assert basis @ irradiance_harmonics(pixels) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("roughness", [0.4, 0.7, 1])
def test_prefiltering_agrees_with_sampling_the_lobe(roughness):
    random, normal = np.random.default_rng(0), DIRECTIONS[10, 40]
    chance = random.random(100_000)
    cosines = (2 * (1 - chance) / (1 + (roughness**4 - 1) * chance) - 1).clip(0)  # of rays mirrored in GGX's facets
    expected = 0.4 + 0.4 * normal * np.average(cosines, weights=cosines)
    assert convolved_with_ggx(COMPASS.pixels, roughness)[10, 40] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("quality", ["low", "medium"])
@pytest.mark.parametrize("metallic", [0, 1])
def test_a_white_ball_vanishes_in_a_white_furnace(draw, quality, metallic):
    furnaces = {"environment": Environment(np.full((4, 8, 3), 0.3))}, {"sky": (0.3,) * 3, "ground": (0.3,) * 3}
    inside = np.hypot(*np.mgrid[-31.5:32, -31.5:32]) < 29
    for furnace in furnaces:
        for roughness in (0, 0.5, 1):
            pixels = draw(ball(roughness, metallic), lighting=replace(DARK, **furnace), quality=quality)
            assert light_of(pixels[inside]) == pytest.approx(0.3, rel=0.03)


@pytest.mark.parametrize("yaw", [0, 1, -2.5])
def test_a_mirror_reflects_the_turned_and_tinted_environment(draw, yaw):
    lighting = replace(DARK, environment=COMPASS, environment_yaw=yaw, environment_tint=(1, 1, 0.5))
    camera = replace(FRONT, yaw=0.4, pitch=0.3)
    behind_the_camera = np.array([np.cos(0.3) * np.sin(0.4 - yaw), np.sin(0.3), np.cos(0.3) * np.cos(0.4 - yaw)])
    for model, spread in ((ball(0, 1), 1), (ball(1, 0), 2 / 3)):
        seen = light_of(middle(draw(model, camera=camera, lighting=lighting)))
        assert seen == pytest.approx((0.4 + 0.4 * spread * behind_the_camera) * (1, 1, 0.5), abs=0.02)
