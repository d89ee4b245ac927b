"""How long the test avatar takes to load, and the Python that it adds to a frame, in both versions of VRM.

python -m benchmarks.avatar
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import moderngl
import numpy as np

from benchmarks.report import Report
from scenes.dancer.scene import Dancer
from scenes.player.scene import Player
from tests.support.avatar import write_avatar
from tests.support.rigs import write_dance
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.progress import no_progress
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer

TIMES = np.arange(10 * 60) / 60  # seconds of the song, which take in blinks and two cross-fades of the springs
SIZE = (96, 54)  # pixels, which make no difference to Python
RUNS = 3


def reading_seconds(path: Path) -> float:
    start = time.perf_counter()
    from viewer.gltf.vrm import read_avatar

    read_avatar(path)
    return time.perf_counter() - start


def cold_reading_seconds(path: Path) -> float:
    """The time to read an avatar in a new process, as the window's worker does, with imports and kernels included."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(reading_seconds, path).result()


def frame_milliseconds(setup: Setup, renderer: Renderer) -> np.ndarray:
    """Times (frames, 2) in the scene and in the renderer. Each is the quickest of the runs, so the least disturbed."""
    built, timestamps = build(setup, no_progress), []
    target = renderer.context.simple_framebuffer(SIZE)
    with patch.object(moderngl.VertexArray, "render", lambda *_, **__: None):  # llvmpipe would skin the mesh in here
        for _ in range(RUNS):
            scene = built.make_scene(setup)  # a new one, whose springs have no past to look up
            for song_time in TIMES:
                start = time.perf_counter()
                frame = scene.frame(song_time)
                composed = time.perf_counter()
                renderer.draw(frame, target, (0, 0, *SIZE))
                timestamps.append((start, composed, time.perf_counter()))
                renderer.context.finish()
    return 1000 * np.diff(timestamps).reshape(RUNS, -1, 2).min(axis=0)


if __name__ == "__main__":
    report, context = Report(), headless_context()
    with tempfile.TemporaryDirectory() as folder:
        avatars = {
            name: write_avatar(Path(folder, f"{name}.vrm"), version)
            for version, name in enumerate(("VRM 0.x", "VRM 1.0"))
        }
        for name, path in avatars.items():
            report.add(f"Loading {name}", min(cold_reading_seconds(path) for _ in range(RUNS)), "s", most=2)
        take = write_dance(Path(folder, "take.bvh"))
        for setup in (Setup.default(Dancer), Setup(Player, Player.settings_type(motion=(take,)))):
            for quality in ("low", "high"):
                renderer = Renderer(context, replace(QUALITIES[quality], shadow_size=64))
                plain = frame_milliseconds(setup, renderer)
                for name, path in avatars.items():
                    with_avatar = setup.with_settings(replace(setup.settings, avatar=(path,)))
                    added = frame_milliseconds(with_avatar, renderer) - plain
                    report.add(
                        f"{name} adds to a frame of the {setup.scene.name}, at {quality}",
                        added.sum(axis=1).mean(),
                        "ms",
                        most=2,
                    )
                    report.add("  In the scene", added[:, 0].mean(), "ms")
                    report.add("  To the worst frame", added.sum(axis=1).max(), "ms")
    report.finish()
