"""One motion of the graph, and how the next is picked: what is asked for is kept within the edge's box."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.fat.mixing import Mix
from scenes.walker.fat.steering import Intent
from scenes.walker.parametric.network import STANDING, ParametricGraph, Passage
from scenes.walker.parametric.spaces import Footwork
from scenes.walker.steps import Step, pause, track_of
from viewer.motion.graph.graph import STAND

JOG = 1.9  # metres a second, from which it runs
DELAY_PRICE, LENGTH_PRICE = 0.6, 1.5  # radians of miss, for a second and for a metre
SPEEDS = 12  # that are tried, to find the fastest that can turn as asked


@dataclass(frozen=True, eq=False)
class Move:
    passage: Passage
    came_from: np.ndarray  # the knobs of the motion before
    asked: np.ndarray  # knobs, which may lie outside the box
    knobs: np.ndarray
    motion: Step

    @property
    def space(self) -> int:
        return self.passage.target


@dataclass(frozen=True, eq=False)
class Plan:
    """A decision's memory: its move, and how the order to strike stands."""

    move: Move
    shuffles: int = 0  # steps and turns made at the target
    refusal: str = ""  # why the target cannot be hit
    is_over: bool = False  # struck, or given up


def at_rest(network: ParametricGraph) -> Move:
    none = np.zeros(0)
    return Move(network.passage(STANDING, none, STANDING), none, none, none, pause(network.examples.graph))


def following(network: ParametricGraph, last: Move, target: int, asked: np.ndarray) -> Move:
    """Every transition is made here."""
    passage, examples = network.passage(last.space, last.knobs, target), network.examples
    knobs = asked.clip(*passage.box)
    motion = pause(examples.graph) if target == STANDING else Mix(examples, network.spaces[target].weights(knobs))
    return Move(passage, last.knobs, asked, knobs, motion)


def obeying(network: ParametricGraph, last: Move, intent: Intent) -> Move:
    """The motion nearest to `intent` that may follow the `last`, or the first on the way to it."""
    kind: str = intent.move
    if kind == "stride":
        kind = "run" if intent.speed > JOG and network.has("run") else "walk"
    if not network.has(kind):
        kind = "stand"
    spaces = {index: network.spaces[index] for index in network.towards(last.space, kind)}
    moves = [
        following(network, last, index, _asked(space, intent))
        for index, space in spaces.items()
        if isinstance(space, Footwork)
    ]
    return min(moves, key=lambda move: _price(move, intent))


def final_speed(motion: Step) -> float:
    """Near enough to judge the room that a stop needs."""
    track = track_of(motion)
    return float(abs(track[-1] - track[-2]) * (len(track) - 1) / motion.duration) * (motion.target != STAND)


def _asked(space: Footwork, intent: Intent) -> np.ndarray:
    """A walk or a start is slowed until it can turn so far."""
    speed = intent.speed
    if space.kind in ("walk", "start"):
        speeds = np.linspace(space.speeds[0], space.speeds[-1], SPEEDS)
        least, most = (np.interp(speeds, space.speeds, [row.turns[end] for row in space.rows]) for end in (0, -1))
        misses = np.abs(np.clip(intent.turn, least, most) - intent.turn)
        speed = min(speed, speeds[misses < misses.min() + 0.15][-1]) if misses[-1] > 0.15 else speed
    return space.knobs_for(turn=intent.turn, speed=speed, length=intent.length)


def _price(move: Move, intent: Intent) -> float:
    forward, _, turn = move.motion.root_motion[-1].tolist()
    miss = abs(turn - intent.turn) + LENGTH_PRICE * abs(forward - intent.length) * (intent.move in ("step", "stop"))
    return miss + DELAY_PRICE * move.motion.duration
