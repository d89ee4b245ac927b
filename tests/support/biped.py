"""Runs of the biped, through the scene's own simulation."""

from functools import cache

import numpy as np

from scenes.biped.events import Push, Stick, parse_event
from scenes.biped.settings import BipedSettings
from scenes.biped.simbicon.controller import prepare
from scenes.biped.simbicon.search import PAPER_PUSHES
from scenes.biped.simulation import SimulationCache
from scenes.biped.sok.learning import join_motions
from scenes.biped.sok.policy import shipped_cycle
from scenes.biped.state import clip_from_snapshots
from viewer.motion.humanoid import BONE, SIDES
from viewer.music.beats import NO_BEATS

PUSHES, PUSH_INTERVAL = 10, 5.0  # the paper's protocol: so many pushes, so many seconds apart


@cache
def simbicon(gait="beat", planar=False):
    return prepare(BipedSettings(gait=gait, planar=planar))


def gait_poses(gait, steps):
    """The planar poses of so many steps of one of Sok's built-in gaits."""
    cycle = shipped_cycle("learned", gait).motion
    return join_motions(gait, gait, [(cycle.poses, cycle.swaps_sides)] * steps).poses


def simulate(controller, *events, beats=NO_BEATS):
    """A run with these events, each an event or its line of text."""
    return SimulationCache(controller).run([parse_event(it) if isinstance(it, str) else it for it in events], beats)


def stays_up(run, seconds):
    """Whether the body has neither fallen nor blown up by then."""
    return not any(run.at(time).history["reset_cause"] for time in (*np.arange(2, seconds, 2), seconds))


def survives_pushes(controller, force, count=PUSHES):
    """`force` is newtons ahead + i newtons to the left. A 3D body is steered along +Z, so that it stays so."""
    seconds = PAPER_PUSHES[controller.planar][0]
    pushes = [Push(PUSH_INTERVAL * (1 + index), force.imag, force.real, seconds) for index in range(count)]
    straight = [] if controller.planar else [Stick(0, 0, 1)]
    return stays_up(simulate(controller, *straight, *pushes), PUSH_INTERVAL * (count + 1))


def mean_velocity(run, start, end):
    """The root's, as z + ix."""
    x, _, z = (run.at(end).root_position - run.at(start).root_position) / (end - start)
    return complex(z, x)


def footfall_times(run, start, end, fps=100):
    """When the ankle or the toe of a foot comes within 1 cm of its stance height, after 0.15 s with neither there."""
    times = np.arange(start, end, 1 / fps)
    positions = clip_from_snapshots([run.at(time) for time in times]).world_positions()
    found = []
    for side in SIDES:
        heights = positions[:, [BONE[side + "Foot"], BONE[side + "Toes"]], 1]
        down = times[(heights < np.quantile(heights, 0.15, axis=0) + 0.01).any(axis=1)]
        found.append(down[1:][np.diff(down) > 0.15])
    return np.sort(np.concatenate(found))


def beat_errors(times, beats):
    """Each time's distance from the nearest of `beats`."""
    return np.abs(times[:, None] - beats).min(axis=1)
