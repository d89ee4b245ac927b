"""Questions, marks and faults in the real window."""

import socket
import tomllib

import pytest

from tests.support.desktop import until
from tests.support.files import PLAIN, written
from tests.support.streams import free_port

SIZE = ("--size", "1280x800")
FAULTY = """
from viewer.api import Control, Scene, Section, copies, sphere, studio
from viewer.scene.panel import Choice

class Faulty(Scene):
    keys = {"X": "Fail"}

    def frame(self, time):
        seed = self.settings.seed
        return studio(copies(sphere(), (0, 1 / (seed - 1), 0), shader="missing" if seed == 2 else "solid"))

    def panel(self, time):
        return [Section("Faulty", [Control("seed"), Choice("Unlabelled", None, None)])]

    def on_event(self, event, time):
        raise LookupError("on purpose")
"""


def title(desktop, window):
    return desktop.xdotool("getwindowname", window)


def test_a_setup_sends_nothing_until_the_question_is_answered_by_keys(desktop, tmp_path):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        settings = f'live = "vmc"\nlisten = "{free_port()}"\nsend = "{receiver.getsockname()[1]}"\nclean = true'
        header = 'format = "beatstage-setup"\nversion = 1\nscene = "player"\n[settings]\n'
        desktop.xdotool("mousemove", 20, 20)
        app = desktop.launch(written(tmp_path / "a.toml", header + settings), *SIZE)
        window = app.window("a.toml - Beatstage")
        receiver.settimeout(1)
        with pytest.raises(TimeoutError):
            receiver.recv(65536)
        desktop.press("F6", "Right", "space")
        receiver.settimeout(60)
        assert b"/VMC/" in receiver.recv(65536)
    until(lambda: title(desktop, window) == "a.toml (listening, sending) - Beatstage", "the mark")


def test_unsaved_work_is_marked_and_the_picker_brings_it_back(desktop, tmp_path):
    desktop.xdotool("mousemove", 900, 20)
    app = desktop.launch(PLAIN, *SIZE)
    window = app.window("Player - Beatstage")
    desktop.press("n")
    until(lambda: title(desktop, window) == "*Player - Beatstage", "the mark")
    app.quit()

    again = desktop.launch(*SIZE)
    again.window("Beatstage")
    until(lambda: desktop.screenshot(700, 100, (400, 600)).std() > 10, "the picker's dancer")
    desktop.click(100, 128)
    again.window("*Player - Beatstage")
    desktop.press("ctrl+s")
    desktop.until_focus(500, 580)
    desktop.xdotool("type", tmp_path / "a.toml")
    desktop.press("Return")
    again.window("a.toml - Beatstage")
    assert tomllib.loads((tmp_path / "a.toml").read_text())["settings"]["names"]


@pytest.mark.parametrize(("seed", "faults"), [(1, "ZeroDivisionError"), (2, "missing.frag")])
def test_faults_in_a_picture_a_panel_and_a_key_leave_the_window_working(desktop, tmp_path, fault_logs, seed, faults):
    written(tmp_path / "faulty.py", FAULTY)
    (info := tmp_path / "faulty-1.dist-info").mkdir()
    written(info / "METADATA", "Name: faulty\nVersion: 1\n")
    written(info / "entry_points.txt", "[beatstage.scenes]\nfaulty = faulty:Faulty\n")
    desktop.env["PYTHONPATH"] = str(tmp_path)
    desktop.start_sound()
    desktop.xdotool("mousemove", 900, 20)
    app = desktop.launch("play", "faulty", "--seed", seed, *SIZE)
    app.window("Faulty - Beatstage")
    desktop.press("x", "Escape", "8")
    app.window("Sync - Beatstage")
    app.quit()
    lines = app.stderr.splitlines()
    assert all("fault in Beatstage" in line for line in lines), app.stderr
    assert len(lines) == len(fault_logs()) == 3
    assert faults in app.stderr and "on purpose" in app.stderr
