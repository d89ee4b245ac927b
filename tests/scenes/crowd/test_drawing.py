"""The crowd's frames."""

import numpy as np
import pytest

from scenes.crowd.figures import person_mesh
from tests.support.crowds import write_room
from tests.support.scenes import InstantJob, crowd
from viewer.render.culling import split_by_lod
from viewer.scene.camera import Camera
from viewer.scene.events import KeyPress
from viewer.scene.frame import Label, Model
from viewer.scene.meshes import compose_trs


@pytest.mark.parametrize(("key", "legend"), [("P", "Paths"), ("O", "Roadmap"), ("W", "Waypoints"), ("K", "Backward")])
def test_an_overlay_is_painted_and_explained_without_planning_again(host, key, legend):
    before = InstantJob.started
    host.send_event(KeyPress(key))
    frame = host.scene.frame(1)
    assert [model.shader for model in frame.models].count("crowd_paint") == 1
    assert any(isinstance(shape, Label) and shape.text.startswith(legend) for shape in frame.overlay)
    assert InstantJob.started == before


def test_a_box_that_is_handed_on_is_one_box(tmp_path):
    relay = """
        [[people]]
        start = [1, 1]
        goals = [{ at = [3, 1], pose = "lift" }, { at = [6, 4], pose = "set down", facing = 0 }, { at = [1, 7] }]
        [[people]]
        start = [11, 1]
        goals = [{ at = [6, 4], pose = "lift", facing = 0, arrive = [30, 40] }, { at = [10, 7], pose = "set down" }]
    """
    boxes = crowd(scenario=write_room(tmp_path, relay)).drawing.boxes
    assert {len(boxes.model(time).transforms) for time in range(60)} == {1}


def test_each_person_gets_the_detail_that_their_size_needs_or_none_out_of_view():
    points = np.array(
        [(0, 0, 0), (0, 0, -15), (0, 0, -45), (0, 0, -70), (0, 0, -130), (0, 0, -900), (50, 0, 0), (0, 0, 50)], float
    )
    people = Model(person_mesh(), compose_trs(points)[:, None], np.ones((len(points), 4)))
    parts = split_by_lod(people, Camera(half_size=(1.2, 1.2), pitch=0), 16 / 9, 1080)
    assert [part.transforms[:, 0, 2, 3].tolist() for part in parts] == [[0], [-15], [-45], [-70], [-130], [-900]]
    triangles = [len(part.mesh.triangles) for part in parts]
    assert triangles == sorted(set(triangles), reverse=True)
    assert triangles[-1] < 40
