"""The test avatar checks the reader, so others' tools check the avatar.

The schemas are not ours to ship. To use them, set VRM_SCHEMAS to a folder that holds VRM's and glTF's, at any depth,
and run `pytest -m vrm_schemas`.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from tests.support.avatar import write_avatar
from tests.support.glb import Glb, validator_issues


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return [write_avatar(tmp_path_factory.mktemp("avatar") / "pip.vrm", version) for version in (0, 1)]


def test_both_versions_are_one_figure_of_50_000_triangles_facing_opposite_ways(files):
    old, new = map(Glb, files)
    primitives = [primitive for mesh in new.json["meshes"] for primitive in mesh["primitives"]]
    assert 50_000 <= sum(len(new.array(primitive["indices"])) for primitive in primitives) / 3 < 60_000
    joints = new.json["skins"][0]["joints"]
    before, after = old.matrices()[0, joints], new.matrices()[0, joints]
    np.testing.assert_allclose(before[:, :3, 3] * (-1, 1, -1), after[:, :3, 3], atol=1e-6)
    assert (before[:, :3, :3] == np.eye(3)).all()
    assert (np.abs(after[:, :3, :3] - np.eye(3)).max(axis=(1, 2)) > 0.05).all()
    inverse_binds = new.array(new.json["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
    assert np.abs(after @ inverse_binds - np.eye(4)).max() < 1e-6


def test_khronos_s_validator_finds_no_error(files):
    """VRM itself causes both warnings: 0.x's extension has no prefix, and MToon stands beside its unlit fallback."""
    old, new = (set(validator_issues(file)) for file in files)
    assert old <= {"warning INVALID_EXTENSION_NAME_FORMAT"}
    assert new <= {"warning MULTIPLE_EXTENSIONS"}


@pytest.mark.vrm_schemas
@pytest.mark.parametrize(
    ("version", "extension"), [(0, "VRM"), (1, "VRMC_vrm"), (1, "VRMC_springBone"), (1, "VRMC_materials_mtoon")]
)
def test_each_extension_fits_its_schema(files, version, extension):
    paths = sorted(Path(os.environ["VRM_SCHEMAS"]).rglob("*.schema.json"))
    schemas = {path.name: json.loads(path.read_bytes()) for path in paths}
    registry = Registry().with_resources((name, DRAFT7.create_resource(schema)) for name, schema in schemas.items())
    validator = Draft7Validator(schemas[f"{extension if version else 'vrm'}.schema.json"], registry=registry)
    document = Glb(files[version]).json
    for owner in document["materials"] if "materials" in extension else [document]:
        validator.validate(owner["extensions"][extension])
