"""Reading OpenPose's and COCO's JSON."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scenes.dancer.footage.keypoints import group_keypoint_files, read_keypoints
from scenes.dancer.footage.poses import PoseTrack
from tests.support import footage
from tests.support.files import written
from tests.support.rigs import dance
from viewer.errors import UserError

LONG_TRACK = PoseTrack.project(dance().world_positions()[::3], 10, 0.3)
TRACK = replace(LONG_TRACK, points=LONG_TRACK.points[:12], statuses=LONG_TRACK.statuses[:12])
KEYPOINTS = footage.to_pixels(TRACK) @ [1, -1j]


def read(folder, document, encoding="utf-8"):
    (folder / "a.json").write_text(json.dumps(document, indent=1), encoding)
    return read_keypoints([folder / "a.json"], 10).poses


def results_with_ids(name):
    return [person | {"image_id": name(person["image_id"])} for person in footage.coco_results(TRACK)]


def coco_annotations():
    """COCO annotations as labelling tools write them: ids in no order, and flags for scores."""
    images = [{"id": 500 - 7 * frame, "file_name": f"take2/img_{frame + 1:05}.png"} for frame in range(12)]
    people = [
        {"image_id": image["id"], "keypoints": footage.flat_keypoints(pixels, footage.COCO, 2)}
        for image, pixels in zip(images, footage.to_pixels(TRACK), strict=True)
    ]
    return {"images": images[::-1], "annotations": [*people, {"image_id": 500, "bbox": [0, 0, 9, 9]}]}


@pytest.mark.parametrize(
    "document",
    [
        footage.openpose_frames(TRACK),
        footage.openpose_frames(TRACK, footage.COCO_18),
        footage.coco_results(TRACK)[::-1],
        results_with_ids(lambda frame: f"{frame}.jpg"),
        results_with_ids(lambda frame: f"clip3_{frame + 1:04}.jp2"),
        coco_annotations(),
    ],
)
def test_every_form_gives_the_same_people(tmp_path, document):
    assert read(tmp_path, document)[:, 0] == pytest.approx(KEYPOINTS, abs=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_are_read(tmp_path, encoding):
    assert read(tmp_path, coco_annotations(), encoding)[:, 0] == pytest.approx(KEYPOINTS, abs=1e-3)


def test_files_of_one_frame_are_grouped_and_missing_ones_are_empty(tmp_path):
    files = footage.write_openpose(TRACK, tmp_path, "take_2")
    del files[4], files[0]
    others = [tmp_path / "take_1_keypoints.json", tmp_path / "v1.5_000000000000_keypoints.json"]
    groups = dict(
        group_keypoint_files([*files[::-1], *others, bare := tmp_path / "salsa" / "000000000007_keypoints.json"])
    )
    assert groups.pop(tmp_path / "take_2") == files
    assert {name.stem: group for name, group in groups.items()} == {
        "take_1_keypoints": others[:1],
        "v1.5": others[1:],
        "salsa": [bare],
    }
    people = read_keypoints(files, 10).poses[:, 0]
    assert np.flatnonzero(np.isnan(people).all(axis=1)).tolist() == [0, 4]
    assert people[5:] == pytest.approx(KEYPOINTS[5:], abs=1e-3)


@pytest.mark.parametrize("size", [(1920, 1080), (1440, 1080), (1080, 1080), (1080, 1920)])
def test_normalised_coordinates_get_their_proportions_back(tmp_path, size):
    people = read(tmp_path, footage.openpose_frames(LONG_TRACK, unit=size))[:, 0]
    assert people * size[1] == pytest.approx(footage.to_pixels(LONG_TRACK) @ [1, -1j], abs=0.1)


def test_a_crowd_keeps_its_largest_and_unseen_joints_are_marked(tmp_path):
    pixels = footage.to_pixels(TRACK)[0]
    crowd = [{"image_id": 0, "keypoints": footage.flat_keypoints(pixels * size, footage.COCO)} for size in range(1, 12)]
    crowd[-1]["keypoints"][3 * 9 : 3 * 11] = [5, 5, 0, float("nan"), None, 1]  # the wrists
    (people,) = read(tmp_path, crowd)
    assert sorted(np.round(people[:, 0].real / pixels[0, 0])) == list(range(4, 12))
    assert np.isnan(people).sum() == 2


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[{"image_id": 0,\n', "line 2: this is not JSON"),
        ('{"name": "a package"}', "not keypoints of people"),
        ('[{"image_id": 0, "bbox": []}]', "lacks 'keypoints'"),
        ('[{"image_id": "dog.jpg", "keypoints": []}]', "'dog.jpg' has no frame number"),
        ('[{"image_id": "a1.jpg"}, {"image_id": "b1.jpg"}]', "not one video"),
        ('[{"image_id": 9999999, "keypoints": []}]', "limit of 30 minutes"),
        ('[{"image_id": 0, "keypoints": [1, 2, 3]}]', "has 1 keypoints"),
        ('[{"image_id": 0, "keypoints": [1, "x", 3]}]', "not numbers"),
        ('{"people": []}', "one frame"),
    ],
)
def test_mistakes_are_named(tmp_path, text, problem):
    with pytest.raises(UserError, match=rf"a\.json.*{problem}"):
        read_keypoints([written(tmp_path / "a.json", text)], 30)


def test_any_damage_gives_people_or_a_message(tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    junk = [None, "x", -1, 1e999, 1e300, float("nan"), [], {}, [[1]], True, {"people": 1}]
    for document in [coco_annotations(), footage.coco_results(TRACK), footage.openpose_frames(TRACK)] * 60:
        node = document = json.loads(json.dumps(document))
        while True:
            key = random.choice(list(node)) if isinstance(node, dict) else random.integers(len(node))
            if not (isinstance(node[key], list | dict) and node[key] and random.random() < 0.8):
                break
            node = node[key]
        node[key] = junk[random.integers(len(junk))]
        try:
            outcomes.add(bool(np.isinf(read(tmp_path, document)).any()))
        except UserError as error:
            outcomes.add(Path(str(error).partition(": ")[0]).name)
    assert outcomes == {False, "a.json"}
