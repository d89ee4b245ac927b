"""Opening a crowd, and watching it being planned."""

import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import pytest

from scenes import SCENES
from scenes.crowd.planning import planner
from scenes.crowd.scene import Crowd
from scenes.crowd.settings import CrowdSettings
from tests.support.crowds import write_room
from tests.support.scenes import crowd
from viewer.app.building import build
from viewer.app.flags import add_setting_flags, apply_flags
from viewer.app.opening import setup_for_files
from viewer.app.setup import Setup, read_setup, setup_from_table, write_setup
from viewer.music.beats import Beats
from viewer.progress import PreviewProgress, no_progress

ROOT = Path(__file__).parents[3]


def test_a_scenario_opens_in_the_crowd_and_its_setup_is_still_a_setup(tmp_path):
    file, candidates = write_room(tmp_path), [Setup.default(scene) for scene in SCENES]
    setup = setup_for_files([file], candidates)
    assert (setup.scene, setup.settings.scenario) == (Crowd, file)
    write_setup(tmp_path / "setup.toml", setup)
    assert (
        setup_for_files([tmp_path / "setup.toml"], candidates) == read_setup(tmp_path / "setup.toml", SCENES) == setup
    )


def test_a_demo_may_be_named_in_place_of_a_file(tmp_path, beatstage):
    add_setting_flags(parser := ArgumentParser(), "", CrowdSettings.describe().values())
    edited = Setup(Crowd, CrowdSettings(scenario=tmp_path / "a.toml", edits=("remove-person 1",)))
    flagged = apply_flags(edited, parser.parse_args(["--scenario", "town"]))
    stored = setup_from_table({"scene": "crowd", "settings": {"scenario": "town"}}, tmp_path, SCENES)
    assert flagged.settings == stored.settings == CrowdSettings(demo="town")
    refusal = beatstage("export", "crowd", "--scenario", "twon", "--out", tmp_path / "a.npz")
    assert "there is no scenario 'twon'. Use town, or a file." in refusal.err


def test_people_appear_as_they_are_planned_and_cancelling_restores_the_scene(host, monkeypatch):
    monkeypatch.setattr(planner, "PREVIEW_INTERVAL", -1e9)
    before, previews = host.scene, []
    settings = replace(before.settings, seed=71, paths=True, motions=True)
    build(Setup(Crowd, settings), PreviewProgress(no_progress, previews.append))
    host.edit(settings)
    counts = []
    for host.job.preview in previews:
        counts.append(len(host.preview.frame(1).models[0].transforms))
    assert (counts[0], counts[-1]) == (1, 2)
    host.cancel()
    assert (host.preview, host.scene) == (None, before)


def test_a_plan_comes_back_whole_from_the_cache(host, monkeypatch):
    monkeypatch.delattr(planner, "plan_crowd")
    plan = crowd(scenario=host.scene.settings.scenario).crowd.plan
    assert 12 <= plan.arrivals[1][0] <= 14
    assert plan.traces[1][0].forward[0] == pytest.approx([1, 6.5], abs=0.1)


def test_only_the_formation_is_planned_again_for_new_beats(host):
    corrected = replace(host.setup, beats=Beats.from_tempo(40, 90, 3))
    assert build(host.setup, no_progress).is_valid_for(corrected)
    assert Crowd.needs_beats(Crowd.tour_settings(0))


def test_listing_the_scenes_loads_neither_shapely_nor_numba():
    check = "import sys, scenes; sys.exit(bool({'shapely', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT).returncode == 0
