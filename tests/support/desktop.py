"""A private screen and sound server, and the real program running on them."""

import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from Xlib import X, display

MAIN = Path(__file__).parents[2] / "main.py"
RATE = 48000
TOOLS = ("Xvfb", "xdotool", "pulseaudio", "parec")
HAS_TOOLS = all(map(shutil.which, TOOLS))


def until(condition, what, seconds=60):
    """Waits for something that should happen soon. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def skip_library_offer(home):
    """Makes the folder `home` that of a user who has seen the first run's offer, which would take the keys."""
    Path(home, "state").mkdir(parents=True, exist_ok=True)
    Path(home, "state", "libraries-offered").touch()


def _kill(process):
    process.kill()
    process.communicate()


class Desktop:
    """An Xvfb screen and, once it is started, a PulseAudio server with a null sink. `folder` holds their socket and
    logs."""

    def __init__(self, folder, size=(1280, 800)):
        self.folder, self.size, self._sound_server, self._apps = folder, size, None, []
        command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "{}x{}x24".format(*size)]
        self._x_server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        number = self._x_server.stdout.readline().decode().strip()
        self.env = os.environ | {"DISPLAY": f":{number}", "PULSE_SERVER": f"unix:{folder}/socket"}
        self.env["WAKEPY_FAKE_SUCCESS"] = "yes"  # leaves the real desktop's screen saver alone
        self.display = display.Display(f":{number}")

    def start_sound(self):
        modules = [f"module-null-sink sink_name=null rate={RATE} norewinds=1"]
        modules += [f"module-native-protocol-unix socket={self.folder}/socket auth-anonymous=1"]
        command = [
            "pulseaudio",
            "-n",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            *(f"--load={name}" for name in modules),
        ]
        env = self.env | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self.folder))
        self._sound_server = subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)
        until(lambda: subprocess.run(["pactl", "info"], env=self.env, capture_output=True).returncode == 0, "sound")

    def stop_sound(self):
        if self._sound_server:
            _kill(self._sound_server)
        self._sound_server = None

    def listen(self, seconds):
        """Records that many seconds of what is being played, as mono floats."""
        command = ["parec", "-d", "null.monitor", "--format=float32le", "--channels=1", f"--rate={RATE}"]
        recorder = subprocess.Popen([*command, "--latency-msec=20"], env=self.env, stdout=subprocess.PIPE)
        wave = np.frombuffer(recorder.stdout.read(4 * round(seconds * RATE)), "<f4")
        _kill(recorder)
        return wave

    def screenshot(self, x=0, y=0, size=None):
        """A part of the screen as ints (height, width, 3), in RGB."""
        width, height = size or self.size
        image = self.display.screen().root.get_image(x, y, width, height, X.ZPixmap, 0xFFFFFF)
        return np.frombuffer(image.data, np.uint8).reshape(height, width, 4)[..., 2::-1].astype(int)

    def until_focus(self, x, y):
        """Waits for the ring of the keyboard's focus near a point. Keys that are typed before it would be lost."""
        until(lambda: (self.screenshot(x - 20, y - 20, (40, 40)) == (255, 179, 77)).all(axis=2).sum() > 40, "the focus")

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.strip()

    def press(self, *keys):
        self.xdotool("key", "--delay", 120, *keys)

    def click(self, x, y):
        self.xdotool("mousemove", x, y, "sleep", 0.2, "click", 1, "sleep", 0.2)

    def drag(self, start, end, button=1):
        steps = [("mousemove", *start), ("mousedown", button), ("mousemove", *end), ("mouseup", button)]
        self.xdotool(*(word for step in steps for word in (*step, "sleep", 0.25)))

    def launch(self, *words, program=(MAIN,), is_first_run=False):
        if not is_first_run:
            skip_library_offer(self.env["BEATSTAGE_HOME"])
        self._apps.append(App(self, [*program, *words]))
        return self._apps[-1]

    def close(self):
        for app in self._apps:
            with suppress(ProcessLookupError):
                os.killpg(app.process.pid, signal.SIGKILL)
            app.process.wait()
        self.stop_sound()
        self.display.close()
        _kill(self._x_server)


class App:
    """A process of the program on a `Desktop`."""

    def __init__(self, desktop, words):
        self._desktop, self._log = desktop, desktop.folder / f"log{time.monotonic_ns()}"
        with self._log.open("w") as log:
            command = [sys.executable, *map(str, words)]
            self.process = subprocess.Popen(command, env=desktop.env, stderr=log, start_new_session=True)

    @property
    def stderr(self):
        return self._log.read_text()

    def window(self, title):
        """The window's id, once it has that title, with or without the marks of unsaved work and streams."""
        pattern = "^[*]?" + title.replace("*", "[*]").replace(" - ", "( [(].*[)])? - ") + "$"

        def find():
            assert self.process.poll() is None, self.stderr
            return self._desktop.xdotool("search", "--onlyvisible", "--name", pattern)

        return int(until(find, f"a window called {title}"))

    def processes(self):
        """Every living process that it has started, however indirectly, and itself."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def kiosk_processes(self):
        """The process that draws the show, and the one that sounds it, if they are running."""
        with suppress(psutil.Error, StopIteration):
            screen = next(child for child in psutil.Process(self.process.pid).children() if child.children())
            return screen, min(screen.children(), key=psutil.Process.create_time)
        return None

    def stored(self, name="state/last-setup.toml"):
        """A TOML file under BEATSTAGE_HOME, or an empty table if it is not there yet."""
        path = Path(self._desktop.env["BEATSTAGE_HOME"]) / name
        return tomllib.loads(path.read_text()) if path.exists() else {}

    def until_setting(self, name, value):
        until(lambda: self.stored().get("settings", {}).get(name) == value, f"{name} to be {value}")

    def quit(self):
        self._desktop.press("ctrl+q")
        assert self.process.wait(30) == 0, self.stderr
