"""Blocking: where the performers' bodies are over time, reduced to the few spheres that a camera has to frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import BLOCK_FRAMES, WorldPose
from viewer.motion.humanoid import BONE, SIDES
from viewer.performance.performer import Head, Performer

# Each sphere's joint, and its radius as a fraction of the stature. The head's is measured.
_TRUNK = {"head": 0.0, "upperChest": 0.08, "hips": 0.08}
_LIMBS = {"UpperArm": 0.04, "LowerArm": 0.035, "MiddleProximal": 0.05}
_LIMBS |= {"UpperLeg": 0.05, "LowerLeg": 0.04, "Foot": 0.045, "Toes": 0.035}
_SPHERES = _TRUNK | {side + bone: radius for bone, radius in _LIMBS.items() for side in SIDES}
_BONES, _RADII = [BONE[name] for name in _SPHERES], np.array([*_SPHERES.values()])

HEAD, CHEST, HIPS = range(len(_TRUNK))
SHOULDERS, ELBOWS, HANDS, THIGHS, KNEES, ANKLES, TOES = ([i, i + 1] for i in range(len(_TRUNK), len(_SPHERES), 2))
WHOLE_BODY = list(range(len(_SPHERES)))
ANKLE_HEIGHT = 0.095  # as a fraction of the leg's length


@dataclass(frozen=True, eq=False)
class Blocking:
    """Samples of some performers, in stage space and as they are drawn."""

    times: np.ndarray  # (samples,) evenly spaced seconds of the song
    centres: np.ndarray  # (samples, performers, spheres, 3), indexed by `HEAD`, `HANDS` and the like
    faces: np.ndarray  # (samples, performers, 3) the unit direction of each face
    radii: np.ndarray  # (performers, spheres)
    statures: np.ndarray  # (performers,) how tall each is when standing

    @classmethod
    def from_pose(cls, times: np.ndarray, pose: WorldPose, heads: Sequence[Head]) -> "Blocking":
        """The blocking of humanoids in `pose` (samples, performers, bones), whose positions are as drawn."""
        heights, head_radii = np.array(heads).T
        head_axes, centres = quat.to_matrix(pose.rotations[:, :, BONE["head"]]), pose.positions[:, :, _BONES]
        first = centres[0]
        legs = _chain_length(first[:, THIGHS[0]], first[:, KNEES[0]], first[:, ANKLES[0]])
        trunks = _chain_length(first[:, THIGHS].mean(axis=1), first[:, HIPS], first[:, CHEST], first[:, HEAD])
        statures = (1 + ANKLE_HEIGHT) * legs + trunks + heights + head_radii
        radii = np.outer(statures, _RADII)
        radii[:, HEAD] = head_radii
        centres[:, :, HEAD] += head_axes[..., 1] * heights[:, None]
        return cls(times, centres, head_axes[..., 2], radii, statures)

    @property
    def rate(self) -> float:
        """Samples a second."""
        return float((len(self.times) - 1) / (self.times[-1] - self.times[0]))

    def at(self, times: np.ndarray) -> "Blocking":
        """The same blocking, interpolated at other times. The ends are held."""
        samples = np.clip((times - self.times[0]) * self.rate, 0, len(self.times) - 1)
        before = np.minimum(samples.astype(int), len(self.times) - 2)
        fractions = (samples - before).astype(np.float32)[:, None, None]
        centres = self.centres[before] + (self.centres[before + 1] - self.centres[before]) * fractions[..., None]
        faces = self.faces[before] + (self.faces[before + 1] - self.faces[before]) * fractions
        return replace(self, times=times, centres=centres, faces=quat.normalise(faces))

    def resampled(self, performers: Sequence[Performer], spans: np.ndarray) -> "Blocking":
        """A copy whose samples within `spans` (count, 2) of song time are those of `performers`. With none, itself."""
        is_inside = ((self.times >= spans[:, :1]) & (self.times <= spans[:, 1:])).any(axis=0)
        if not is_inside.any():
            return self
        centres, faces, new = self.centres.copy(), self.faces.copy(), sample_blocking(performers, self.times[is_inside])
        centres[is_inside], faces[is_inside] = new.centres, new.faces
        return replace(self, centres=centres, faces=faces)

    def of(self, performer: int) -> "Blocking":
        """The blocking of one of the performers."""
        one = slice(performer, performer + 1)
        return Blocking(self.times, self.centres[:, one], self.faces[:, one], self.radii[one], self.statures[one])


def sample_blocking(performers: Sequence[Performer], times: np.ndarray) -> Blocking:
    """The blocking of `performers` at song times, which must be evenly spaced if it is to be interpolated."""
    each = [_sample_performer(performer, times) for performer in performers]
    centres, faces = np.hstack([it.centres for it in each]), np.hstack([it.faces for it in each])
    radii, statures = np.vstack([it.radii for it in each]), np.hstack([it.statures for it in each])
    return Blocking(times, centres, faces, radii, statures)


def _sample_performer(performer: Performer, times: np.ndarray) -> Blocking:
    blocks = []
    for block in np.split(times, range(BLOCK_FRAMES, len(times), BLOCK_FRAMES)):
        pose = performer.drawn_pose(block)
        drawn = WorldPose(pose.rotations[:, None], pose.positions[:, None])
        blocks.append(Blocking.from_pose(block, drawn, [performer.head]))
    centres, faces = np.vstack([it.centres for it in blocks]), np.vstack([it.faces for it in blocks])
    return replace(blocks[0], times=times, centres=centres, faces=faces)


def _chain_length(*joints: np.ndarray) -> np.ndarray:
    return quat.length(np.diff(joints, axis=0)).sum(axis=0)
