"""Renders takes as videos, and lists what a dance that follows a video has matched."""

import math

import numpy as np

from scenes.player.scene import THREE_QUARTER_VIEW, Player
from scenes.player.settings import PlayerSettings
from viewer.app.exporting import render_setup
from viewer.app.setup import Setup
from viewer.export.rendering import RenderRequest
from viewer.progress import no_progress
from viewer.scene.camera import Orbit


def render_take(take, out, degrees=30, seconds=None, fps=15, size=(400, 400), **settings):
    """Renders the mannequin to a video, from `degrees` off the direction that the take mostly faces."""
    camera = Orbit(yaw=math.radians(degrees) - THREE_QUARTER_VIEW)
    setup = Setup(Player, PlayerSettings(motion=(take,), readout=False, **settings), camera)
    render_setup(setup, RenderRequest(out, 0, seconds, fps, size, "low"), no_progress)
    return out


def matches_by_count(dance):
    """For each count: its song time, its take, whether that is mirrored, and the time in it. Times are mid-count."""
    steps = [step for phrase in dance.steps for step in phrase for _ in range(step.counts)]
    times, recorded = dance.warp.times, dance.warp.source_times
    ends = np.searchsorted(times, [step.time - 1e-3 for step in steps]) + [step.counts for step in steps]
    take_times = np.array([step.end for step in steps]) - recorded[ends] + (recorded[:-1] + recorded[1:]) / 2
    takes, mirrored = (np.array([getattr(step, name) for step in steps]) for name in ("take", "mirrored"))
    return (times[:-1] + times[1:]) / 2, takes, mirrored, take_times
