"""Fills the gaps in a library's edges: with warped excerpts of its own takes, and only then with built-in moves."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from viewer.graph.blending import warped
from viewer.graph.edges import LONGEST_STEP, SAME_ANGLE, SHORTEST_IDLE, Edge, Edges
from viewer.graph.excerpts import MOST_BEND, MOST_TURN, TRIES, WARP_COST, Excerpts, Wanted
from viewer.graph.graph import Kind
from viewer.graph.hubs import HubPose

CURVES = {"walk": (0, 4, 10, 20, 35), "run": (0, 4, 8, 12, 17)}  # degrees that one step from each hub should turn
SHARP = np.radians(18)  # a borrowed move that turns so far stands in only for a sharp turn
BORROWING_COST = 0.45
SPEED_REACH = 0.4  # metres a second between a built-in hub and a library's hub that may stand in for it

LACKING: dict[str, str] = {  # in words, for the user
    "idle": "idles",
    "turn": "turns on the spot",
    "step": "small steps",
    "start": "starts",
    "stop": "stops",
    "sharp": "sharp turns",
    "pace": "changes of pace",
    "jog": "slow runs",
    "run": "runs",
    "sit": "sitting",
    "lift": "lifting a box",
}


def add_curves(edges: Edges, hubs: list[HubPose], excerpts: Excerpts) -> None:
    """Single steps from each hub to its twin, at each of `CURVES`."""
    for hub in (hub for hub in hubs if hub.side == 1):
        kind: Kind = "run" if hub.name == "run" else "walk"
        for angle in np.radians([sign * degrees for degrees in CURVES[kind] for sign in (1, -1)]):
            if all(abs(step.angle - angle) >= SAME_ANGLE for step in edges.steps_from(hub)):
                wanted = Wanted(hub, hub.twin, kind, angle, LONGEST_STEP)
                copies, cut = _bent_copies(edges.steps_from(hub), wanted), excerpts.fitted(wanted)
                edges.offer_any(chain(copies, cut) if kind == "walk" else chain(cut, copies))  # runs vary more


def _bent_copies(steps: list[Edge], wanted: Wanted) -> Iterator[Edge]:
    """The cheapest first."""
    bends = np.array([wanted.angle - step.angle for step in steps])
    shares = np.abs(bends) / MOST_BEND[wanted.kind]
    costs = [step.cost for step in steps] + WARP_COST * shares
    for index in [index for index in np.argsort(costs) if shares[index] <= 1][:TRIES]:
        yield replace(steps[index], cost=costs[index], clip=warped(steps[index].clip, bends[index]))


def top_up(edges: Edges, hubs: list[HubPose], excerpts: Excerpts, own: Edges) -> set[str]:
    """Adds each kind of edge that the built-in ones, `own`, have and `edges` lack: from `excerpts` if one will serve.

    Returns the keys in `LACKING` of what it had to borrow.
    """
    unserved, borrowed = [], set[str]()
    for rough in _fitted(sorted(own.originals, key=_urgency), _stand_ins(hubs, own.hubs)):
        wanted = Wanted(rough.source, rough.target, rough.kind, rough.angle, rough.duration, abs(rough.travel))
        if rough.kind == "start" and abs(rough.angle) > MOST_TURN:  # no excerpt serves, and later there may be no room
            borrowed |= {"sharp"} if edges.offer(rough, roughly=True) else set()
        elif edges.needs(rough, roughly=True) and not edges.offer_any(excerpts.fitted(wanted), roughly=True):
            unserved.append(rough)
    mocap = [edge for edge in edges if abs(edge.angle) < MOST_TURN]
    lacks = {rough: _lack(rough, mocap) for rough in unserved}
    return borrowed | {lack for rough, lack in lacks.items() if lack and edges.offer(rough, roughly=True)}


def _lack(rough: Edge, mocap: list[Edge]) -> str | None:
    """What a built-in edge would stand in for. None if it would only vie with the library's own."""
    alike = [edge for edge in mocap if edge.kind == rough.kind]
    if rough.kind == "idle":
        is_long = rough.duration >= SHORTEST_IDLE
        return None if any((edge.duration >= SHORTEST_IDLE) == is_long for edge in alike) else "idle"
    if rough.kind in ("turn", "step") or not alike:
        return rough.kind
    if rough.kind == "run" and not {rough.source, rough.target} <= {edge.source for edge in mocap}:
        return "jog"
    if abs(rough.angle) >= SHARP:
        return "sharp"
    is_linked = any(
        (edge.source, edge.target) == (rough.source, rough.target) and abs(edge.angle) < SHARP for edge in alike
    )
    return None if is_linked else "pace"


def _urgency(edge: Edge) -> tuple[bool, float]:
    """Pauses, steady speeds and short moves go in first."""
    is_long_idle = edge.kind == "idle" and edge.duration >= SHORTEST_IDLE
    return is_long_idle or edge.source.speed != edge.target.speed, abs(edge.travel)


def _stand_ins(hubs: list[HubPose], own_hubs: set[HubPose]) -> dict[HubPose, list[HubPose]]:
    """For each built-in hub, the library's that are like it. A run slower than all of them is kept, to lead there."""
    stand_ins = {}
    for own in own_hubs:
        alike = [hub for hub in hubs if (hub.name, hub.side) == (own.name, own.side)]
        rivals = [hub.speed for hub in own_hubs if hub.name == own.name]
        nearest = [hub for hub in alike if abs(hub.speed - own.speed) <= min(abs(hub.speed - np.array(rivals)))]
        near = [hub for hub in alike if abs(hub.speed - own.speed) < SPEED_REACH or hub in nearest]
        stand_ins[own] = near or [own] * (own.name == "run" and all(hub.speed > own.speed for hub in alike))
    return stand_ins


def _fitted(own: list[Edge], stand_ins: dict[HubPose, list[HubPose]]) -> Iterator[Edge]:
    """The built-in edges between a library's hubs, those that suit their speeds best first."""
    options = [
        (abs(source.speed - edge.source.speed) + abs(target.speed - edge.target.speed), edge, source, target)
        for edge in own
        for source in stand_ins[edge.source]
        for target in stand_ins[edge.target]
        if np.sign(target.speed - source.speed) == np.sign(edge.target.speed - edge.source.speed)
    ]
    for misfit, edge, source, target in sorted(options, key=lambda option: option[0]):
        yield Edge(source, target, edge.kind, BORROWING_COST + 0.5 * (edge.cost + misfit), edge.clip)
