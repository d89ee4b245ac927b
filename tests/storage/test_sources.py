"""An update of the source makes stale just the kernels and the results that came from it."""

import os
import subprocess
import sys

import pytest

from tests.support.desktop import MAIN
from tests.support.files import written
from viewer.storage import cache

SOURCES = {
    "__init__": "",
    "gains": "STIFFNESS = 2.0\n",
    "servos": """
from viewer.storage.kernels import inner_kernel
from .gains import (
    STIFFNESS,
)

@inner_kernel
def torque(error):
    return STIFFNESS * error
""",
    "physics": """
from rig import servos
from viewer.storage.kernels import kernel

torque = servos.torque

@kernel
def step(error):
    return torque(error)
""",
    "study": """
from viewer.storage.cache import cache_key, cached_arrays

def result():
    def make():
        from rig.physics import step
        print("made")
        return {"value": step(1.0)}
    return cached_arrays(cache_key(__name__), make)["value"]
""",
    "unrelated": "",
}


@pytest.fixture
def run(tmp_path, empty_cache):
    (tmp_path / "rig").mkdir()
    for name, source in SOURCES.items():
        written(tmp_path / "rig" / f"{name}.py", source)

    def run(code):
        env = os.environ | {"PYTHONPATH": str(MAIN.parent)}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=env, text=True).split()

    return run


def test_a_kernel_is_compiled_again_when_anything_that_it_imports_changes(run, tmp_path):
    code = "from rig.physics import step; print(step(1.0), sum(step.stats.cache_hits.values()))"
    assert run(code) == ["2.0", "0"]
    written(tmp_path / "rig" / "unrelated.py", "NEW = 1\n")
    assert run(code) == ["2.0", "1"]
    written(tmp_path / "rig" / "gains.py", "STIFFNESS = 3.0\n")
    assert run(code) == ["3.0", "0"]


def test_a_result_is_made_again_when_anything_that_made_it_changes(run, tmp_path):
    code = "from rig.study import result; print(result())"
    assert run(code) == ["made", "2.0"]
    written(tmp_path / "rig" / "unrelated.py", "NEW = 1\n")
    assert run(code) == ["2.0"]
    written(tmp_path / "rig" / "gains.py", "STIFFNESS = 3.0\n")
    assert run(code) == ["made", "3.0"]


def test_old_kernels_count_towards_the_cap_and_make_room(run, empty_cache, monkeypatch):
    run("from rig.physics import step; step(1.0)")
    assert cache.size_of(empty_cache) > 1000
    monkeypatch.setattr(cache, "CAP_BYTES", 1000)
    cache.cached_folder("kernels-newer")
    assert [entry.name for entry in empty_cache.iterdir()] == ["kernels-newer"]
