"""Scripted performers and a small song for the camera's tests, and what a camera sees of them."""

from dataclasses import replace

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, HUMANOID, humanoid_clip, relaxed_pose
from viewer.music.structure import SongSection, steady_structure
from viewer.performance.camera.director import Director
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.performer import Performer
from viewer.scene.camera import picture_aspect


def during(times, *spans):
    """1 inside any of the spans and 0 outside, with ramps of 0.2 s just inside their ends."""
    return sum((np.clip(np.minimum(times - start, end - times) / 0.2, 0, 1) for start, end in spans), 0 * times)


def performer(place=(0, 0), jumps=(), turned=(), hidden=(), lying=(), bowed=(), speed=0.0, **fields):
    """Someone who sways and bounces at `place` (x, z). The next five are the spans of time in which they do that."""

    def poses(times):
        rotations = np.tile(relaxed_pose(), (len(times), 1, 1))
        turn, lie, hide = during(times, *turned), during(times, *lying), during(times, *hidden)
        rotations[:, 0] = quat.from_euler(np.column_stack([np.pi * turn, 0 * times, 1.5 * lie]), "YXZ")
        for bone, angles in {"leftUpperArm": (-1.57, 0, 0), "leftLowerArm": (0, 0, 2.3)}.items():
            rotations[:, BONE[bone]] = quat.slerp(
                rotations[:, BONE[bone]], quat.from_euler(np.array(angles), "YXZ"), hide
            )
        rotations[:, BONE["head"]] = quat.about_axis(quat.X, 0.9 * during(times, *bowed))
        x = place[0] + 0.06 * np.sin(2 * np.pi * times) + speed * times
        y = HUMANOID.offsets[0, 1] - 0.02 * np.sin(4 * np.pi * times) + 0.5 * during(times, *jumps) - 0.8 * lie
        return humanoid_clip(60, rotations, np.column_stack([x, y, place[1] + 0 * times])).world_pose()

    return Performer(poses, **fields)


def song_structure(kinds=(0, 1, 0, 1), energies=(0.2, 0.95)):
    """Sections of two phrases at the steady tempo, each with the energy of its kind."""
    period = steady_structure(1).beats.period
    structure = steady_structure((32 * len(kinds) - 0.5) * period)
    sections = [SongSection(range(2 * n, 2 * n + 2), energies[kind], kind) for n, kind in enumerate(kinds)]
    return replace(structure, sections=sections, energies=np.repeat([it.energy for it in sections], 32))


SONG = song_structure()
DURATION = float(SONG.ends[-1])


def director(*performers, seed=0, structure=SONG, beats=None, voice=None, duration=None, featured=None):
    beats = structure.beats if beats is None else beats
    return Director(performers, structure, beats, voice, duration or float(structure.ends[-1]), seed, featured)


def film(*performers, duration=18, **settings):
    return director(*performers, structure=steady_structure(duration)).edit(CameraSettings(**settings))


def on_screen(camera, points, upright=False):
    """Where `points` (..., 3) are in the picture, from -1 to 1 on each axis."""
    matrix = camera.view_projection(picture_aspect(upright))
    clip = points @ matrix[:, :3].T + matrix[:, 3]
    assert (clip[..., 3] > 0).all()
    return clip[..., :2] / clip[..., 3:]
