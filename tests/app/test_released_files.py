"""What each release has stored opens whole. tests/data/released holds one of every format, as that release wrote it.

The song and the avatar that those files name are not ours to ship, so they come from the shared data.
"""

import json
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from scenes import SCENES
from scenes.biped.simbicon.gait import read_gait, write_gait
from scenes.crowd.formats import read_scenario, write_scenario
from scenes.dancer.learning.model import read_model
from tests.support.files import MOTION
from tests.support.scenes import built, dancer, player
from viewer.app.kiosk.show import read_show
from viewer.app.preferences import load_preferences
from viewer.app.recording import save_takes
from viewer.app.setup import read_setup, write_setup
from viewer.avatar.corrections import load_corrections
from viewer.gltf.vrm import read_avatar
from viewer.motion.library import find_takes
from viewer.motion.take import load_take
from viewer.progress import no_progress
from viewer.storage.documents import to_table

RELEASED = Path(__file__).parents[1] / "data" / "released"
SHARED = MOTION.parent / "released"


@pytest.fixture(autouse=True, params=sorted(folder.name for folder in RELEASED.iterdir()))
def release(request, tmp_path, home, monkeypatch):
    """A copy of its files is the working folder, and its settings are the user's."""
    shutil.copytree(RELEASED / request.param, tmp_path, dirs_exist_ok=True)
    shutil.copytree(tmp_path / "home", home, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.fixture
def media(release):
    if not SHARED.is_dir():
        pytest.skip("the song and the avatar of released setups are not beside the checkout")
    return [shutil.copyfile(SHARED / release / name, Path(name).absolute()) for name in ("song.opus", "tiny.vrm")]


def read_table(name):
    return tomllib.loads(Path(name).read_text(encoding="utf-8"))


def contains(table, stored):
    """Whether `table` has all that was stored. A later release may add keys."""
    if isinstance(stored, dict):
        return all(key in table and contains(table[key], value) for key, value in stored.items())
    return table == stored


@pytest.mark.parametrize("name", ["setup-dancer.toml", "setup-player.toml"])
def test_a_setup_is_saved_again_with_all_that_it_held(name):
    write_setup(Path("again.toml"), read_setup(Path(name), SCENES))
    again, stored = read_table("again.toml"), read_table(name)
    settings = stored["settings"]
    if "background" in settings:  # it was the clean view's colour alone
        settings["clean_colour"] = settings.pop("background")
    for key in settings.keys() & {"avatar", "figure"}:  # there is now one for each performer
        settings[key] = [settings[key]]
    assert contains(again, stored | {"version": 2})
    assert "background" not in again["settings"] and not again["settings"].get("background_colour")


def test_the_dancer_of_a_setup_or_a_show_has_its_beats_and_dances_its_pins(media, beatstage):
    stored, loaded = read_table("setup-dancer.toml"), read_show(Path("show.toml"), SCENES)
    for setup in (read_setup(Path("setup-dancer.toml"), SCENES), loaded.setup_of(loaded.show.items[0], 0)):
        scene = built(setup)
        assert scene.song.beats.times.tolist() == stored["beats"]["times"]
        danced = {str(replace(step, until=step.time)) for step in scene.dance.segments}  # that release gave no ends
        assert set(stored["settings"]["pins"]) <= danced
    assert beatstage("kiosk", "--check", "show.toml").status == beatstage("info", "setup-dancer.toml").status == 0


def test_the_preferences_and_the_corrections_are_used(media, home):
    (beats,), (bones,) = ((home / "config" / kind).iterdir() for kind in ("beats", "bones"))
    assert contains(
        tomllib.loads(tomli_w.dumps(to_table(load_preferences()))) | {"format": "beatstage-preferences", "version": 1},
        read_table(home / "config" / "preferences.toml"),
    )
    assert player(music=media[0]).song.beats.times.tolist() == read_table(beats)["times"]
    assert load_corrections(read_avatar(media[1])) == read_table(bones)["bones"]


def test_a_scenario_and_a_gait_are_saved_again_with_all_that_they_held():
    write_scenario(Path("again.toml"), read_scenario(Path("scenario.toml")))
    assert contains(read_table("again.toml"), read_table("scenario.toml") | {"floor": "again.wkt"})
    write_gait(Path("again.gait"), read_gait(Path("searched.gait")))
    assert contains(read_table("again.gait"), read_table("searched.gait"))


def test_a_learned_model_has_all_its_weights_and_guides_a_dance():
    model, stored = read_model(Path("style.npz")), np.load("style.npz")
    assert model.weights and all(np.array_equal(weights, stored[name]) for name, weights in model.weights.items())
    assert dancer(interpreter=Path("style.npz")).dance.steps != dancer().dance.steps


def test_a_librarys_notes_give_its_rates():
    assert [(entry.name, entry.fps) for entry in find_takes(Path("library"))] == [("recorded-take.bvh", 60)]


def test_the_journal_of_a_killed_recording_becomes_a_take(home):
    (file,) = save_takes(list((home / "data" / "takes").iterdir()), no_progress).files
    take = load_take(file)
    assert take.humanoids() and take.clip.duration > 0.5 and np.ptp(take.clip.world_positions(), axis=0).max() > 0.05


def test_exports_are_read_back(beatstage):
    sensors, beats, take = (
        json.loads(beatstage("info", name, "--json").out) for name in ("sensors.csv", "song.beats", "recorded-take.bvh")
    )
    assert sensors["frames"] == 2 and sensors["names"][:4] == ["=1+1", "@SUM(A1)", 'a,"b"', "舞 x"]
    assert beats["times"] == np.loadtxt("song.beats")[:, 0].tolist()
    assert take["humanoid"] and f"Frames: {take['frames']}\n" in Path("recorded-take.bvh").read_text()
    assert beatstage("export", "--setup", "setup-player.toml", "--out", "again.npz").status == 0
    assert set(np.load("export.npz")) <= set(np.load("again.npz"))
