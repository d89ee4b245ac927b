"""The walker's panel and its row of the timeline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenes.walker.catalogue import METHODS
from scenes.walker.method import Method, Moment
from scenes.walker.orders import Goal, Order, Path, Stick, Strike
from scenes.walker.settings import WalkerSettings
from viewer.kit.diagrams import CORAL, CYAN, GOLD, VIOLET
from viewer.motion.catalogue import offers
from viewer.scene.libraries import fetch_button, library_menu
from viewer.scene.panel import Button, Control, KeyButtons, Lane, Note, PanelItem, Section, Ticks

_INKS = {Stick: CYAN, Goal: GOLD, Path: VIOLET, Strike: CORAL}


def walker_section(settings: WalkerSettings, topped_up: Sequence[str]) -> Section:
    items: list[PanelItem] = [
        Control("method", menu={name: entry.title for name, entry in METHODS.items()}),
        Ticks("race", [name for name in METHODS if name != settings.method], tuple(settings.runners[1:])),
        Note("Steer with WASD, the arrows or a gamepad, and run with Shift. Click a goal, or press P and draw a path."),
        Control("pen"),
        *library_menu(offers()["locomotion"], "Real walkers", settings.library),
    ]
    if topped_up:
        items.append(Note(f"Built-in moves stand in for what the library lacks: {', '.join(topped_up)}."))
    if settings.orders:
        items.append(Button("Clear the input, and tour", replace(settings, orders=())))
    return Section("Walker", items)


def method_section(method: Method, moment: Moment) -> Section:
    items = [Control("overlay"), *method.panel(moment)]
    if length := method.search_length(moment.stride):
        items[1:1] = [
            KeyButtons("Search", {"Back": "[", "Step": "]", "All": "\\"}),
            Control("search_step", limits=(0, length)),
        ]
    return Section(METHODS[moment.settings.method].title, items)


def picture_section() -> Section:
    return Section("Show", [Control("view"), Control("captions")])


def fetch_sections(settings: WalkerSettings) -> list[Section]:
    offer = offers()["locomotion"]
    items = fetch_button(offer, "them", replace(settings, library=offer.folder))
    return [Section("Real walkers", items)] if items else []


def input_lane(orders: Sequence[Order], duration: float) -> Lane:
    spans = np.array(
        [[order.time for order in orders], [*(order.time for order in orders[1:]), duration][: len(orders)]]
    ).T
    kinds = [None if isinstance(order, Stick) and not order.velocity else type(order) for order in orders]
    layers = [
        (spans[[each is kind for each in kinds]].reshape(-1, 2), ink) for kind, ink in _INKS.items() if kind in kinds
    ]
    return Lane("Input", layers, "Steering is blue, goals are gold, paths violet and targets red")
