"""Scenes from other packages, and what the wheel holds."""

import os
import subprocess
import sys
import zipfile
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from PIL import Image

from tests.support.desktop import MAIN, until
from tests.support.files import written
from tests.support.manual import code_blocks
from viewer.app.plugins import GROUP, load_scenes
from viewer.app.thumbnails import render_thumbnails
from viewer.app.worker import WorkerJob


@pytest.fixture
def beatstage_with(tmp_path):
    """Runs the real command, with a package installed that has those entry points."""
    written(tmp_path / "ripples.py", code_blocks("own-scene.md", "python")[0])
    (info := tmp_path / "extra-1.0.dist-info").mkdir()
    written(info / "METADATA", "Name: extra\nVersion: 1.0\n")

    def run(entries, *words):
        written(info / "entry_points.txt", f"[beatstage.scenes]\n{entries}\n")
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run([sys.executable, MAIN, *words], env=env, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_another_packages_scene_is_listed_and_rendered(beatstage_with, tmp_path):
    entry = "waves = ripples:Ripples"
    listed = beatstage_with(entry, "--help").stdout
    assert 0 < listed.index("  dancer ") < listed.index("  sync ") < listed.index("  waves")
    rendered = beatstage_with(entry, "render", "waves", "--out", "a.png", "--size", "64x48", "--quality", "low")
    assert (rendered.stderr, Image.open(tmp_path / "a.png").size) == ("", (64, 48))


def test_a_broken_package_or_a_taken_name_costs_only_its_own_scene(beatstage_with):
    outcome = beatstage_with("a = gone:Scene\nb = pathlib:Path\ndancer = ripples:Ripples", "play", "dancer", "--help")
    assert outcome.returncode == 0 and "--accent" in outcome.stdout
    causes = ["No module named 'gone'", "no subclass", "there is a scene dancer already"]
    assert all(cause in line for cause, line in zip(causes, outcome.stderr.splitlines(), strict=True))


def test_the_wheel_adds_two_names_and_holds_all_the_data(tmp_path):
    (wheel,) = WheelBuilder(str(MAIN.parent)).build(directory=str(tmp_path), versions=["standard"])
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {Path(name).parts[0] for name in names if ".dist-info/" not in name} == {"viewer", "scenes"}
    data = [file for folder in ("assets", "shaders") for file in (MAIN.parent / folder).rglob("*.*")]
    assert {f"viewer/{file.relative_to(MAIN.parent).as_posix()}" for file in data} <= names


def test_another_packages_scene_has_its_names_in_the_worker_too(tmp_path, monkeypatch):
    written(tmp_path / "plain_ripples.py", code_blocks("own-scene.md", "python")[0])
    monkeypatch.syspath_prepend(tmp_path)
    job = WorkerJob(render_thumbnails, load_scenes([EntryPoint("waves", "plain_ripples:Ripples", GROUP)]))
    until(job.poll, "the picker's picture")
    assert job.result["waves"].std() > 10
