"""Both hands' joints, in the guitar's own space."""

import numpy as np

from scenes.guitar.hand.anatomy import DIGITS, FINGERS
from scenes.guitar.hand.kinematics import placed
from scenes.guitar.hand.picking import MIRROR
from scenes.guitar.neck import STRING_ENDS
from scenes.guitar.performance import Performance
from viewer.motion.formats.npz import Points

NAMES = (
    *(finger + joint for finger in DIGITS[:FINGERS] for joint in ("Mcp", "Pip", "Dip", "Tip")),
    *("thumbCmc", "thumbMcp", "thumbIp", "thumbTip", "wrist"),
)


def hand_points(performance: Performance, times: np.ndarray, is_left_handed: bool) -> Points:
    """Actor 0 frets, and actor 1 picks. A left-handed guitar has its bass side at -Z."""
    positions = np.empty((len(times), 2, len(NAMES), 3), np.float32)
    size = performance.fretting.size
    for frame, time in enumerate(times.tolist()):
        for actor, pose in enumerate((performance.fretting.pose(time), performance.picking.pose(time))):
            bones = placed(pose, size)
            positions[frame, actor] = np.vstack([bones.joints.reshape(-1, 3), bones.wrist(size)])
    side = np.array([1, 1, -1 if is_left_handed else 1])
    positions *= np.array([side, side * MIRROR])[:, None]
    return Points(NAMES, positions, {"strings": STRING_ENDS * side, "capo": np.array(performance.piece.capo)})
