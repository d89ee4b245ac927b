"""One figure and a hundred, on the same clip and from the same camera as aitviewer 1.14, at 1280x720.

python -m benchmarks.peer AITVIEWER_PYTHON TAKE OUT.png

Both have shadows and anti-aliasing, and neither reads its picture back. aitviewer is handed the joints' positions; ours
are worked out in each frame.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.report import Report
from tests.support.desktop import Desktop
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Model

SIZE, FRAMES, APART = (1280, 720), 20, 1.5  # pixels, and metres
LEAST_RATIOS = {1: 4, 100: 15}


class Figures:
    """A square of figures, each at another time of the clip."""

    def __init__(self, clip: Clip, count: int) -> None:
        side, self.clip = round(count**0.5), clip
        rows, columns = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
        self.places = APART * np.column_stack([columns, 0 * rows, rows])
        self.delays, self.spread = (np.arange(count) + 0.5) / count * (clip.duration - 1), APART * (side - 1) / 2
        self.camera = Camera((0, 0.9 / side, 0), (1.1 + 1.6 * self.spread, 1.1), 0.3, 0.15 + 0.04 * (side - 1))

    def pose(self, frame: int) -> WorldPose:
        pose = self.clip.pose_at(self.delays + frame / 30)
        return replace(pose, positions=pose.positions + (self.places - pose.positions[:, 0] * (1, 0, 1))[:, None])

    def frame(self, frame: int) -> Frame:
        pose, centre = self.pose(frame), self.camera.target
        figures = Model(mannequin(), skinning_matrices(pose), np.ones((len(self.places), 4)))
        lighting = studio_lighting(0.3, centre, 1.3 + 1.4 * self.spread)
        return Frame(self.camera, lighting, [figures, figure_shadows(pose), *studio_scenery(centre, 1.4 * self.spread)])


def ours(figures: Figures, quality: str) -> tuple[float, Image.Image]:
    """The median frame's seconds, and the first picture."""
    context, seconds = headless_context(), []
    renderer, target = Renderer(context, QUALITIES[quality]), context.simple_framebuffer(SIZE)
    picture = Image.fromarray(renderer.render_pixels(figures.frame(0), SIZE))
    for frame in range(FRAMES):
        start = time.perf_counter()
        renderer.draw(figures.frame(frame), target, (0, 0, *SIZE))
        context.finish()
        seconds.append(time.perf_counter() - start)
    context.release()
    return float(np.median(seconds)), picture


def theirs(figures: Figures, python: str) -> tuple[float, Image.Image]:
    body, camera = list(BODY_BONES), figures.camera
    with tempfile.TemporaryDirectory() as folder, closing(Desktop(Path(folder))) as desktop:
        np.savez(
            given := Path(folder, "given.npz"),
            positions=[figures.pose(frame).positions[:, BODY_BONES] for frame in range(FRAMES)],
            bones=[(body.index(HUMANOID.parents[bone]), body.index(bone)) for bone in body[1:]],
            size=SIZE,
            eye=camera.eye(SIZE[0] / SIZE[1]),
            target=camera.target,
            degrees=np.degrees(camera.field_of_view),
        )
        command = [python, "-P", Path(__file__).with_name("in_aitviewer.py"), given, picture := Path(folder, "a.png")]
        told = subprocess.run(command, env=desktop.env, stdout=subprocess.PIPE, check=True).stdout
        return float(np.median(json.loads(told.splitlines()[-1]))), Image.open(picture).convert("RGB")


def compare(report: Report, python: str, take: Path, out: Path) -> None:
    """The sheet has a row for each count: aitviewer, and then ours at `low` and at `medium`."""
    clip, rows = retarget(*load_take(take).humanoids()[0]), []
    for count, least in LEAST_RATIOS.items():
        figures = Figures(clip, count)
        peer, picture = theirs(figures, python)
        report.add(f"{count} figure{'s' * (count > 1)}: aitviewer", 1000 * peer, "ms")
        rows.append([picture])
        for quality in ("low", "medium"):
            seconds, picture = ours(figures, quality)
            report.add(f"  Beatstage at {quality}", 1000 * seconds, "ms")
            report.add("    times its frame rate", peer / seconds, "", **{"least": least} if quality == "low" else {})
            rows[-1].append(picture)
    Image.fromarray(np.vstack([np.hstack(row) for row in rows])).save(out)


if __name__ == "__main__":
    compare(report := Report(), sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    report.finish()
