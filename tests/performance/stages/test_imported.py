"""A glTF file as the stage."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.support.scenery import AREA, CUBE, SceneryBuilder, staged_frame
from viewer.math import quaternions as quat
from viewer.performance.stages.imported import MAX_FIELD_OF_VIEW, keep_camera_inside, read_stage
from viewer.performance.stages.settings import StageSettings
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Model
from viewer.scene.meshes import compose_trs


def drawn_points(model):
    matrix = model.transforms[0, 0]
    return model.mesh.vertices["position"] @ matrix[:, :3].T + matrix[:, 3]


def test_scale_turn_and_offset_place_the_scenery_and_its_lamps_round_the_performers(tmp_path):
    file = SceneryBuilder(translation=[40, 7, 0]).room(12, 4, 12).box((0, 0.5, -4), (1, 1, 1))
    path = file.light({"translation": [0, 3, -4]}, type="point", intensity=math.pi, range=5).write(tmp_path / "a.gltf")
    frame = staged_frame(StageSettings(stage=path, stage_scale=2.0, stage_turn=90, stage_offset=(0, 0.5, 1), pulse=0))
    (building, crate), (lamp,) = frame.models, frame.lighting.lamps
    assert (building.casts_shadow, crate.casts_shadow, building.scenery, crate.scenery) == (False, True, True, True)
    np.testing.assert_allclose(drawn_points(crate).mean(axis=0), (-8, 1.5, 1), atol=1e-3)
    np.testing.assert_allclose([*lamp.position, *lamp.colour, lamp.range], (-8, 6.5, 1, 4, 4, 4, 10), atol=1e-3)


def test_dazzling_lamps_are_dimmed_together(tmp_path):
    file = SceneryBuilder().room(12, 4, 12)
    for x, intensity in ((-3, 27_000), (3, 54_000)):
        file.light({"translation": [x, 1, 0]}, type="point", intensity=intensity)
    lighting = staged_frame(StageSettings(stage=file.write(tmp_path / "a.gltf"), pulse=0)).lighting
    assert [lamp.colour[0] for lamp in lighting.lamps] == pytest.approx([12, 6])


@pytest.mark.parametrize("sun", [(1, 1, 1), (-1, 1, 1), (1, 0.1, -3), (-0.1, 5, -0.1), (1, -1, 0)])
def test_the_key_takes_the_colour_and_the_side_of_a_sun_but_lights_faces_wherever_that_is(tmp_path, sun):
    rotation = quat.between(quat.Z, quat.normalise(np.array(sun, float)))
    node = {"matrix": np.vstack([compose_trs(np.zeros(3), rotation), (0, 0, 0, 1)]).T.ravel().tolist()}
    path = SceneryBuilder().room().light(node, type="directional", color=[1, 0.5, 0.2]).write(tmp_path / "a.gltf")
    key = staged_frame(StageSettings(stage=path)).lighting.key
    x, y, z = key.direction
    assert x * sun[0] > 0 and y > 0.49 and z > 0.24 and key.colour[0] > 2 * key.colour[2]


def test_a_shot_comes_inside_a_room_with_the_same_framing(tmp_path):
    settings = StageSettings(stage=SceneryBuilder().room(8, 3.2, 8).write(tmp_path / "a.gltf"))
    stage, random = pickle.loads(pickle.dumps(read_stage(settings.stage))), np.random.default_rng(0)
    for size, yaw, pitch in random.uniform((0.3, -1.3, 0), (1.3, 1.3, 0.6), (40, 3)):
        shot = Camera((0, 1, 0), (size, size), yaw, pitch, math.radians(20))
        camera = keep_camera_inside(shot, 16 / 9, stage, settings, AREA)
        assert (np.abs(camera.eye(16 / 9)) < (4, 3.2, 4)).all()
        assert (camera.target, camera.half_size) == (shot.target, shot.half_size)
    by_wall = [Camera((x, 1, 0), (1.2, 1.2), 0.9, 0.1) for x in np.linspace(0, 3.9, 200)]
    eyes = np.array([keep_camera_inside(shot, 16 / 9, stage, settings, AREA).eye(16 / 9) for shot in by_wall])
    assert eyes[:, 0].max() < 4 and np.abs(np.diff(eyes, axis=0)).max() < 0.1
    close, wide = (Camera(half_size=(size, size)) for size in (0.3, 6))
    assert keep_camera_inside(close, 16 / 9, stage, settings, AREA) == close
    assert keep_camera_inside(wide, 16 / 9, stage, settings, AREA).field_of_view == pytest.approx(MAX_FIELD_OF_VIEW)


def test_a_performer_in_a_closed_room_is_seen_and_lit_from_outside_it(tmp_path):
    frame = staged_frame(StageSettings(stage=SceneryBuilder().room(5, 2.6, 5).write(tmp_path / "a.gltf")))
    red_box = Model(CUBE, compose_trs(np.array([[[0, 1.0, 0]]])), np.array([(0.8, 0, 0, 1)]))
    context = headless_context()
    renderer = Renderer(context, QUALITIES["low"])
    for yaw, pitch in ((0, 0), (0.8, 0.3), (-1.3, 0.7), (3, 1.4)):
        camera = Camera((0, 1, 0), (3, 3), yaw, pitch)
        red, green, _ = renderer.render_pixels(
            replace(frame, camera=camera, models=[red_box, *frame.models]), (32, 32)
        )[16, 16]
        assert red > 90 > green
    renderer.release()
    context.release()
