"""What a file dialog lists and accepts. Other platforms are stand-ins that do what psutil's source does there."""

import sys
from types import SimpleNamespace

import psutil
import pytest

from viewer.app.ui.file_dialog import FileDialog, FileRequest, sidebar_folders


@pytest.mark.parametrize(
    ("platform", "mounts", "labels"),
    [
        ("win32", ["D:\\", "C:\\"], ["C:", "D:"]),
        ("darwin", ["/", "/System/Volumes/Data", "/Volumes/Mocap"], ["Computer", "Mocap"]),
        ("linux", ["/", "/proc", "/mnt", "/run/media/ada/USB", "/run/user/1000"], ["Computer", "mnt", "USB"]),
    ],
)
def test_a_file_dialog_lists_the_drives(monkeypatch, platform, mounts, labels):
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [SimpleNamespace(mountpoint=mount) for mount in mounts])
    monkeypatch.setattr("viewer.app.ui.file_dialog.sys", SimpleNamespace(platform=platform))
    assert [label for label, _ in sidebar_folders([])["Drives"]] == labels


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes the user's folders from HOME")
def test_a_file_dialog_lists_the_places_and_recent_folders_that_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("Music", "takes"):
        (tmp_path / name).mkdir()
    found = sidebar_folders(
        [str(tmp_path / name) for name in ("takes/a.bvh", "gone/a.bvh", "takes/b.bvh", "Music/a.ogg")]
    )
    assert [label for label, _ in found["Recent"]] == ["takes", "Music"]
    assert found["Places"] == [("Home", tmp_path), ("Music", tmp_path / "Music")]


def test_saving_adds_the_suffix_and_replaces_a_file_only_when_asked_twice(tmp_path):
    (tmp_path / "a.toml").touch()
    chosen = []
    dialog = FileDialog(FileRequest("Save", tmp_path, (".toml",), chosen.extend, save_name="a"), [])
    dialog._accept()
    assert (chosen, dialog.is_open) == ([], True)
    dialog._accept()
    assert (chosen, dialog.is_open) == ([tmp_path / "a.toml"], False)
