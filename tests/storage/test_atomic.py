"""Atomic writes, and the drafts that they leave."""

import subprocess
import sys

import pytest

from viewer.storage.atomic import atomic_write


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "out") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_the_next_write_removes_the_drafts_of_killed_processes_and_no_others(tmp_path):
    code = "from viewer.storage.atomic import *; print(draft_path(Path(), 'a.mp4'), flush=True); input()"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], stdin=pipe, stdout=pipe, text=True) as other:
        theirs = other.stdout.readline().strip()
        spared = {".draft-2099999-notes.txt", f".draft-{other.pid}@another0-a.mp4", "out"}
        for name in (theirs, *spared):
            (tmp_path / name).touch()
        (tmp_path / theirs.replace("a.mp4", "frames") / "new").mkdir(parents=True)
        with atomic_write(tmp_path / "out"):
            pass
        assert len(list(tmp_path.iterdir())) == 5
        other.kill()
    with atomic_write(tmp_path / "out"):
        pass
    assert {file.name for file in tmp_path.iterdir()} == spared
