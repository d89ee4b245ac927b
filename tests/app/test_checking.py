"""`info` and `kiosk --check` read every file that a setup or a show names."""

from pathlib import Path

import pytest
import tomli_w

from scenes import SCENES
from tests.support.files import PLAIN, written
from viewer.scene.settings import FOLDER

FILE_SETTINGS = [
    pytest.param(scene.name, setting, id=f"{scene.name} {name}")
    for scene in SCENES
    for name, setting in scene.settings_type.describe().items()
    if setting.kind is Path
]


def document(path, kind, **table):
    return written(path, tomli_w.dumps({"format": f"beatstage-{kind}", "version": 1} | table))


@pytest.mark.parametrize(("scene", "setting"), FILE_SETTINGS)
@pytest.mark.parametrize("is_there", [True, False], ids=["junk", "missing"])
def test_a_file_that_is_junk_or_missing_is_named(beatstage, tmp_path, scene, setting, is_there):
    is_folder = FOLDER in setting.option.suffixes
    name = "junk" + "".join(() if is_folder else setting.option.suffixes[:1])
    if is_there:
        (file := tmp_path / name / "junk.bvh" if is_folder else tmp_path / name).parent.mkdir(exist_ok=True)
        written(file, "Not found. The page that you asked for has moved.\n" * 40)
    setup = document(tmp_path / "a.toml", "setup", scene=scene, settings={setting.name: name})
    show = document(tmp_path / "show.toml", "show", items=[{"setup": "a.toml"}])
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
    lines = beatstage("kiosk", "--check", document(tmp_path / "show.toml", "show", items=items)).err.splitlines()
    assert all(name in line for name, line in zip(["a.mp3", "b.ogg", "gone.bvh", "x.toml"], lines, strict=True))
