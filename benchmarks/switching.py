"""How soon the real window shows the picker, and its longest frame while each scene loads and appears.

python -m benchmarks.switching

The first run has an empty cache, ours and the driver's, so everything is compiled and built.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

SECONDS_PER_SCENE = 1.0  # how long each scene stays once it has appeared


def tour() -> None:
    """Opens the picker, chooses each scene in turn, and prints when each frame began, by scene."""
    from scenes import SCENES
    from viewer.app.cli import run
    from viewer.app.session import Session

    frames: dict[str, list[float]] = {}
    remaining, update, deadline = list(SCENES), Session.update, [float("inf")]

    def timed_update(session: Session, now: float) -> None:
        frames.setdefault(remaining[0].name, []).append(time.time())
        if type(session.host.scene) is remaining[0]:
            deadline[0] = min(deadline[0], now + SECONDS_PER_SCENE)
        if now > deadline[0]:
            remaining.pop(0)
            if not remaining:
                raise KeyboardInterrupt
            frames[remaining[0].name], deadline[0] = [time.time()], float("inf")
            session.choose_scene(remaining[0])
        update(session, now)

    Session.update = timed_update
    run(SCENES, ["--size", "960x540", "--quality", "low"])
    print(json.dumps(frames))


def measure() -> None:
    import numpy as np

    from benchmarks.report import Report
    from tests.support.desktop import Desktop, skip_library_offer

    report = Report()
    with tempfile.TemporaryDirectory() as folder, closing(Desktop(Path(folder))) as desktop:
        desktop.env |= {"BEATSTAGE_HOME": folder, "MESA_SHADER_CACHE_DIR": folder}
        skip_library_offer(folder)
        desktop.start_sound()
        for start, most in (("The first run ever", np.inf), ("A warm start", 1.5)):
            launched, command = time.time(), [sys.executable, "-m", "benchmarks.switching", "tour"]
            frames = json.loads(subprocess.run(command, env=desktop.env, stdout=subprocess.PIPE, check=True).stdout)
            del (first := next(iter(frames.values())))[0]  # nothing is on show until the first frame ends
            report.add(f"{start}: to the picker", first[0] - launched, "s", most=most)
            for name, times in frames.items():
                report.add(f"  Longest frame on the way to {name}", 1000 * np.diff(times).max(), "ms", most=100)
    report.finish()


if __name__ == "__main__":
    tour() if sys.argv[1:] else measure()
