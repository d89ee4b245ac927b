"""Reading, writing and checking setups. The files in tests/data/version1 must open whole in every release."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import tomli_w

from scenes import SCENES
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from tests.support.files import PLAIN, VERSION1, written
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.errors import UserError
from viewer.file_kinds import FOLDER
from viewer.storage.documents import to_table

HEADER = 'format = "beatstage-setup"\nversion = 1\nscene = "player"\n'


@pytest.mark.parametrize("name", ["setup.toml", "dancer.toml", "jellyfish.toml", "walker.toml", "biped.toml"])
def test_a_version_1_setup_opens_whole(name):
    setup, stored = read_setup(VERSION1 / name, SCENES), tomllib.loads((VERSION1 / name).read_text())
    for part in ("settings", "camera", "playback"):
        table = tomllib.loads(tomli_w.dumps(to_table(getattr(setup, part), VERSION1)))
        listed = {key: [stored[part][key]] for key in stored[part].keys() & {"figure"}}  # now one for each performer
        assert {key: table[key] for key in stored[part]} == stored[part] | listed
    if "beats" in stored:
        assert {"times": setup.beats.times.tolist(), "positions": setup.beats.positions.tolist()} == stored["beats"]


def test_a_setup_survives_saving_with_any_text_in_it(tmp_path):
    setup = read_setup(VERSION1 / "setup.toml", SCENES)
    awkward = tmp_path / '~"quoted" \\ [x] #1 é\n.bvh'
    setup = replace(setup, settings=replace(setup.settings, joint='a"\n[b]=1', motion=(awkward, PLAIN)))
    write_setup(tmp_path / "a.toml", setup)
    assert read_setup(tmp_path / "a.toml", SCENES) == setup


def test_a_setup_moves_with_its_files(tmp_path):
    (tmp_path / "old" / "setups").mkdir(parents=True)
    write_setup(tmp_path / "old/setups/a.toml", Setup(Player, PlayerSettings(motion=(tmp_path / "old/takes/a.bvh",))))
    (tmp_path / "old").rename(tmp_path / "new")
    assert read_setup(tmp_path / "new/setups/a.toml", SCENES).files() == [tmp_path / "new/takes/a.bvh"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "[settings]\nofset = 1", "no key 'ofset'. Use offset"),
        (HEADER + "[settings]\ntrails = 99", "trails cannot be 99"),
        (HEADER + "[settings]\noffset = nan", "offset cannot be nan"),
        (HEADER + "[settings]\nunits = 'miles'", "'miles' - at `units"),
        (HEADER + "[settings]\nmotion = 5", "path in quotes"),
        (HEADER + "[camera]\nzoom = 0", "camera"),
        (HEADER + "[playback]\nspeed = 9", "speed cannot be"),
        (HEADER + "[settings\n", "line 4"),
        (HEADER.replace("player", "opera"), "no scene 'opera'"),
        (HEADER.replace("1", "3"), "newer Beatstage"),
        ("[project]\nname = 'x'", "not a Beatstage setup"),
    ],
)
def test_a_fault_in_a_setup_is_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=rf"a\.toml: .*{cause}"):
        read_setup(written(tmp_path / "a.toml", text), SCENES)


FILE_SETTINGS = [
    pytest.param(scene.name, setting, id=f"{scene.name} {name}")
    for scene in SCENES
    for name, setting in scene.settings_type.describe().items()
    if setting.kind is Path
]


def write_document(path, kind, **table):
    return written(path, tomli_w.dumps({"format": f"beatstage-{kind}", "version": 1} | table))


@pytest.mark.parametrize(("scene", "setting"), FILE_SETTINGS)
@pytest.mark.parametrize("is_there", [True, False], ids=["junk", "missing"])
def test_a_file_that_is_junk_or_missing_is_named(beatstage, tmp_path, scene, setting, is_there):
    is_folder = FOLDER in setting.option.suffixes
    name = "junk" + "".join(() if is_folder else setting.option.suffixes[:1])
    if is_there:
        (file := tmp_path / name / "junk.bvh" if is_folder else tmp_path / name).parent.mkdir(exist_ok=True)
        written(file, "Not found. The page that you asked for has moved.\n" * 40)
    setup = write_document(tmp_path / "a.toml", "setup", scene=scene, settings={setting.name: name})
    show = write_document(tmp_path / "show.toml", "show", items=[{"setup": "a.toml"}])
    for outcome in (beatstage("info", setup), beatstage("info", show), beatstage("kiosk", "--check", show)):
        assert (outcome.status, outcome.out) == (1, "")
        assert f".{setting.name}: " in outcome.err and name in outcome.err


def test_every_fault_of_a_show_is_named_at_once(beatstage, tmp_path):
    (tmp_path / "songs").mkdir()
    for name in ("a.mp3", "b.ogg"):
        written(tmp_path / "songs" / name, "junk" * 500)
    items = [
        {"scene": "player", "music": "songs", "settings": {"motion": [str(PLAIN), "gone.bvh"]}},
        {"setup": "x.toml"},
    ]
    lines = beatstage("kiosk", "--check", write_document(tmp_path / "show.toml", "show", items=items)).err.splitlines()
    assert all(name in line for name, line in zip(["a.mp3", "b.ogg", "gone.bvh", "x.toml"], lines, strict=True))
