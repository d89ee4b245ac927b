"""The scene's slow work, done once when it is built: the fingering, the motion of both hands, and the sound."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from scenes.guitar.arrangement import arrange
from scenes.guitar.articulation import plan_strokes
from scenes.guitar.chord_names import find_chord_changes
from scenes.guitar.fingering.search import Flaw
from scenes.guitar.hand.fretting import FrettingHand, FrettingMotion, plan_fretting
from scenes.guitar.hand.picking import PickingMotion, plan_picking
from scenes.guitar.hand.postures import BUILT_IN_POSTURES, read_postures
from scenes.guitar.hand.skin import add_nails, build_skin
from scenes.guitar.instrument import StringMotion
from scenes.guitar.piece import Piece
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.sound import build_soundtrack
from viewer.music.song import Song
from viewer.music.sound import Sound
from viewer.progress import Progress
from viewer.scene.meshes import Mesh

FOCUS_RATE = 20  # samples a second of the camera's focus
FOCUS_SMOOTHING = 0.55  # the standard deviation of its Gaussian filter, in seconds


@dataclass(frozen=True, eq=False)
class Performance:
    """All that is needed to draw, play and export a piece at any time."""

    piece: Piece  # fingered; it includes the unplayable notes, which have no duration
    flaws: tuple[Flaw, ...]
    chord_changes: list[tuple[float, str]]
    fretting: FrettingMotion
    picking: PickingMotion
    strings: StringMotion
    focus_xs: np.ndarray  # the fretting hand's smoothed x, sampled at FOCUS_RATE
    postures: np.ndarray  # (count, 12) the database of hand postures
    skin: Mesh
    sound: Sound

    def focus_x(self, time: float) -> float:
        """The x along the neck that the camera follows."""
        sample = min(max(time * FOCUS_RATE, 0), len(self.focus_xs) - 1)
        return float(np.interp(sample % 1, (0, 1), np.resize(self.focus_xs[int(sample) :][:2], 2)))


def build_performance(settings: GuitarSettings, song: Song, progress: Progress) -> Performance:
    """Fingers, animates and synthesises the piece. It follows `song`'s beats if the user gave music or beats."""
    postures = read_postures(settings.postures or BUILT_IN_POSTURES)
    progress("Choosing the fingers", 0)
    fingering = arrange(settings, song.beats if settings.music or settings.beats else None)
    piece = fingering.piece
    playable = replace(piece, notes=tuple(note for note in piece.notes if note.duration))
    with ThreadPoolExecutor(1) as pool:  # the synthesiser's kernels release the GIL
        sound = pool.submit(build_soundtrack, playable, piece.duration, song, settings.metronome)
        fretting = plan_fretting(playable, FrettingHand(settings.hand_size, postures, settings.sympathy), progress)
        progress("Making the hand and its sound", 0)
        skin = add_nails(build_skin())
    picking, strings = plan_picking(list(plan_strokes(playable)), settings.hand_size), StringMotion(playable)
    chords, focus_xs, flaws = find_chord_changes(piece), _smooth_hand_xs(fretting), fingering.flaws
    return Performance(piece, flaws, chords, fretting, picking, strings, focus_xs, postures, skin, sound.result())


def _smooth_hand_xs(fretting: FrettingMotion) -> np.ndarray:
    """The palm's x through a Gaussian filter, so that the camera starts before a shift and ignores small ones."""
    radius = round(3 * FOCUS_SMOOTHING * FOCUS_RATE)
    times = np.arange(-radius, fretting.times[-1] * FOCUS_RATE + 2 * radius + 1) / FOCUS_RATE
    hand_xs = fretting.poses[np.maximum(np.searchsorted(fretting.times, times) - 1, 0), 0]
    weights = np.exp(-0.5 * np.linspace(-3, 3, 2 * radius + 1) ** 2)
    return np.convolve(hand_xs, weights / weights.sum(), "valid")
