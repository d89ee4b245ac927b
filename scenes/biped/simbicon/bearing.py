"""How well a steady walk looks, as costs of about 1 for each fault that would be noticed."""

import numpy as np

from scenes.biped.body import ANKLE_HEIGHT, HEEL, HIP_HEIGHT, MASS, TOE
from scenes.biped.record import BEARING
from scenes.biped.rig import FEET, PELVIS, RATE, XYZW
from scenes.biped.simbicon import memory as at
from scenes.biped.simbicon.attempt import Film
from viewer.math import quaternions as quat

CLEARANCE, HIGHEST_ANKLE = 0.03, 0.22  # metres
NARROWEST, WIDEST = 0.11, 0.22  # metres between the ankles, sideways
_SOLE = np.array([(0, -ANKLE_HEIGHT, HEEL), (0, -ANKLE_HEIGHT, TOE)])


def faults(film: Film, speed: float) -> dict[str, float]:
    """Those of any gait."""
    ticks, swing = np.arange(len(film.times)), 1 - film.memories[:, at.STANCE].astype(int)
    ankles, rotations = film.places[:, FEET], film.turns[:, FEET][..., XYZW]
    lowest = (ankles[:, :, None] + quat.rotate(rotations[:, :, None], _SOLE))[..., 1].min(axis=-1)[ticks, swing]
    changes = np.flatnonzero(np.diff(swing)) + 1
    if len(changes) < 3:
        return {"standing": 10.0}
    phases = np.interp(ticks, changes, np.arange(len(changes)), left=0, right=0) % 1
    is_passing, lengths = (phases > 0.35) & (phases < 0.7), np.diff(changes)
    is_planted = (film.feet[1:, :, 1] > 10 * BEARING) & (film.feet[:-1, :, 1] > 10 * BEARING)
    slides = np.linalg.norm(np.diff(ankles[..., ::2], axis=0), axis=-1)[is_planted] * RATE
    return {
        "speed": 5 * abs(film.velocity.real - speed),
        "scuffing": 2 * float(np.maximum(1 - lowest[is_passing] / CLEARANCE, 0).mean()),
        "limping": 8 * float(np.abs(np.diff(lengths)).mean() / lengths.mean()),
        "sliding": 2 * float(slides.mean()) if len(slides) else 1,
    }


def gracelessness(film: Film, planar: bool) -> dict[str, float]:
    """Those of what is meant to be an easy, upright walk."""
    ankles, pelvis = film.places[:, FEET], film.turns[:, PELVIS]
    widths = ankles[:, 0, 0] - ankles[:, 1, 0]
    return {
        "effort": float(np.square(film.torques).sum(axis=1).mean()) / 20_000,
        "wobble": 25 * float(np.linalg.norm(pelvis[:, 1:].std(axis=0))),
        "stooping": 20 * abs(float(pelvis[:, 1].mean()) - 0.01),
        "crouching": 15 * max(HIP_HEIGHT - 0.03 - float(film.places[:, PELVIS, 1].mean()), 0),
        "prancing": 10 * max(float(ankles[..., 1].max()) - HIGHEST_ANKLE, 0),
        "stamping": 0.4 * max(float(np.quantile(film.feet[..., 1], 0.99)) / (9.81 * MASS) - 1.3, 0),
        "straddling": 0 if planar else 20 * float(np.abs(widths - widths.clip(NARROWEST, WIDEST)).mean()),
    }


def earthbound(film: Film, flight: float) -> dict[str, float]:
    return {"earthbound": 25 * max(flight - float((film.feet[..., 1].max(axis=1) < BEARING).mean()), 0)}


def offbeat(film: Film) -> dict[str, float]:
    return {"offbeat": min(float(np.abs(film.memories[-1, at.LATENESSES][:5]).mean()) / 0.02, 8)}
