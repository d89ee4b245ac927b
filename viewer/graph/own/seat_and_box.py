"""The edges for sitting and for the box, which every graph takes from the built-in library."""

from dataclasses import replace

from viewer.graph.blending import blended
from viewer.graph.edges import Edge
from viewer.graph.hubs import HubPose
from viewer.graph.own import takes
from viewer.graph.props import GRIP_SHARE, carrying


def seat_edges(stand: HubPose) -> list[Edge]:
    sitting = takes.sitting_down()
    seated = HubPose.still("seated", sitting.frames(slice(-1, None)))
    idles = (blended(clip, seated.clip, seated.clip, in_place=True) for clip in takes.seated_idles())
    return [
        Edge(stand, seated, "sit", 0, blended(sitting, stand.clip, seated.clip)),
        Edge(seated, stand, "rise", 0, blended(takes.rising(), seated.clip, stand.clip)),
        *(Edge(seated, seated, "seated", 0, idle) for idle in idles),
    ]


def box_edges(stand: HubPose) -> list[Edge]:
    holding = HubPose.still("holding", replace(stand.pose, rotations=carrying(stand.pose.rotations)))
    lift = blended(takes.lifting(), stand.clip, holding.clip, in_place=True, kept=GRIP_SHARE)
    return [
        Edge(stand, holding, "lift", 0, lift),
        Edge(holding, stand, "set down", 0, lift.frames(slice(None, None, -1))),
    ]
