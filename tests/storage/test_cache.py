"""Cache entries, their eviction, and their invalidation by changes to the source."""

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


def read_entry(name, made):
    return cache.cached_file(
        name, lambda path: (made.append(name), path.write_text("1234")), lambda path: int(path.read_text())
    )


@pytest.fixture
def run(tmp_path, empty_cache):
    (tmp_path / "rig").mkdir()
    for name, source in SOURCES.items():
        written(tmp_path / "rig" / f"{name}.py", source)

    def run(code):
        env = os.environ | {"PYTHONPATH": str(MAIN.parent)}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=env, text=True).split()

    return run


def test_cached_work_is_done_once_and_again_when_damaged(empty_cache):
    made = []
    assert read_entry("a", made) == read_entry("a", made) == 1234
    (empty_cache / "a").write_text("garbage")
    assert read_entry("a", made) == 1234
    assert made == ["a", "a"]


def test_the_least_recently_used_entry_makes_room(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 9)
    for age, name in enumerate("ab"):
        read_entry(name, [])
        os.utime(empty_cache / name, (age, age))
    read_entry("a", [])
    read_entry("c", [])
    assert sorted(file.name for file in empty_cache.iterdir()) == ["a", "c"]


def test_a_cache_folder_that_cannot_be_made_does_not_stop_the_work(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    empty_cache.parent.write_text("a file in the way")
    assert read_entry("a", []) == 1234


def test_keys_follow_content_and_not_names(tmp_path):
    for name, content in {"a": "same", "b": "same", "c": "other"}.items():
        (tmp_path / name).write_text(content)
    a, b, c = (cache.cache_key(cache.__name__, 1, tmp_path / name) for name in "abc")
    assert a == b != c
    assert a != cache.cache_key(cache.__name__, 2, tmp_path / "a")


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
    assert cache.disk_usage(empty_cache) > 1000
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 1000)
    cache.cached_folder("kernels-newer")
    assert [entry.name for entry in empty_cache.iterdir()] == ["kernels-newer"]
