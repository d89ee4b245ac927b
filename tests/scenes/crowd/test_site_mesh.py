"""The architect's model of a site."""

from pathlib import Path

import numpy as np
import pytest

from scenes.crowd.formats import read_floor
from scenes.crowd.scenario import Scenario
from scenes.crowd.site_mesh import build_site_meshes
from scenes.crowd.sites import default_site

FLOOR_PLANS = sorted((Path(__file__).parents[4] / "shared/data/crowd/jupedsim").glob("*.wkt"))


@pytest.mark.parametrize("plan", FLOOR_PLANS, ids=lambda plan: plan.stem)
def test_a_real_floor_plan_is_modelled_about_its_own_middle(plan):
    floor = read_floor(plan)
    meshes = build_site_meshes(Scenario("", floor, ()), default_site(floor))
    a, b, c = meshes.ground.vertices["position"][meshes.ground.triangles.T]
    assert np.cross(b - a, c - a)[:, 1].sum() / 2 > 0.99 * floor.area
    assert np.abs(meshes.structures.vertices["position"]).max() < meshes.radius + 3 < 1000
