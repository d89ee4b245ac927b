"""The biped's panel, and its lane of the timeline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenes.biped.controller import Controller
from scenes.biped.events import Ball, BipedEvent, Push, Slope, Steps, Stick, Switch, Tune
from scenes.biped.settings import BipedSettings
from scenes.biped.state import Snapshot
from viewer.kit.diagrams import CORAL, CYAN, GOLD, VIOLET
from viewer.scene.panel import Button, Control, KeyButtons, Lane, Note, PanelItem, Section, Slider

CONTROLLER_LABELS = {
    "auto": "Automatic",
    "simbicon": "SIMBICON gaits",
    "tracking": "SIMBICON tracking",
    "sok": "Learned from mocap",
}
EVENT_COLOURS = ((Stick, CYAN), (Switch | Tune, VIOLET), (Slope | Steps, GOLD), (Push | Ball, CORAL))


def build_sections(settings: BipedSettings, controller: Controller, now: Snapshot) -> list[Section]:
    """The panel's sections. The controller's sliders have a tab of their own, since there are dozens of them."""
    body: list[PanelItem] = [Control("controller", menu=CONTROLLER_LABELS), Control("planar"), Control("motion")]
    if settings.motion:
        body.append(Control("motion_fps"))
    disturbances: list[PanelItem] = [
        Note("Drag from the body to push it, and click anywhere else to throw a ball from there."),
        KeyButtons("Hit with", {"A push": "P", "A ball": "T"}),
        KeyButtons("Lay", {"A hill": "G", "Steps": "J"}),
        Control("slope"),
        Control("drop"),
    ]
    if settings.events:
        disturbances.append(Button("Clear all events", replace(settings, events=())))
    items = controller.panel(now, settings)
    split = next((index for index, item in enumerate(items) if isinstance(item, Slider)), len(items))
    if split < len(items) and isinstance(items[split - 1], Note):  # the sliders' heading goes with them
        split -= 1
    overlays: list[PanelItem] = [*map(Control, ("explain", "centre_of_mass", "contacts", "torques", "captions"))]
    return [
        Section("Biped", body),
        Section(controller.title, items[:split]),
        Section("Upset it", disturbances),
        Section("Overlays", overlays, tab="Show"),
        *([Section("Parameters", items[split:], tab="Tune")] if items[split:] else []),
    ]


def event_lane(events: Sequence[BipedEvent]) -> Lane:
    """A lane with a span for each event, coloured by its kind."""
    spans = np.reshape([(event.time, event.time + max(getattr(event, "seconds", 0), 0.2)) for event in events], (-1, 2))
    layers = [(spans[[isinstance(event, kind) for event in events]], colour) for kind, colour in EVENT_COLOURS]
    return Lane("Events", layers, "Pushes and balls are red, terrain gold, steering blue, and changes of gait violet")
