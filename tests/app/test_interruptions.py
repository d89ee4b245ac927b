"""The real command, stopped halfway or out of room."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from viewer.errors import UserError
from viewer.storage.atomic import atomic_write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, file size limits and /dev/full")
BEATSTAGE = (sys.executable, Path(__file__).parents[2] / "main.py")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("stop", "name"), [("SIGINT", "舞 1.mp4"), ("SIGTERM", "танец.gif"), ("SIGHUP", "frame_####.png")]
)
def test_a_stopped_render_leaves_the_folder_as_it_was(tmp_path, stop, name):
    (tmp_path / name).write_bytes(b"earlier")
    words = ("render", "sync", "--duration", "60", "--size", "320x180", "--out", tmp_path / name)
    with subprocess.Popen(["env", "--default-signal", *BEATSTAGE, *words], stderr=subprocess.PIPE) as process:
        while len(list(tmp_path.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(getattr(signal, stop))
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert contents(tmp_path) == {name: b"earlier"}


@pytest.mark.parametrize("words", ["render player --duration 1 --out a.mp4", "export player --out a.glb"])
def test_a_write_that_is_cut_short_keeps_the_earlier_file(beatstage, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    assert beatstage("export", "player", "--duration", 1, "--out", "a.npz").status == 0  # fills the cache
    (tmp_path / words.split()[-1]).write_bytes(b"earlier")
    before = contents(tmp_path)
    outcome = subprocess.run(["prlimit", "--fsize=5000", *BEATSTAGE, *words.split()], capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr.count("\n")) == (1, 1)
    assert outcome.stderr.startswith(f"beatstage: {words.split()[-1]}: ")
    assert contents(tmp_path) == before


def test_a_full_disk_is_named_as_the_cause(tmp_path):
    with pytest.raises(UserError, match=r"No space left.*Free some space"), atomic_write(tmp_path / "take.bvh"):
        Path("/dev/full").write_bytes(b"HIERARCHY")
    assert not contents(tmp_path)
