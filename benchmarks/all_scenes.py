"""Every scene's frame time, build time, start-up and memory, through EGL, so on a GPU if there is one.

python -m benchmarks.all_scenes [SCENE...] [--quality low] [--size 960x540] [--peer AITVIEWER_PYTHON TAKE OUT.png]

Each scene is as it comes, in a process of its own. The first build has an empty cache, but for the built-in song.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peer
from benchmarks.report import Report, run_command
from benchmarks.timed_frames import build_seconds, frame_seconds
from scenes import SCENES
from viewer.app.flags import parse_size
from viewer.render.opengl import headless_context, is_software


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def measure(report: Report, name: str, quality: str, pixels: tuple[int, int], least_fps: float) -> None:
    print(f"\n{name}")
    report.add("  First build", apart(build_seconds, name), "s")
    report.add("  Build from the cache", apart(build_seconds, name), "s")
    still = (
        "--size",
        "{}x{}".format(*pixels),
        "--quality",
        quality,
        "--out",
        Path(os.environ["BEATSTAGE_HOME"], "a.png"),
    )
    seconds, megabytes = min(run_command("render", name, "--at", 0, *still) for _ in range(3))
    report.add("  Start-up, to a finished picture", seconds, "s")
    report.add("  Peak memory", megabytes, "MB")
    whole, ours = 1000 * apart(frame_seconds, name, quality, pixels).T
    report.add("  Frame: median", np.median(whole), "ms", most=round(1000 / least_fps, 1))
    report.add("    99th percentile", np.percentile(whole, 99), "ms", most=100)
    report.add("  Our own CPU time in it: median", np.median(ours), "ms", most=3)
    report.add("    99th percentile", np.percentile(ours, 99), "ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("scenes", nargs="*", default=[scene.name for scene in SCENES])
    parser.add_argument("--quality", default="low")
    parser.add_argument("--size", type=parse_size, default=(960, 540))
    parser.add_argument("--peer", nargs=3)
    arguments, report, context = parser.parse_args(), Report(), headless_context()
    print(context.info["GL_RENDERER"])
    least_fps = 30 if is_software(context) else 60
    context.release()
    with tempfile.TemporaryDirectory() as home:
        os.environ["BEATSTAGE_HOME"] = home
        report.add("--help", min(run_command("--help", quietly=True)[0] for _ in range(5)), "s", most=0.3)
        report.add("Synthesising the built-in song, once", apart(build_seconds, "player"), "s")
        for name in arguments.scenes:
            measure(report, name, arguments.quality, arguments.size, least_fps)
        if arguments.peer:
            peer.compare(report, arguments.peer[0], *map(Path, arguments.peer[1:]))
    report.finish()
