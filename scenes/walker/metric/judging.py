"""Plays a transition beside the walker, again and again, and offers to rate it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from scenes.walker.field import FRONT
from scenes.walker.method import Moment
from scenes.walker.metric.cuts import CONTEXT, Cuts
from scenes.walker.metric.ratings import rated
from scenes.walker.metric.splices import BLEND
from scenes.walker.run import timed_track
from scenes.walker.settings import WalkerSettings
from viewer.kit.diagrams import VIOLET, WHITE, Drawing, fade
from viewer.kit.figures import mannequin, skinning_matrices
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.root_motion import transform_root
from viewer.scene.frame import Model
from viewer.scene.panel import Button, Control, Note, PanelItem

LOOP = 2.0  # seconds
_STAGE = (1.2 - 0.9j) * np.exp(1j * FRONT)  # from the walker: in front of it and to the left, clear of the cards
_TINT = np.array([[0.5, 0.3, 1.0, 1.0]])


def played(graph: MotionGraph, cuts: Cuts, moment: Moment) -> Drawing:
    """It keeps to one place on the floor for each showing, so that any slide is seen."""
    drawing, number = Drawing(), moment.settings.shown_transition
    began, into = LOOP * (moment.time // LOOP), moment.time % LOOP
    stride = next(stride for stride in moment.strides if stride.end.time > began)
    stage = complex(np.interp(began, *timed_track(stride)[:2])) + _STAGE
    seconds, clip = into - (LOOP - 2 * CONTEXT / FPS) / 2, _side_on(graph, cuts, (number - 1) % len(cuts))
    pose = transform_root(clip.resampled(np.array([seconds]), FPS), 0.0, stage).world_pose()
    drawing.models.append(Model(mannequin(), skinning_matrices(pose), _TINT))
    is_blending = abs(seconds * FPS - CONTEXT) < 2 * BLEND
    drawing.dots(stage, WHITE if is_blending else fade(VIOLET, 0.9), 0.4, outline=0.03)
    drawing.label(f"Transition {number}: good or bad?", (stage.imag, 1.95, stage.real), VIOLET, 18)
    return drawing


def rating_items(cuts: Cuts, settings: WalkerSettings) -> list[PanelItem]:
    if len(settings.runners) > 1:
        return [Note("End the race to rate transitions.")]
    if not (number := settings.shown_transition):
        return [Button("Rate transitions", replace(settings, shown_transition=len(settings.ratings) % len(cuts) + 1))]
    onward = replace(settings, shown_transition=number % len(cuts) + 1, search_step=0)
    differences = cuts.differences[(number - 1) % len(cuts)]
    good, bad = (rated(settings.ratings, differences, is_bad) for is_bad in (False, True))
    return [
        Note("Watch the violet figure while the song plays. It cuts to another motion as it crosses the ring."),
        Button("Good", replace(onward, ratings=good)),
        Button("Bad", replace(onward, ratings=bad)),
        Control("shown_transition"),
        Button("Stop rating", replace(settings, shown_transition=0)),
    ]


@lru_cache(4)
def _side_on(graph: MotionGraph, cuts: Cuts, index: int) -> Clip:
    """At the cut it is at the origin, and faces across the picture."""
    splice = cuts.showing(graph, index)
    forward, left, heading = splice.root_motion[splice.cut]
    turn = FRONT + np.pi / 2 - heading
    return transform_root(splice.clip(), turn, -complex(forward, left) * np.exp(1j * turn))
