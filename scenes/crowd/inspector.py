"""The crowd's panel and its timeline lanes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenes.crowd.files import write_scenario
from scenes.crowd.production import Production, listed
from scenes.crowd.settings import CrowdSettings, DemoName
from viewer.motion.catalogue import offers
from viewer.scene.libraries import fetch_button, library_menu
from viewer.scene.panel import Button, Choice, Control, KeyButtons, Lane, Note, PanelItem, SaveAs, Section

DEMOS: dict[str, DemoName] = {
    "Timed arrivals": "arrivals",
    "A theatre fills": "theatre",
    "Box delivery": "boxes",
    "A thousand in town": "town",
    "Words on the downbeat": "formation",
}
ADVICE = {
    "move": "Drag a goal, an obstacle, or someone at their start. Click a person to follow them.",
    "add people": "Click where someone starts, or drag from there to their goal.",
    "add obstacles": "Click for a block, or drag from corner to corner.",
    "remove": "Click a person or an obstacle.",
}
WINDOW_INK, ON_TIME_INK, LATE_INK = (0.16, 0.3, 0.62, 1), (1, 0.62, 0.2, 1), (0.9, 0.2, 0.2, 1)
TICK = 0.1  # seconds that an arrival takes up in its lane


def sections(settings: CrowdSettings, production: Production) -> list[Section]:
    shown = [Control(name) for name in ("goals", "paths", "roadmap", "waypoints", "motions", "captions")]
    return [
        _crowd_section(settings, production),
        _edit_section(settings, production),
        Section("Show", [Control("follow", limits=(0, len(production.scenario.people))), *shown]),
        _planner_section(settings, production),
    ]


def lanes(production: Production, followed: int | None) -> list[Lane]:
    schedule = production.schedule
    goals = np.flatnonzero(np.isfinite(schedule.arrivals) & ((followed is None) | (schedule.owners == followed)))
    arrivals, windows = schedule.arrivals[goals], schedule.windows[goals]
    ticks, is_late = np.floor(arrivals / TICK)[:, None] * TICK + (0, TICK), arrivals > windows[:, 1] + 1e-3
    layers = [
        (windows[np.isfinite(windows[:, 0])], WINDOW_INK),
        (ticks[~is_late], ON_TIME_INK),
        (ticks[is_late], LATE_INK),
    ]
    help = "Blue is a window of time. Orange is an arrival, and red a late one."
    return [Lane("Arrivals", [(np.unique(spans, axis=0), ink) for spans, ink in layers], help)]


def _crowd_section(settings: CrowdSettings, production: Production) -> Section:
    demos = {title: replace(settings, demo=name, scenario=None, edits=(), follow=0) for title, name in DEMOS.items()}
    items: list[PanelItem] = [Choice("Demo", "none" if settings.scenario else production.scenario.title, demos)]
    items += [Control("scenario"), *[Control("words")] * settings.is_formation]
    return Section("Crowd", [*items, *map(Note, listed(production.plan.problems))])


def _edit_section(settings: CrowdSettings, production: Production) -> Section:
    def save(path: Path) -> CrowdSettings:
        write_scenario(path, production.scenario)
        return replace(settings, scenario=path.absolute(), edits=())

    name = f"{settings.scenario.stem if settings.scenario else settings.demo}.toml"
    items: list[PanelItem] = [Control("tool"), Note(ADVICE[settings.tool]), KeyButtons("People", {"Add ten": "N"})]
    items.append(SaveAs("Save the scenario...", name, save))
    if settings.edits:
        items.append(Button("Clear all edits", replace(settings, edits=())))
    return Section("Edit", items)


def _planner_section(settings: CrowdSettings, production: Production) -> Section:
    offer = offers()["locomotion"]
    items: list[PanelItem] = [Control("epsilon"), Button("Plan another way", settings.reseeded())]
    items += library_menu(offer, "Real walkers", settings.library)
    if lacked := production.plan.graph.borrowed:
        items.append(Note(f"Taken from the built-in moves: {', '.join(lacked)}."))
    items += fetch_button(offer, "Real walkers", replace(settings, library=offer.folder))
    return Section("Planner", items)
