"""Fills the gaps in a library's edges: with bent copies of its own steps, and then with built-in ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from viewer.graph.blending import bent
from viewer.graph.edges import SAME_ANGLE, SHORTEST_IDLE, Edge, Edges
from viewer.graph.graph import Kind
from viewer.graph.hubs import HubPose

CURVES = {"walk": (0, 4, 10, 20, 35), "run": (0, 4, 8, 12, 17)}  # degrees that one step from each hub should turn
MOST_BEND = np.radians(24)
TRIES = 3  # steps that are bent to an angle before it is left to the built-in library
BEND_COST = 0.8  # for each radian
BORROWING_COST = 0.45
SPEED_REACH = 0.4  # metres a second between a built-in hub and a library's hub that may stand in for it

LACKING: dict[Kind, str] = {  # in words, for the user
    "idle": "idles",
    "turn": "turns on the spot",
    "step": "small steps",
    "start": "starts",
    "stop": "stops",
    "walk": "sharp turns and changes of pace",
    "run": "runs",
    "sit": "sitting",
    "lift": "lifting a box",
}


def add_bent_copies(edges: Edges, hubs: list[HubPose]) -> None:
    """Each is made from the step that costs least, once it is bent."""
    for hub in (hub for hub in hubs if hub.side == 1):
        steps = edges.steps_from(hub)
        for angle in np.radians([sign * degrees for degrees in CURVES[hub.name] for sign in (1, -1)]):
            if any(abs(step.angle - angle) < SAME_ANGLE for step in steps):
                continue
            near = [step for step in steps if abs(angle - step.angle) <= MOST_BEND]
            costs = [step.cost + BEND_COST * abs(angle - step.angle) for step in near]
            for index in np.argsort(costs)[:TRIES]:
                step = near[index]
                if edges.offer(replace(step, cost=costs[index], clip=bent(step.clip, angle - step.angle))):
                    break


def top_up(edges: Edges, hubs: list[HubPose], own: Edges) -> set[Kind]:
    """Adds what `edges` lack from the built-in ones, `own`. Returns the kinds that it took."""
    fitted = _fitted(sorted(own.originals, key=_urgency), _stand_ins(hubs, own.hubs))
    return {rough.kind for rough in fitted if edges.offer(rough, roughly=True)}


def _urgency(edge: Edge) -> tuple[bool, float]:
    """Pauses, steady speeds and short moves go in first."""
    is_long_idle = edge.kind == "idle" and edge.duration >= SHORTEST_IDLE
    return is_long_idle or edge.source.speed != edge.target.speed, abs(edge.travel)


def _stand_ins(hubs: list[HubPose], own_hubs: set[HubPose]) -> dict[HubPose, list[HubPose]]:
    """For each built-in hub, the library's that are like it. A pace of running that the library lacks is kept."""
    stand_ins = {}
    for own in own_hubs:
        alike = [hub for hub in hubs if (hub.name, hub.side) == (own.name, own.side)]
        rivals = [hub.speed for hub in own_hubs if hub.name == own.name]
        nearest = [hub for hub in alike if abs(hub.speed - own.speed) <= min(abs(hub.speed - np.array(rivals)))]
        near = [hub for hub in alike if abs(hub.speed - own.speed) < SPEED_REACH or hub in nearest]
        stand_ins[own] = near or [own] * (own.name == "run")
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
