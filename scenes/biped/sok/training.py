"""Makes the shipped repertoire.

python -m scenes.biped.sok.training [--seed 0] [--out assets/biped/sok/repertoire.npz]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenes.biped.rig import Rig
from scenes.biped.sok.moves import own_routes
from scenes.biped.sok.passage import LANES, ON_COURSE, Passage
from scenes.biped.sok.plane import features, swapped
from scenes.biped.sok.repertoire import GAITS, SHIPPED, STAND, arrays_of, tipping
from scenes.biped.sok.servoing import tried
from scenes.biped.sok.study import Study, spread
from viewer.storage.atomic import atomic_write

RECTIFYING, RECOVERING = (20, 32), (40, 64)  # rounds, and trials of each route in a round
HARDEST, STANDING = 450.0, 120.0  # newtons; a harder push on a standing body is the business of a catch
WARMING = 12  # rounds in which the pushes grow
LONGEST_PUSH = 10  # cycles of standing
REPEATS = 0.6  # the share of trials that start where a cycle ended, and not a transition


def train(seed: int) -> dict[str, list[Passage]]:
    """The passages after each stage."""
    random = np.random.default_rng(seed)
    studies = [Study(route, random) for route in own_routes()]
    moves = [study for study in studies if not study.route.catches]
    for _ in range(RECTIFYING[0]):
        _round(moves, RECTIFYING[1], 0, random)
    rectified = [_on_course(study.result()) for study in moves]
    for index in range(RECOVERING[0]):
        _round(studies, RECOVERING[1], min((index + 1) / WARMING, 1), random)
    return {"rectified": rectified, "learned": [study.result() for study in studies]}


def _on_course(passage: Passage) -> Passage:
    """Until there are pushes, the other lanes have next to no data."""
    return replace(passage, policies=passage.policies[:, [ON_COURSE] * LANES])


def _round(studies: list[Study], trials: int, hardship: float, random: np.random.Generator) -> None:
    """Each starts from where the others leave the body, and learns to leave it where the next does well."""
    cycles = {study.route.source: study for study in studies[: len(GAITS)]}
    for study in studies:
        route, cycle = study.route, cycles[study.route.source]
        if route.catches:
            states = np.array(
                [_tipped(study.rig, cycle.result(), route.catches, hardship, random) for _ in range(trials)]
            )
        else:
            others = [it for it in studies if it.route.sink == route.source and it is not cycle]
            pool = np.array([spread(it.arrivals, trials) for it in (cycle, *others)])
            chosen = random.integers(1, len(pool), trials) * (random.random(trials) > REPEATS)
            states = pool[chosen, np.arange(trials)]
        study.practise(states, hardship * (STANDING if study is cycles[STAND] else HARDEST))
        study.improve(None if study is cycle else cycles[route.sink].value)


def _tipped(rig: Rig, stand: Passage, way: int, hardship: float, random: np.random.Generator) -> np.ndarray:
    """A standing body is pushed until it has to step."""
    state, push = stand.usual[0], way * (STANDING + hardship * random.uniform(0, HARDEST - STANDING))
    for fragment in list(range(len(stand.route))) * LONGEST_PUSH:
        if tipping(seen := features(state), stand.usual_features[fragment]):
            break
        state = tried(rig, stand.route.poses[fragment : fragment + 2], state, stand.action(fragment, seen), push)
    return swapped(state, int(random.integers(2)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    arrays: dict[str, Any] = {}
    for stage, passages in train(arguments.seed).items():
        for index, passage in enumerate(passages):
            arrays |= arrays_of(passage, f"{stage}{index}")
    with atomic_write(arguments.out) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)
