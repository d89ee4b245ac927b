"""A cap of hair, the locks that lie on it, and twin tails on springs."""

import numpy as np

from tests.support.avatar.face import CENTRE, RADII
from tests.support.avatar.rig import CURL, SPRINGS, TAIL
from tests.support.avatar.surfaces import both_sides, ellipsoid, grid_surface, normalise, on_sphere, smoothstep, tube

FRINGE = {-0.82: 1.55, -0.55: 1.36, -0.26: 1.36, 0.02: 1.52, 0.3: 1.33, 0.57: 1.36, 0.83: 1.55}
"""By the angle from the front, the angle from the crown at which each lock ends."""


def surfaces():
    fringe = [_lock(around, end, 0.025) for around, end in FRINGE.items()]
    back = [_lock(around, 2.3, 0.034) for around in np.linspace(1.85, np.pi - 0.16, 5)]
    sides = [_lock(1.1, 2.3, 0.021, hang=0.75), _lock(1.42, 1.8, 0.03)]
    curl = tube(
        "hair", [(*at, size, size / 2) for at, size in zip(CURL, (0.004, 0.009, 0), strict=True)], steps=6, around=8
    )
    return [
        _cap(),
        *fringe,
        curl.bind_to_chain(SPRINGS["curl"].bones[:-1], 0.02),
        *both_sides([*back, *sides, *_tail()]),
    ]


def _cap():
    around = np.linspace(-np.pi, np.pi, 49)
    hairline = 1.0 + 0.7 * smoothstep(np.abs(around), 0.7, 1.3) + 0.6 * smoothstep(np.abs(around), 1.6, 2.0)
    return grid_surface(
        "scalp", CENTRE + (RADII + 0.006) * on_sphere(around, np.linspace(0, 1, 17)[:, None] * hairline)
    )


def _lock(around, end, width, hang=0.2):
    """From the crown down the head. Below the widest part it hangs, or with a small `hang` follows the head in."""
    down = np.linspace(0.04, end, 8)
    centres = CENTRE + (RADII + 0.011) * on_sphere(around, down)
    hanging = CENTRE + (RADII + 0.011) * on_sphere(around, np.minimum(down, np.pi / 2))
    centres[:, ::2] += hang * (hanging - centres)[:, ::2]
    sizes = np.array([0.15, 0.5, 0.8, 0.98, 1, 0.9, 0.55, 0])
    sections = np.column_stack([centres, width * sizes, 0.009 * np.sqrt(sizes)])
    return tube("hair", sections, front=lambda points: normalise(points - CENTRE), around=10)


def _tail():
    spine = np.array([(0.115, 1.41, -0.04), *TAIL])
    girth = np.array([0.012, 0.018, 0.034, 0.04, 0.033, 0.018, 0])
    bones = ["head", *SPRINGS["leftTail"].bones[:-1]]
    yield tube("hair", np.column_stack([spine, girth, girth]), steps=5).bind_to_chain(bones, 0.04)
    for strand, angle in enumerate(np.linspace(0, 2 * np.pi, 5, endpoint=False)):
        twist = angle + np.linspace(0, 1.2, len(spine))
        spread = np.array([0.004, 0.008, 0.022, 0.028, 0.027, 0.026, 0.034])[:, None]
        centres = spine + spread * np.stack([np.cos(twist), 0 * twist, np.sin(twist)], -1)
        centres[-1, 1] += 0.015 * (1 + strand % 3)
        yield tube("hair", np.column_stack([centres, 0.55 * girth, 0.55 * girth]), steps=4, around=10).bind_to_chain(
            bones, 0.04
        )
    for shift in (-0.019, 0.019):
        yield ellipsoid("teal", np.add((0.134, 1.44, -0.03), (0.4 * shift, -0.7 * shift, 0.3 * shift + 0.012)), 0.019)
