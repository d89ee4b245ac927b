"""The methods, by name. Each lives in the package of that name, and is imported only when it is used."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from viewer.scene.frame import SRGBA

if TYPE_CHECKING:
    from scenes.walker.method import Method

MethodName = Literal["graph", "metric", "fat", "parametric", "interpolated", "optimal", "variable"]


@dataclass(frozen=True)
class Entry:
    title: str
    paper: str
    idea: str
    ink: SRGBA  # in a race


METHODS: dict[MethodName, Entry] = {
    "graph": Entry(
        "Motion graph",
        "Kovar, Gleicher and Pighin; Lee et al., 2002",
        "Search for the clips that best follow a path",
        (1, 0.78, 0.25, 1),
    ),
    "metric": Entry(
        "Transition metric",
        "Wang and Bodenheimer, 2003",
        "Learn from ratings which joints spoil a cut",
        (0.95, 0.95, 0.95, 1),
    ),
    "fat": Entry("Fat graph", "Shin and Oh, 2006", "Blend all the steps between two poses", (0.35, 0.87, 0.95, 1)),
    "parametric": Entry(
        "Parametric motion graph", "Heck and Gleicher, 2007", "Join whole spaces of blended motion", (1, 0.45, 0.38, 1)
    ),
    "interpolated": Entry(
        "Interpolated motion graph",
        "Safonova and Hodgins, 2007",
        "Search blends of two paths for the least effort",
        (0.76, 0.6, 1, 1),
    ),
    "optimal": Entry(
        "Near-optimal control",
        "Treuille, Lee and Popović, 2007",
        "Take the step with the best learned future",
        (0.68, 0.92, 0.42, 1),
    ),
    "variable": Entry(
        "Variable resolution",
        "Munos and Moore, 1999",
        "Spend a value function's cells where they matter",
        (1, 0.6, 0.82, 1),
    ),
}


def method_type(name: MethodName) -> "type[Method]":
    return import_module(f"scenes.walker.{name}.method").METHOD
