"""The biped's panel and its row of the timeline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenes.biped.controller import Controller
from scenes.biped.events import Ball, Event, Push, Slope, Steps, Stick, Switch, Tune
from scenes.biped.settings import BipedSettings
from scenes.biped.snapshot import Snapshot
from viewer.kit.diagrams import CORAL, CYAN, GOLD, VIOLET
from viewer.scene.panel import Button, Control, KeyButtons, Lane, Note, PanelItem, Section, Slider

CONTROLLERS = {
    "auto": "Automatic",
    "simbicon": "SIMBICON gaits",
    "tracking": "SIMBICON tracking",
    "sok": "Learned from mocap",
}
_INKS = ((Stick, CYAN), (Switch | Tune, VIOLET), (Slope | Steps, GOLD), (Push | Ball, CORAL))


def sections(settings: BipedSettings, controller: Controller, now: Snapshot) -> list[Section]:
    body: list[PanelItem] = [Control("controller", menu=CONTROLLERS), Control("planar"), Control("motion")]
    body += [Control("motion_fps")] * bool(settings.motion)
    meddling: list[PanelItem] = [
        Note("Drag from the body to push it, and click anywhere else to throw a ball from there."),
        KeyButtons("Hit with", {"A push": "P", "A ball": "T"}),
        KeyButtons("Lay", {"A hill": "G", "Steps": "J"}),
        Control("slope"),
        Control("drop"),
    ]
    meddling += [Button("Clear all events", replace(settings, events=()))] * bool(settings.events)
    own = controller.panel(now, settings)
    first = next((index for index, item in enumerate(own) if isinstance(item, Slider)), len(own))
    first -= first < len(own) and isinstance(own[first - 1], Note)  # its heading
    return [
        Section("Biped", body),
        Section(controller.title, own[:first]),
        Section("Upset it", meddling),
        Section("Overlays", [*map(Control, ("explain", "centre_of_mass", "contacts", "torques", "captions"))]),
        *([Section("Parameters", own[first:])] if own[first:] else []),  # last, since there are dozens
    ]


def event_lane(events: Sequence[Event]) -> Lane:
    ends = [(event.time, event.time + max(getattr(event, "seconds", 0), 0.2)) for event in events]
    spans = np.reshape(ends, (-1, 2))
    layers = [(spans[[index for index, it in enumerate(events) if isinstance(it, kind)]], ink) for kind, ink in _INKS]
    return Lane("Events", layers, "Pushes and balls are red, terrain gold, steering blue, and changes of gait violet")
