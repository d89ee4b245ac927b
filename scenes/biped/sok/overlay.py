"""The kinematic clip as a ghost, the behaviours and their transitions, and the displacement, drawn."""

import numpy as np

from scenes.biped.body import JOINTS, PITCH, hinges
from scenes.biped.pose import humanoid
from scenes.biped.rig import RATE
from scenes.biped.snapshot import Snapshot
from scenes.biped.sok import memory as at
from scenes.biped.sok import plane
from scenes.biped.sok.passage import LANE_EDGES, Route
from scenes.biped.sok.pilot import Pilot
from scenes.biped.sok.repertoire import GAITS
from scenes.biped.sok.servoing import FRAGMENT
from viewer.kit.diagrams import CORAL, CYAN, GOLD, LIME, MUTED, VIOLET, WHITE, Card, Drawing, fade
from viewer.math import quaternions as quat

BEYOND, BEHIND = 0.4, 1.05  # metres from the body to the ghost
GHOST = (0.6, 1.15, 1.3, 1.5)  # past 1, so that it shows against sunlit leaves
SHOWN_DEGREES, SHOWN_HASTE = 30.0, 1.2  # and metres a second
HINGES = [JOINTS.index(joint) for joint in hinges(planar=True)]  # their places among all
_AGES = -FRAGMENT * np.arange(at.REMEMBERED)


def explanation(pilot: Pilot, title: str, now: Snapshot) -> Drawing:
    drawing, history = Drawing(), now.memory[at.HISTORY].reshape(at.REMEMBERED, -1)
    _ghost(drawing, pilot, now)
    _behaviours(drawing.card(title), pilot, now.memory)
    _displacement(drawing.card("Displacement"), np.degrees(history[:, :3]))
    if not pilot.is_blind(now.memory):
        _recovery(drawing.card("Recovery"), history[:, 3])
    return drawing


def _ghost(drawing: Drawing, pilot: Pilot, now: Snapshot) -> None:
    pose, angles = pilot.clip_pose(now.memory, (now.time * RATE + 1e-6) % 1), np.zeros((1, len(JOINTS)))
    angles[0, HINGES] = pose[plane.HINGES]
    ahead = now.root[2] + now.memory[at.LEAD] - BEHIND
    root = np.array([BEYOND, pose[plane.HEIGHT] + now.memory[at.LEVEL], ahead])
    turn = quat.about_axis(np.array(PITCH), pose[None, plane.PITCH])
    drawing.ghosts(humanoid(root[None], turn, angles).world_pose(), GHOST)
    drawing.label("The clip", root + 0.9 * quat.Y, CYAN)


def _behaviours(card: Card, pilot: Pilot, memory: np.ndarray) -> None:
    """A row of the gaits, with a mark that crosses from one to the next during a transition."""
    route = pilot.passage(memory).route
    done, is_take = memory[at.FRAGMENT] / len(route), pilot.is_in_take(memory)
    chart = card.chart(26, (0, len(GAITS)), (0, 1))
    if not is_take:
        left = np.interp(done, (0, 1), [GAITS.index(route.source), GAITS.index(route.sink)])
        chart.box((left + 0.02, left + 0.98), (0, 1), fade(CORAL if route.catches else GOLD, 0.45))
    for index, gait in enumerate(GAITS):
        is_lit = gait in (route.source, route.sink) and not is_take
        chart.label(gait.removesuffix("wards").capitalize(), index + 0.5, 0.5, WHITE if is_lit else MUTED)
    card.bar("The take" if is_take else _name(route), done, f"{done * len(route) * FRAGMENT:.1f} s", CYAN)


def _name(route: Route) -> str:
    if route.catches:
        return "Steps to catch itself"
    return (route.source if route.source == route.sink else f"{route.source} to {route.sink}").capitalize()


def _displacement(card: Card, degrees: np.ndarray) -> None:
    chart = card.chart(72, (_AGES[-1], 0), (-SHOWN_DEGREES, SHOWN_DEGREES))
    for joint, ink, curve in zip(("hip", "knee", "ankle"), (GOLD, VIOLET, LIME), degrees.T, strict=True):
        chart.line(_AGES, curve, ink)
        card.legend(ink, f"Left {joint}", f"{round(curve[0]):+d}°")


def _recovery(card: Card, hastes: np.ndarray) -> None:
    """Outside the band, it acts on what it learned from being pushed."""
    chart, on_course = card.chart(56, (_AGES[-1], 0), (-SHOWN_HASTE, SHOWN_HASTE)), min(np.abs(LANE_EDGES))
    chart.box(chart.xs, (-on_course, on_course), fade(GOLD, 0.14))
    chart.line(_AGES, hastes, WHITE)
    is_off = np.abs(hastes) > on_course
    chart.dots(_AGES[is_off], hastes[is_off], CORAL, 2.5)
    card.text(("Too fast" if hastes[0] > 0 else "Too slow") if is_off[0] else "On course", f"{hastes[0]:+.2f} m/s")
