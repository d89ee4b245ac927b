"""A song of a verse and a chorus, and pictures of figures on any stage."""

import math
from dataclasses import replace

import numpy as np

from viewer.kit.figures import mannequin
from viewer.motion.humanoid import HUMANOID
from viewer.music.beats import Beats
from viewer.music.structure import SongSection, SongStructure
from viewer.performance.stages.context import StageArea
from viewer.performance.stages.frame import stage_frame
from viewer.performance.stages.settings import StageSettings
from viewer.scene.camera import Camera
from viewer.scene.frame import Model
from viewer.scene.meshes import compose_trs


def song_of(energies, tempo=120, kinds=None):
    """A section of 16 beats, all as strong as can be, for each of the energies."""
    beats, ones = Beats.from_tempo(16 * len(energies), tempo, 4), np.ones(16 * len(energies))
    phrases = [range(start, start + 16) for start in range(0, len(beats), 16)]
    kinds = kinds or range(len(energies))
    sections = [SongSection(range(i, i + 1), *each) for i, each in enumerate(zip(energies, kinds, strict=True))]
    return SongStructure(beats, beats.times + 60 / tempo, ones, np.repeat(energies, 16), ones, ones, phrases, sections)


def area_of(half_width, half_depth, centre=(0, 0, 0)):
    return StageArea(np.add(centre, (-half_width, 0, -half_depth)), np.add(centre, (half_width, 2.2, half_depth)))


SONG, VERSE, CHORUS = song_of([0.2, 0.95]), 4.4, 9.4  # the times are late in a beat
SOLO_AREA = area_of(1.5, 1.5)


def shot(target=(0, 0.95, 0), half_height=1.2, yaw=0, pitch=3, lens=35):
    return Camera(tuple(target), (0.01, half_height), *map(math.radians, (yaw, pitch, lens)))


FULL_SHOT = shot()


def on_stage(name, time=CHORUS, camera=FULL_SHOT, *, song=SONG, area=SOLO_AREA, at=(0, 0, 0), tint=1.0, **settings):
    """A frame of a stage, whose first model is the mannequin at rest."""
    settings = StageSettings(stage_name=name, **settings)
    frame = stage_frame(settings, song, area, time, np.add([at], (0, 1, 0)), camera)
    transforms = compose_trs(np.tile(np.array(at, float), (1, len(HUMANOID.names), 1)))
    return replace(frame, models=[Model(mannequin(), transforms, np.array([(tint, tint, tint, 1)])), *frame.models])
