"""Draws the transitions behind assets/walker/ratings.toml as contact sheets, numbered in the order of that file.

python -m benchmarks.walker.metric_sheets FOLDER LIBRARY

In each of its lists, the first half are from the built-in library, and the second from LIBRARY. A strip shows every
other frame from the side. The three blended poses are blue. No cost is drawn: the differences go to standard output.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from scenes.walker.metric.cuts import Cuts, Survey
from scenes.walker.metric.ratings import rated
from scenes.walker.metric.splices import BLEND, Splice
from viewer.kit.figures import mannequin, skinning_matrices
from viewer.kit.stages import court_lighting, court_scenery
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.root_motion import transform_root
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Model

EACH = 48
OFFSETS = np.arange(-8, 9, 2)  # frames from the cut
STRIP, ROWS, COLUMNS = (780, 200), 6, 2


def mild_to_harsh(survey: Survey) -> Cuts:
    random = np.random.default_rng(1)
    cuts = survey.at_random(100 * EACH, random)
    sizes, picks = cuts.sizes, []
    for size in random.permutation(np.geomspace(18, 125, EACH)):
        picks.append(pick := np.abs(sizes - size).argmin())
        sizes[pick] = np.inf
    return cuts[np.array(picks)]


def middling(survey: Survey) -> Cuts:
    return survey.to_rate(EACH, seed=4)


def strip(splice: Splice) -> Frame:
    frames, heading = splice.cut + OFFSETS, splice.root_motion[splice.cut, 2]
    clip, turn = splice.clip(), np.pi / 2 - 0.3 - heading
    places = (splice.root_motion[frames, 0] + 1j * splice.root_motion[frames, 1]) * np.exp(1j * turn)
    pose = transform_root(clip.resampled(frames / clip.fps, clip.fps), turn, 0.41j * OFFSETS - places).world_pose()
    tints = np.where(np.abs(OFFSETS)[:, None] < BLEND, (0.45, 0.75, 1, 1), 1.0)
    models = [Model(mannequin(), skinning_matrices(pose), tints), *court_scenery((0, 0, 0), np.inf)]
    return Frame(Camera((0, 0.9, 0), (3.8, 0.97), 0, 0.08, field_of_view=0.05), court_lighting(0, (0, 0, 0), 6), models)


def main(folder: Path, library: Path) -> None:
    renderer, strips = Renderer(headless_context(), QUALITIES["low"]), []
    for examples, graph in product((mild_to_harsh, middling), (load_motion_graph(), load_motion_graph(library))):
        cuts = examples(Survey.of(graph))
        for index, differences in enumerate(cuts.differences):
            image = Image.fromarray(renderer.render_pixels(strip(cuts.showing(graph, index)), STRIP))
            ImageDraw.Draw(image).text((4, 2), str(len(strips) + 1), "yellow", font_size=20)
            strips.append(np.pad(image, [(2, 2), (4, 4), (0, 0)]))
            print(len(strips), rated((), differences, False)[0].removeprefix("good "))
    for number, sheet in enumerate(np.reshape(strips, (-1, ROWS, COLUMNS, *strips[0].shape)), 1):
        Image.fromarray(np.vstack([np.hstack(row) for row in sheet])).save(folder / f"sheet-{number}.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
