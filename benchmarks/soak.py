"""Runs the kiosk for half an hour on a virtual screen with sound, breaks it in four ways, and looks for leaks.

python -m benchmarks.soak [MINUTES]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from tests.support.desktop import Desktop, until
from tests.support.music import steady_beats, write_groove
from viewer.storage.files import MEGABYTE

SHOW = 'format = "beatstage-show"\nversion = 1\nshuffle = true\ncrossfade = 1\n'
ITEM = '[[items]]\nscene = "{}"\nduration = 7\ncaption = "{{song}}"\n'
ITEMS = (("dancer", "songs"), ("jellyfish", "songs"), ("player", ""), ("dancer", "doomed.wav"), ("jellyfish", ""))
WARM_UP = 0.25  # of the run. The app is killed early in it, so that one process lives through all the rest.
SPAN = 0.15  # of the run, for each of the two measurements


def write_show(folder: Path) -> Path:
    (folder / "songs").mkdir()
    for name, tempo in (("songs/slow", 84), ("songs/brisk", 118), ("songs/quick", 140), ("doomed", 100)):
        write_groove(folder / f"{name}.wav", steady_beats(tempo, 30))
    items = (ITEM.format(scene) + f'music = "{music}"\n' * bool(music) for scene, music in ITEMS)
    (folder / "show.toml").write_text(SHOW + "".join(items))
    return folder / "show.toml"


def is_showing(desktop: Desktop) -> bool:
    """Whether the picture is lit and moves, and there is sound."""
    before, sound, after = desktop.screenshot(), desktop.listen(0.3), desktop.screenshot()
    return before.mean() > 8 and np.abs(after - before).mean() > 0.2 and sound.std() > 0.002


def early_and_late(table: np.ndarray, summary: Callable[[np.ndarray], float]) -> list[float]:
    """A summary just after the warm-up, and one at the end, of rows that hold a fraction of the run and a value."""
    return [summary(table[(table[:, 0] > start) & (table[:, 0] < start + SPAN), 1]) for start in (WARM_UP, 1 - SPAN)]


def main(seconds: float, folder: Path, desktop: Desktop) -> None:
    report, log = Report(), folder / "state" / "kiosk.log"
    desktop.env["BEATSTAGE_HOME"] = str(folder)
    desktop.start_sound()
    app = desktop.launch("kiosk", write_show(folder), program=("-m", "benchmarks.counted_kiosk"))
    until(lambda: is_showing(desktop), "the show")
    start, samples = time.time(), []

    def restart_sound() -> None:
        desktop.stop_sound()
        desktop.start_sound()

    faults: list[tuple[float, str, Callable[[], None]]] = [
        (0.05, "killing the app", lambda: app.kiosk_processes()[0].kill()),
        (0.45, "killing the audio process", lambda: app.kiosk_processes()[1].kill()),
        (0.55, "restarting the sound server", restart_sound),
        (0.65, "deleting a song", (folder / "doomed.wav").unlink),
    ]
    while (fraction := (time.time() - start) / seconds) < 1:
        if faults and fraction > faults[0][0]:
            (_, what, cause), caused = faults.pop(0), time.time()
            cause()
            time.sleep(0.3)
            until(lambda: is_showing(desktop), "the show to be back")
            report.add(f"Back after {what}", time.time() - caused, "s", most=10)
        long_lived = [app.processes()[0], *app.kiosk_processes()]
        resident = sum(process.memory_info().rss for process in long_lived)
        samples.append((fraction, resident, sum(process.num_fds() for process in long_lived)))
        time.sleep(1)
    app.process.terminate()
    app.process.wait()
    time.sleep(1)

    objects = (np.loadtxt(folder / "gl") - (start, 0)) / (seconds, 1)
    memory, memory_after = early_and_late(np.array(samples)[:, [0, 1]], np.mean)
    # Handles rise and fall with each song and each worker, and a leak lifts the level to which they fall.
    handles, handles_after = early_and_late(np.array(samples)[:, [0, 2]], np.min)
    gl, gl_after = early_and_late(objects, np.median)
    report.add("Scene changes", log.read_text().count("Playing item"), "", least=200 * seconds / 1800)
    report.add("Restarts", log.read_text().count("Restarting"), "", most=1)
    report.add("Turns skipped for the deleted song", log.read_text().count("doomed.wav: No such"), "", least=1)
    report.add("Memory after warm-up, less the workers'", memory / MEGABYTE, "MB")
    report.add("  Its growth by the end", 100 * (memory_after / memory - 1), "%", most=5)
    report.add(f"OpenGL objects gained, on {gl:.0f}", gl_after - gl, "", most=0)
    report.add(f"File handles gained, on {handles:.0f}", handles_after - handles, "", most=0)
    report.add("Processes left after SIGTERM", len(app.processes()), "", most=0)
    report.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, closing(Desktop(Path(name), (960, 540))) as screen:
        main(60 * float(sys.argv[1] if sys.argv[1:] else 30), Path(name), screen)
