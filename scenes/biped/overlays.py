"""The physics, drawn: footprints, pushes, the centre of mass, contact forces and torques."""

import numpy as np

from scenes.biped.body import JOINTS, LINKS, MASS, PITCH, STRENGTHS
from scenes.biped.meddling import CHEST
from scenes.biped.record import BEARING
from scenes.biped.rig import LINK, TRUNK
from scenes.biped.snapshot import Snapshot
from viewer.kit.diagrams import CARD_BACKGROUND, CORAL, CYAN, FLOOR_OFFSET, GOLD, VIOLET, WHITE, Drawing, fade
from viewer.math.ground import from_ground
from viewer.scene.frame import Disc, Polyline

WEIGHT_ARROW, PUSH_ARROW = 0.6, 1 / 400  # metres for the body's weight, and for each newton of a push
FADING, RIPPLE = 5.0, 0.7  # seconds
FULL_TURN = 150.0  # newton metres that fill a joint's dial
_PITCHES = [(JOINTS.index(joint), LINK[link.name]) for link in LINKS for joint in link.joints if joint.axis == PITCH]


def footprints(drawing: Drawing, now: Snapshot) -> None:
    """Each starts a ripple as it lands."""
    footfalls = now.record["footfalls"]
    footfalls = footfalls[(footfalls[:, 0] > 0) & (footfalls[:, 0] > now.time - FADING)]
    ages, ways = now.time - footfalls[:, 0], from_ground(np.exp(1j * footfalls[:, 5]), 0.0)
    places = footfalls[:, 2:5] + (0, FLOOR_OFFSET, 0)
    is_flat = places[:, 1] < 3 * FLOOR_OFFSET
    ages, ways, places = np.maximum(ages[is_flat], 0), ways[is_flat], places[is_flat] * (1, 0, 1) + (0, FLOOR_OFFSET, 0)
    inks = np.tile(GOLD, (len(ages), 1))
    inks[:, 3] = 0.7 * (1 - ages / FADING)
    drawing.strokes(places, places + 0.14 * ways, inks, 0.085)
    inks[:, 3] = np.maximum(1 - ages / RIPPLE, 0) ** 2
    drawing.dots(places + 0.06 * ways, inks, 0.12 + 0.55 * np.sqrt(np.minimum(ages / RIPPLE, 1)), outline=0.022)


def push(drawing: Drawing, now: Snapshot, force: np.ndarray, opacity: float = 1.0) -> None:
    """An arrow that ends at the chest."""
    if newtons := float(np.linalg.norm(force)):
        tip = now.places[TRUNK] + (0, CHEST, 0) - 0.17 * force / newtons
        tail = tip - force * min(PUSH_ARROW, 2 / newtons)
        drawing.arrow(tail, tip, fade(CORAL, opacity), 0.06)
        drawing.label(f"{newtons:.0f} N", (tail + tip) / 2 + (0, 0.06, 0), CORAL, 20)


def centre_of_mass(drawing: Drawing, now: Snapshot) -> None:
    is_down = now.feet[:, 1] > BEARING
    below = np.array(
        [now.centre[0], FLOOR_OFFSET + (now.feet[is_down, 4].min() if is_down.any() else 0), now.centre[2]]
    )
    drawing.line(
        np.vstack([now.centre, now.record["trail"]]), WHITE, np.linspace(0.022, 0.002, len(now.record["trail"]))
    )
    drawing.dots(np.linspace(below, now.centre, 16), WHITE, 0.008)
    drawing.dots(below, WHITE, 0.07, outline=0.02)
    drawing.shapes += [
        Disc(now.centre, 11, CARD_BACKGROUND),
        Disc(now.centre, 11, WHITE, outline=2.5),
        Disc(now.centre, 4, WHITE),
    ]
    drawing.card("Centre of mass").legend(WHITE, "Speed", f"{np.hypot(*now.velocity[::2]):.2f} m/s")


def contacts(drawing: Drawing, now: Snapshot) -> None:
    card = drawing.card("Contact forces")
    for side, (force, place) in zip(("Left", "Right"), now.feet.reshape(2, 2, 3), strict=True):
        weights = float(np.linalg.norm(force)) / (9.81 * MASS)
        card.bar(side, weights / 2, f"{np.linalg.norm(force):.0f} N", CYAN)
        if force[1] > BEARING:
            drawing.arrow(place, place + force / np.linalg.norm(force) * WEIGHT_ARROW * min(weights, 2.5), CYAN, 0.03)


def torques(drawing: Drawing, now: Snapshot) -> None:
    """A dial at each joint that pitches, seen through the body."""
    for joint, link in _PITCHES:
        angles = np.linspace(0, 2 * np.pi * np.clip(now.torques[joint] / FULL_TURN, -1, 1), 20)
        shifts = -15 * np.column_stack([np.sin(angles), np.cos(angles)])
        drawing.shapes += [
            Disc(now.places[link], 15, fade(CARD_BACKGROUND, 0.5), outline=6),
            Polyline(now.places[link], shifts, VIOLET, 5),
        ]
    card, effort = drawing.card("Torques"), np.abs(now.torques)
    for part in ("hip", "knee", "ankle"):
        joint = max((index for index, it in enumerate(JOINTS) if it.name.endswith(part)), key=effort.__getitem__)
        card.bar(
            part.capitalize(),
            effort[joint] / STRENGTHS[joint],
            f"{effort[joint]:.0f} of {STRENGTHS[joint]:.0f} N m",
            VIOLET,
        )
