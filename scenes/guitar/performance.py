"""All the slow work: the fingering, both hands' motion, and the sound."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from scenes.guitar.arrangement import arrange
from scenes.guitar.chords import chord_changes
from scenes.guitar.fingering.search import Flaw
from scenes.guitar.hand.fretting import Fretting, fret
from scenes.guitar.hand.gripping import Hand
from scenes.guitar.hand.picking import Picking, pick
from scenes.guitar.hand.posture_tables import BUILT_IN_POSTURES, read_postures
from scenes.guitar.hand.skin import skin
from scenes.guitar.hand.trimmings import with_nails
from scenes.guitar.piece import Piece
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.sound import soundtrack
from scenes.guitar.strokes import strokes_of
from scenes.guitar.vibration import Strings
from viewer.music.song import Song
from viewer.music.sound import Sound
from viewer.progress import Progress
from viewer.scene.meshes import Mesh

CAMERA_RATE = 20  # samples a second
CAMERA_EASE = 0.55  # seconds


@dataclass(frozen=True, eq=False)
class Performance:
    piece: Piece  # with the notes that cannot be played
    flaws: tuple[Flaw, ...]
    chords: list[tuple[float, str]]
    fretting: Fretting
    picking: Picking
    strings: Strings
    followed: np.ndarray  # where along the neck the camera looks, at CAMERA_RATE
    postures: np.ndarray
    skin: Mesh
    sound: Sound

    def hand_x(self, time: float) -> float:
        place = min(max(time * CAMERA_RATE, 0), len(self.followed) - 1)
        return float(np.interp(place % 1, (0, 1), np.resize(self.followed[int(place) :][:2], 2)))


def perform(settings: GuitarSettings, song: Song, progress: Progress) -> Performance:
    postures = read_postures(settings.postures or BUILT_IN_POSTURES)
    progress("Choosing the fingers", 0)
    fingering = arrange(settings, song.beats if settings.music or settings.beats else None)
    piece = fingering.piece
    played = replace(piece, notes=tuple(note for note in piece.notes if note.duration))
    with ThreadPoolExecutor(1) as beside:  # the strings ring outside the GIL
        sound = beside.submit(soundtrack, played, piece.duration, song, settings.metronome)
        fretting = fret(played, Hand(settings.hand_size, postures, settings.sympathy), progress)
        progress("Making the hand and its sound", 0)
        mesh = with_nails(skin())
    return Performance(
        piece,
        fingering.flaws,
        chord_changes(piece),
        fretting,
        pick(strokes_of(played), settings.hand_size),
        Strings(played),
        _followed(fretting),
        postures,
        mesh,
        sound.result(),
    )


def _followed(fretting: Fretting) -> np.ndarray:
    """It sets out before a shift, and ignores the small ones."""
    reach = round(3 * CAMERA_EASE * CAMERA_RATE)
    times = np.arange(-reach, fretting.times[-1] * CAMERA_RATE + 2 * reach + 1) / CAMERA_RATE
    places = fretting.poses[np.maximum(np.searchsorted(fretting.times, times) - 1, 0), 0]
    shares = np.exp(-0.5 * np.linspace(-3, 3, 2 * reach + 1) ** 2)
    return np.convolve(places, shares / shares.sum(), "valid")
