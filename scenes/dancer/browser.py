"""The browser of moves, whose previews are the mannequin dancing each one to the song's counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from scenes.dancer.editor import DanceEditor
from scenes.dancer.lanes import style_colour
from scenes.dancer.menus import SEGMENTS, energy_name
from scenes.dancer.phrases import Phrase, phrase_at
from scenes.dancer.repertoire import Move, list_moves, move_clip
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.math.filters import gaussian_smooth
from viewer.scene.camera import Camera
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh
from viewer.scene.panel import Browser, BrowserEntry

CAMERA = Camera((0, 0.98, 0), (0.1, 1.15), yaw=0.2, pitch=0.14)  # with room for raised arms
FRAMES_PER_COUNT = 16
FOLLOW_COUNTS = 1.5  # the standard deviation of the blur with which a preview follows its move's travel
MAX_DRIFT = 0.25  # metres across the floor, from a preview's middle to the hips
MAX_LOADED = 64  # previews, of about a megabyte each; more than a tall window shows


@lru_cache(1)
def move_browser(editor: DanceEditor, styles: tuple[str, ...]) -> Browser:
    """The browser that all the edits of one dance share. `styles` are those of its library.

    The styles that the choreographer has used most come first.
    """

    def entry(move: Move) -> BrowserEntry:
        detail = ", ".join(filter(None, [f"{move.counts} counts", f"{energy_name(move.energy)} energy", move.role]))
        colour, preview = style_colour(move.style, styles), partial(_preview, editor, move)
        return BrowserEntry(move.name, move.title, move.style, detail, colour, move.counts, preview)

    _preview_frames.cache_clear()  # which would keep the last dance in memory
    clock = partial(_counts_into_phrase, editor.phrases)
    danced = Counter(segment.take.style for segment in editor.plan)
    moves = sorted(list_moves(editor), key=lambda move: -danced[move.style])
    return Browser([*map(entry, moves)], SEGMENTS, CAMERA, clock, any_group="All styles")


def _counts_into_phrase(phrases: Sequence[Phrase], time: float) -> float:
    """The counts since the phrase began, so that every preview starts on its count 1. They run on past the song."""
    times = phrases[phrase_at(phrases, time)].times
    return float(np.interp(time, times, np.arange(len(times))) + max(time - times[-1], 0) / np.diff(times).mean())


def _preview(editor: DanceEditor, move: Move, count: float) -> list[Model]:
    return _preview_frames(editor, move)(int(count * FRAMES_PER_COUNT) % (move.counts * FRAMES_PER_COUNT))


@lru_cache(MAX_LOADED)
def _preview_frames(editor: DanceEditor, move: Move) -> Callable[[int], list[Model]]:
    """A function from a frame's index to the mannequin and its shadows there. Most of the move's travel is removed."""
    clip = move_clip(editor, move, np.arange(move.counts * FRAMES_PER_COUNT) / FRAMES_PER_COUNT)
    ground = clip.translations[:, 0, ::2]
    ground[:] = np.clip(ground - gaussian_smooth(ground, FOLLOW_COUNTS * FRAMES_PER_COUNT), -MAX_DRIFT, MAX_DRIFT)
    poses, mesh = clip.world_pose(), _small_mannequin()
    transforms = skinning_matrices(poses).astype(np.float32)
    return cache(lambda frame: [figure_shadows(poses[[frame]]), Model(mesh, transforms[[frame]], np.ones((1, 4)))])


def _small_mannequin() -> Mesh:
    """The mannequin's level of detail for a preview, with the next as its coarse one."""
    fine, coarse = (mesh for _, mesh in mannequin().lods[1:3])
    return replace(fine, coarse=coarse)
