"""The take as a ghost, the phase, the torso's wobble stride by stride, and the torques that were learned."""

import math

import numpy as np

from scenes.biped.rig import RATE
from scenes.biped.snapshot import Snapshot
from scenes.biped.tracking.cycle import Cycle
from scenes.biped.tracking.memory import BINS, PITCH, ROLL, fields_of
from scenes.biped.tracking.sliders import TITLES
from scenes.biped.tracking.tracker import LEARNING, SERVOS_ALONE
from viewer.kit.diagrams import CORAL, CYAN, GOLD, LIME, MUTED, VIOLET, WHITE, Card, Drawing, fade
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE
from viewer.motion.root_motion import transform_root

BESIDE = -1.15 + 0.35j  # metres from the body to the ghost: to its left in the picture, whichever way it walks
GLOW = (0.75, 1.45, 1.6, 1.0)  # brighter than white, to stand out in daylight
LONGEST_NAME = 22  # letters
LEAST_TORQUE = 20.0  # newton metres at the top of a chart


def explanation(cycle: Cycle, name: str, plain_wobble: float, planar: bool, now: Snapshot) -> Drawing:
    drawing, state = Drawing(), fields_of(now.memory)
    phase = (state["phase"] + now.time * RATE % 1 / RATE / cycle.seconds.mean()) % 2
    pose = ghost_pose(cycle, phase, state["heading"], now)
    drawing.ghosts(pose, GLOW)
    drawing.label("The take", pose.positions[0, BONE["head"]] + (0, 0.22, 0), CYAN, 18)
    _stride(drawing.card(name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"), cycle, phase, now)
    is_as_rehearsed = not now.asked.tuning and now.asked.velocity is None and not len(now.slabs)
    _wobble(drawing.card("Torso wobble"), state["wobbles"], plain_wobble if is_as_rehearsed else math.nan)
    _learned(drawing.card("Learned torque"), state["learned"], phase, planar)
    return drawing


def ghost_pose(cycle: Cycle, phase: float, heading: float, now: Snapshot) -> WorldPose:
    """It stands as high as the body's nearest footfalls, so it follows over hills."""
    frame, spot = cycle.poses.resampled(np.array([phase]), RATE), complex(to_ground(now.root)) + BESIDE
    places = now.record["footfalls"][:, 2:5]
    floor = np.average(places[:, 1], weights=1 / (0.1 + np.abs(to_ground(places) - spot)) ** 4)
    pose = transform_root(frame, heading, spot).world_pose()
    return WorldPose(pose.rotations, pose.positions + floor * quat.Y)


def _stride(card: Card, cycle: Cycle, phase: float, now: Snapshot) -> None:
    chart, stance = card.chart(26, (0, 2), (0, 1)), int(phase)
    for side in range(2):
        chart.box((side + 0.015, side + 0.985), (0, 1), fade(CYAN, 0.2) if side == stance else fade(WHITE, 0.08))
    chart.box((stance + 0.015, stance + 0.015 + 0.97 * (phase % 1)), (0, 1), fade(CYAN, 0.35))
    for side, foot in enumerate(("On the left", "On the right")):
        chart.label(foot, side + 0.5, 0.5, WHITE if side == stance else MUTED)
    card.legend(CYAN, f"Take, {cycle.strides} stride" + "s" * (cycle.strides > 1), f"{cycle.speed:.2f} m/s")
    card.legend(WHITE, "Body", f"{fields_of(now.memory)['speed']:.2f} m/s")


def _wobble(card: Card, wobbles: np.ndarray, plain: float) -> None:
    """A bar for each stride. `plain` is drawn across them, unless it is NaN."""
    shown = wobbles[wobbles[:, 0] > 0][::-1]
    top = 1.15 * np.nanmax([plain, 0.5, *shown[:, 0]])
    chart = card.chart(76, (0, len(wobbles)), (0, top), "Off the take's tilt, in each stride")
    for index, (degrees, was_learning) in enumerate(shown):
        chart.box((index + 0.15, index + 0.85), (0, degrees), GOLD if was_learning else fade(CORAL, 0.8))
    if not math.isnan(plain):
        chart.line(chart.xs, (plain, plain), CORAL, 1.5)
    for behaviour, ink, otherwise in ((SERVOS_ALONE, CORAL, plain), (LEARNING, GOLD, math.nan)):
        latest = [otherwise, *shown[shown[:, 1] == (behaviour == LEARNING), 0]][-1]
        card.legend(ink, TITLES[behaviour], "" if math.isnan(latest) else f"{latest:.2f}°")


def _learned(card: Card, learned: np.ndarray, phase: float, planar: bool) -> None:
    """On the torso, through a stride."""
    torques = learned[:, :BINS].reshape(2 * BINS, -1)
    most = max(1.15 * float(np.abs(torques[:, [PITCH, ROLL]]).max()), LEAST_TORQUE)
    chart = card.chart(64, (0, 2), (-most, most))
    chart.line(chart.xs, (0, 0), fade(WHITE, 0.2), 1)
    chart.line((phase, phase), chart.ys, fade(WHITE, 0.5), 1)
    phases = np.linspace(0, 2, 2 * BINS + 1)
    for axis, name, ink in [(PITCH, "Pitch", VIOLET), (ROLL, "Roll", LIME)][: 2 - planar]:
        curve = np.resize(torques[:, axis], len(phases))
        chart.line(phases, curve, ink)
        chart.dots(phase, present := np.interp(phase, phases, curve), ink, 3.5)
        card.legend(ink, name, f"{round(present):+d} N m")
