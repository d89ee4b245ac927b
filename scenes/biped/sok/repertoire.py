"""Passages that join up, the way from one behaviour to another, and their arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from scenes.biped.sok.passage import Passage, Route, haste
from scenes.biped.sok.plane import lean
from viewer.storage.folders import ASSETS

BACK, STAND, WALK, RUN = GAITS = ("backwards", "stand", "walk", "run")  # transitions join neighbours
SHIPPED = ASSETS / "biped" / "sok" / "repertoire.npz"
TIPS_BACK, TIPS_FORWARD = -0.055, 0.075  # metres of `tipping`, past which the ankles cannot hold a standing body
FALL_TIME = 0.32  # seconds, of a pendulum as long as the centre of mass is high

_ROUTE, _LEARNED = ("source", "sink", "swaps", "poses", "catches"), ("usual", "policies", "value", "arrivals")


@dataclass(frozen=True, eq=False)
class Repertoire:
    passages: Sequence[Passage]

    @cached_property
    def can_catch(self) -> bool:
        return any(passage.route.catches for passage in self.passages)

    def between(self, source: str, sink: str, catches: int = 0) -> int:
        """The first passage that does so."""
        ends = [(it.route.source, it.route.sink, it.route.catches) for it in self.passages]
        return ends.index((source, sink, catches))

    def towards(self, gait: str, wanted: str) -> int:
        place = GAITS.index(gait)
        return self.between(gait, GAITS[place + np.sign(GAITS.index(wanted) - place)])

    def cycle(self, gait: str) -> Passage:
        return self.passages[self.between(gait, gait)]


def tipping(seen: np.ndarray, usual: np.ndarray) -> int:
    """1 or -1 if a standing body must step forwards or backwards, by where its mass would come to rest. Else 0."""
    ahead = lean(seen) - lean(usual) + FALL_TIME * haste(seen, usual)
    return int(ahead > TIPS_FORWARD) - int(ahead < TIPS_BACK)


@cache
def shipped(stage: str) -> Repertoire:
    """As it was when it had been "rectified", or once it had "learned" to recover as well."""
    with np.load(SHIPPED) as arrays:
        count = sum(name.startswith(stage) and name.endswith("poses") for name in arrays)
        return Repertoire([passage_in(arrays, f"{stage}{index}") for index in range(count)])


def arrays_of(passage: Passage, name: str) -> dict[str, Any]:
    route = {f"{name}.{field}": getattr(passage.route, field) for field in _ROUTE}
    return route | {f"{name}.{field}": getattr(passage, field).astype(np.float32) for field in _LEARNED}


def passage_in(arrays: Mapping[str, np.ndarray], name: str) -> Passage:
    source, sink, swaps, poses, catches = (arrays[f"{name}.{field}"] for field in _ROUTE)
    route = Route(str(source), str(sink), bool(swaps), poses, int(catches))
    return Passage(route, *(arrays[f"{name}.{field}"].astype(float) for field in _LEARNED))
