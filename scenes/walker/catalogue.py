"""The names and titles of the control methods. Each method is in the package of its name."""

from dataclasses import dataclass
from typing import Literal

from viewer.scene.frame import SRGBA

MethodName = Literal["graph", "metric", "fat", "parametric", "interpolated", "optimal", "variable"]


@dataclass(frozen=True)
class MethodInfo:
    """How a method is presented to the user."""

    title: str
    paper: str
    summary: str
    colour: SRGBA  # of its walker in a race


METHODS: dict[MethodName, MethodInfo] = {
    "graph": MethodInfo(
        "Motion graph",
        "Kovar, Gleicher and Pighin; Lee et al., 2002",
        "Search for the clips that best follow a path",
        (1, 0.78, 0.25, 1),
    ),
    "metric": MethodInfo(
        "Transition metric",
        "Wang and Bodenheimer, 2003",
        "Learn from ratings which joints spoil a cut",
        (0.95, 0.95, 0.95, 1),
    ),
    "fat": MethodInfo("Fat graph", "Shin and Oh, 2006", "Blend all the steps between two poses", (0.35, 0.87, 0.95, 1)),
    "parametric": MethodInfo(
        "Parametric motion graph", "Heck and Gleicher, 2007", "Join whole spaces of blended motion", (1, 0.45, 0.38, 1)
    ),
    "interpolated": MethodInfo(
        "Interpolated motion graph",
        "Safonova and Hodgins, 2007",
        "Search blends of two paths for the least effort",
        (0.76, 0.6, 1, 1),
    ),
    "optimal": MethodInfo(
        "Near-optimal control",
        "Treuille, Lee and Popović, 2007",
        "Take the step with the best learned future",
        (0.68, 0.92, 0.42, 1),
    ),
    "variable": MethodInfo(
        "Variable resolution",
        "Munos and Moore, 1999",
        "Spend a value function's cells where they matter",
        (1, 0.6, 0.82, 1),
    ),
}
