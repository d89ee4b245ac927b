"""Live mocap and the kiosk as real processes, on loopback."""

import signal
from contextlib import closing

import numpy as np

from tests.support.desktop import until
from tests.support.files import written
from tests.support.rigs import write_dance
from tests.support.streams import free_port
from viewer.live.journal import ENTRY_DTYPE
from viewer.live.network import MocapListener
from viewer.motion.take import load_take
from viewer.scene.live import Address

SHOW = 'format = "beatstage-show"\nversion = 1\ncrossfade = 0.3\n'
ITEM = '[[items]]\nscene = "{}"\nduration = 600\n'


def test_a_streamed_take_is_recorded_and_a_kill_loses_nothing_that_was_heard(desktop, home, tmp_path):
    def poses_journalled():
        return sum(file.stat().st_size for file in home.glob("data/takes/*.journal")) // ENTRY_DTYPE.itemsize

    port = free_port()
    desktop.start_sound()
    desktop.xdotool("mousemove", 20, 20)
    app = desktop.launch("play", "player", "--live", "vmc", "--listen", port, "--count-in", 1, "--size", "640x400")
    app.window("Player - Beatstage")
    desktop.launch("stream", write_dance(tmp_path / "take.bvh"), "--to", port, "--loop")
    desktop.press("m", "ctrl+r")
    app.until_setting("mirror", True)
    until(lambda: poses_journalled() > 40, "a recording")
    desktop.press("ctrl+r")
    (first,) = until(lambda: app.stored()["settings"]["motion"], "the take to be in the scene")
    assert np.ptp(load_take(home / "state" / first).clip.world_positions(), axis=0).max() > 0.1

    desktop.press("ctrl+r")
    until(lambda: poses_journalled() > 40, "another")
    app.process.kill()
    until(lambda: not app.processes(), "its processes to end")
    journalled, again = poses_journalled(), desktop.launch("--size", "640x400")
    until(lambda: "A recording was cut short" in again.stderr, "it to be saved")
    assert len(load_take(max(home.glob("data/takes/*.bvh"))).clip) >= journalled


def test_the_dancer_sends_vmc_and_adds_itself_to_a_show(desktop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    desktop.start_sound()
    desktop.xdotool("mousemove", 20, 20)
    with closing(MocapListener("vmc", address := Address.parse(str(free_port()), 0))) as listener:
        app = desktop.launch("play", "dancer", "--send", address, "--start", 35, "--size", "640x400")
        first = until(listener.poll, "a pose")[0][1].pose
        until(
            lambda: any(np.abs(arrival.pose.hips - first.hips).max() > 0.1 for _, arrival in listener.poll()), "a dance"
        )
    desktop.press("ctrl+k")
    desktop.xdotool("sleep", 0.5, "key", "Return")
    until((tmp_path / "show.toml").exists, "the show")
    app.quit()


def test_the_kiosk_survives_a_crash_a_hang_and_visitors_and_sigterm_leaves_nothing(desktop, home, tmp_path):
    def until_logged(words):
        until(lambda: log.exists() and words in log.read_text(), words)

    log, items = home / "state" / "kiosk.log", [ITEM.format(scene) for scene in ("sync", "player", "sync")]
    desktop.start_sound()
    app = desktop.launch("kiosk", written(tmp_path / "show.toml", SHOW + "visitors = true\n" + "".join(items)))
    until_logged("Playing item 1")
    until(lambda: desktop.screenshot(1270, 790, (9, 9)).all(), "the picture to fill the screen")
    app.kiosk_processes()[0].kill()
    until_logged("Playing item 2")
    until(lambda: desktop.listen(0.3).std() > 0.01, "the song")
    app.kiosk_processes()[0].suspend()
    until_logged("The show hung")
    until_logged("Playing item 3")

    desktop.press("Escape", "ctrl+q", "ctrl+o", "f")
    desktop.click(640, 500)
    desktop.click(700, 97)  # Player, in the menu
    until(lambda: log.read_text().count("Playing item 2") == 2, "the visitor's pick")
    assert log.read_text().count("Restarting") == 2
    app.process.send_signal(signal.SIGTERM)
    assert app.process.wait(30) == 0
    until(lambda: not app.processes(), "every process to end")


def test_the_operator_quits_with_the_chord_and_the_pin(desktop, home, tmp_path):
    desktop.start_sound()
    desktop.xdotool("mousemove", 20, 20)
    app = desktop.launch("kiosk", written(tmp_path / "show.toml", SHOW + "pin = 42\n" + ITEM.format("sync")))
    until(lambda: desktop.screenshot(9, 9, (9, 9)).all(), "the show")
    desktop.press("ctrl+shift+q", "4", "2", "Return")
    assert app.process.wait(30) == 0
    assert app.stderr == ""
