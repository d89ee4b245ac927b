"""Checks keyframed moves for what a body cannot do, and says on which beat.

python -m tools.check_moves [STYLE | MOVE ...]
"""

import sys
from collections.abc import Iterator

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import point_speeds, true_runs
from viewer.math.ground import to_ground
from viewer.motion.balance import limb_gaps
from viewer.motion.cleaning import hand_penetration
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, BONE, FEET, HUMANOID, SHINS, SIDES, THIGHS, TOES
from viewer.motion.keyframes import STYLE_FILES, KeyframedMove, built_in_moves, read_moves
from viewer.motion.performing import perform_move

FPS = 60
MAX_ACCELERATION = 150.0  # metres a second squared; the dancer smooths what is sharper, and time warping adds to it
MAX_HAND_DEPTH = 0.025  # metres inside the body
MIN_LEG_GAP, MIN_ARM_GAP = 0.075, 0.035  # metres between the bones of two limbs
MAX_HAND_MISS, MIN_KNEE_HEIGHT = 0.05, 0.03  # metres
MAX_SLIP = 0.15  # metres a second, of the stiller foot on the floor
MAX_OVERHANG = 0.2  # metres from a still body's hips and chest to the feet that hold them
MAX_UNSUPPORTED = 0.12  # seconds, outside a jump


def find_faults(move: KeyframedMove) -> Iterator[str]:
    """What is wrong with a move as it is performed."""
    performance = perform_move(move, FPS)
    pose, counts = performance.clip.world_pose(), performance.count_frames
    points = pose.positions
    beats = (np.arange(len(points)) - counts[0]) / (counts[1] - counts[0])

    def report(fault: str, excess: np.ndarray, unit: str = "cm", scale: float = 100, seconds: float = 0) -> list[str]:
        """A line that says where `excess` (frames,) is above 0 for more than `seconds`, or no line."""
        runs = true_runs((excess > 0) & (beats > -0.5) & (beats < move.beats))
        worst = [start + excess[start:end].argmax() for start, end in runs if end - start > seconds * FPS]
        places = ", ".join(f"{beats[frame]:.1f} ({scale * excess[frame]:.0f} {unit})" for frame in worst)
        return [f"{fault} on {places}"] if worst else []

    accelerations = np.pad(quat.length(np.diff(points, 2, axis=0)), ((1, 1), (0, 0))) * FPS**2
    for bone in BODY_BONES:
        if HUMANOID.names[bone].endswith(("hips", "head", "Hand", "Toes", "LowerLeg", "LowerArm")):
            yield from report(f"{HUMANOID.names[bone]} pops", accelerations[:, bone] - MAX_ACCELERATION, "m/s² over", 1)
    yield from report("a hand is in the body", hand_penetration(pose) - MAX_HAND_DEPTH, seconds=0.06)
    yield from report("the legs meet", MIN_LEG_GAP - _limb_gaps(points, THIGHS, SHINS, FEET, TOES), seconds=0.04)
    arms = ([BONE[side + bone] for side in SIDES] for bone in ("LowerArm", "Hand"))
    yield from report("the forearms meet", MIN_ARM_GAP - _limb_gaps(points, *arms), seconds=0.06)
    yield from report("a knee is in the floor", MIN_KNEE_HEIGHT - points[:, SHINS, 1].min(axis=1))
    yield from report("a foot is in the floor", -points[:, TOES, 1].min(axis=1))
    for side, misses in performance.hand_misses.items():
        yield from report(f"the {side} hand falls short", misses - MAX_HAND_MISS)

    heights, speeds = points[:, TOES, 1] - BALL_HEIGHT, point_speeds(points[:, TOES][..., [0, 2]], FPS)
    ankle_speeds = point_speeds(points[:, FEET][..., [0, 2]], FPS)
    slip = np.where(heights < 0.03, np.minimum(speeds, ankle_speeds), np.inf).min(axis=1)
    yield from report("both feet slide", np.where(np.isfinite(slip), slip - MAX_SLIP, 0), "cm/s", seconds=0.2)
    is_jumping = np.zeros(len(beats), bool)
    for step in move.steps:
        is_jumping |= step.jump & (np.abs(beats - step.beat + 0.5) < 0.6 + (step.takes or 0) / 2)
    if move.steps:
        yield from report("no foot is down", (heights.min(axis=1) - 0.07) * ~is_jumping, seconds=MAX_UNSUPPORTED)
    mass = to_ground(points[:, 0] + points[:, BONE["chest"]]) / 2
    feet = to_ground(points[:, TOES] + points[:, FEET]) / 2
    feet = np.where(heights < 0.08, feet, feet[:, ::-1])
    base = feet[:, :1] + np.linspace(0, 1, 9) * (feet[:, 1:] - feet[:, :1])
    yield from report("it is off balance", np.abs(base - mass[:, None]).min(axis=1) - MAX_OVERHANG, seconds=0.35)


def _limb_gaps(points: np.ndarray, *joints: list[int]) -> np.ndarray:
    """The least distance (frames,) between the left and the right limb that run through `joints`."""
    return limb_gaps(np.stack([points[:, pair] for pair in joints], axis=2))


def main(names: list[str]) -> int:
    """Prints the faults of the named styles and moves, or of all. Returns how many moves have any."""
    files = [file for file in STYLE_FILES if file.stem in names]
    moves = list(read_moves(files).values())  # so that a mistake in another file does not stop them
    if others := set(names) - {file.stem for file in files}:
        if unknown := others - built_in_moves().keys():
            sys.exit(f"There is no style or move called {min(unknown)}.")
        moves += [built_in_moves()[name] for name in sorted(others)]
    faulty = 0
    for move in moves if names else built_in_moves().values():
        if faults := list(find_faults(move)):
            print(move.name, *faults, sep="\n    ")
            faulty += 1
    return faulty


if __name__ == "__main__":
    sys.exit(1 if main(sys.argv[1:]) else 0)
