"""Start-up, frame rate and memory of the real window at 960x540 and low, on a virtual screen with sound.

python -m benchmarks.window SCENE [its options]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks.report import Report
from tests.support.desktop import Desktop, skip_library_offer

SECONDS = 20
MEGABYTE = 1e6


def play(desktop: Desktop, words: list[str], seconds: float) -> tuple[np.ndarray, float]:
    """When each frame of the scene was shown, in seconds from launch, and the peak bytes of all the processes."""
    options = ["--size", "960x540", "--quality", "low"]
    command = [sys.executable, "-m", "benchmarks.timed_window", str(seconds), "play", *words, *options]
    launched, peak = time.time(), 0
    app = psutil.Popen(command, env=desktop.env, stdout=subprocess.PIPE)
    while app.poll() is None:
        peak = max(peak, sum(map(_resident_bytes, [app, *app.children(recursive=True)])))
        time.sleep(0.25)
    return np.array(json.load(app.stdout)) - launched, peak


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


if __name__ == "__main__":
    words, report = sys.argv[1:], Report()
    max_seconds, max_megabytes = (2, 500) if words[0] == "player" else (np.inf, np.inf)
    with tempfile.TemporaryDirectory() as folder, closing(Desktop(Path(folder))) as desktop:
        desktop.env["BEATSTAGE_HOME"] = folder
        skip_library_offer(folder)
        desktop.start_sound()
        report.add("Cold start to the scene's first frame", play(desktop, words, 0)[0][0], "s")
        starts = [play(desktop, words, 0)[0][0] for _ in range(5)]
        report.add("Warm start, median of five", float(np.median(starts)), "s", most=max_seconds)
        for name, flags in (("with the panels", []), ("with no panels", ["--no-ui"])):
            frame_times, peak = play(desktop, words + flags, SECONDS)
            gaps = np.diff(frame_times)
            report.add(f"Frame rate {name}", 1 / gaps.mean(), "fps", least=15 if "town" in words else 30)
            report.add("  95th percentile of frame time", 1000 * np.percentile(gaps, 95), "ms")
            report.add("  Peak resident memory, summed over the processes", peak / MEGABYTE, "MB", most=max_megabytes)
    report.finish()
