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

from scenes.walker.metric.ratings import add_rating
from scenes.walker.metric.transitions import HALF_FADE, SplicedStep, TransitionFinder, Transitions
from scenes.walker.steps import step_track
from viewer.kit.figures import mannequin, skinning_matrices
from viewer.kit.stages import court_lighting, court_scenery
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.root_motion import transform_root
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Model

GROUP_SIZE = 48
OFFSETS = np.arange(-8, 9, 2)  # frames from the transition
STRIP, ROWS, COLUMNS = (780, 200), 6, 2


def mild_to_harsh(finder: TransitionFinder) -> Transitions:
    """Transitions whose sizes are spread evenly on a logarithmic scale, in random order."""
    random = np.random.default_rng(1)
    transitions = finder.sample(100 * GROUP_SIZE, random)
    sizes, picks = transitions.sizes, []
    for size in random.permutation(np.geomspace(18, 125, GROUP_SIZE)):
        picks.append(pick := np.abs(sizes - size).argmin())
        sizes[pick] = np.inf
    return transitions[np.array(picks)]


def middling(finder: TransitionFinder) -> Transitions:
    return finder.find_informative(GROUP_SIZE, seed=4)


def strip_frame(step: SplicedStep) -> Frame:
    frames, yaw = step.transition_frame + OFFSETS, step.root_motion[step.transition_frame, 2]
    clip, turn = step.clip(), np.pi / 2 - 0.3 - yaw
    offsets = step_track(step)[frames] * np.exp(1j * turn)
    pose = transform_root(clip.resampled(frames / clip.fps, clip.fps), turn, 0.41j * OFFSETS - offsets).world_pose()
    tints = np.where(np.abs(OFFSETS)[:, None] < HALF_FADE, (0.45, 0.75, 1, 1), 1.0)
    models = [Model(mannequin(), skinning_matrices(pose), tints), *court_scenery((0, 0, 0), np.inf)]
    return Frame(Camera((0, 0.9, 0), (3.8, 0.97), 0, 0.08, field_of_view=0.05), court_lighting(0, (0, 0, 0), 6), models)


def main(folder: Path, library: Path) -> None:
    renderer, strips = Renderer(headless_context(), QUALITIES["low"]), []
    for examples, graph in product((mild_to_harsh, middling), (load_motion_graph(), load_motion_graph(library))):
        transitions = examples(TransitionFinder(graph))
        for index, differences in enumerate(transitions.differences):
            image = Image.fromarray(renderer.render_pixels(strip_frame(transitions.preview(graph, index)), STRIP))
            ImageDraw.Draw(image).text((4, 2), str(len(strips) + 1), "yellow", font_size=20)
            strips.append(np.pad(image, [(2, 2), (4, 4), (0, 0)]))
            print(len(strips), add_rating((), differences, False)[0].removeprefix("good "))
    for number, sheet in enumerate(np.reshape(strips, (-1, ROWS, COLUMNS, *strips[0].shape)), 1):
        Image.fromarray(np.vstack([np.hstack(row) for row in sheet])).save(folder / f"sheet-{number}.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
