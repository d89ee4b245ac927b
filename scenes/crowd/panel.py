"""The crowd's panel and its timeline lanes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenes.crowd.building import PlannedCrowd, summarise_problems
from scenes.crowd.formats import write_scenario
from scenes.crowd.settings import CrowdSettings, DemoName
from viewer.kit.mocap import fetch_button, library_menu
from viewer.scene.panel import Button, Choice, Control, KeyButtons, Lane, Note, PanelItem, SaveAsButton, Section

DEMO_TITLES: dict[str, DemoName] = {
    "Timed arrivals": "arrivals",
    "A theatre fills": "theatre",
    "Box delivery": "boxes",
    "A thousand in town": "town",
    "Words on the downbeat": "formation",
}
TOOL_HINTS = {
    "move": "Drag a goal, an obstacle, or someone at their start. Click a person to follow them.",
    "add people": "Click where someone starts, or drag from there to their goal.",
    "add obstacles": "Click for a block, or drag from corner to corner.",
    "remove": "Click a person or an obstacle.",
}
WINDOW_COLOUR, ON_TIME_COLOUR, LATE_COLOUR = (0.16, 0.3, 0.62, 1), (1, 0.62, 0.2, 1), (0.9, 0.2, 0.2, 1)
ARRIVAL_WIDTH = 0.1  # seconds that an arrival takes up in its lane


def build_sections(settings: CrowdSettings, crowd: PlannedCrowd) -> list[Section]:
    overlays = [Control(name) for name in ("goals", "paths", "roadmap", "waypoints", "motions", "captions")]
    show = Section("Show", [Control("follow", limits=(0, len(crowd.scenario.people))), *overlays])
    return [_crowd_section(settings, crowd), _edit_section(settings, crowd), show, _planner_section(settings, crowd)]


def build_lanes(crowd: PlannedCrowd, followed: int | None) -> list[Lane]:
    """One lane of windows and arrivals: everyone's, or those of the person who is followed."""
    schedule = crowd.schedule
    goals = np.flatnonzero(np.isfinite(schedule.arrivals) & ((followed is None) | (schedule.people == followed)))
    arrivals, windows = schedule.arrivals[goals], schedule.windows[goals]
    marks = np.floor(arrivals / ARRIVAL_WIDTH)[:, None] * ARRIVAL_WIDTH + (0, ARRIVAL_WIDTH)
    is_late = arrivals > windows[:, 1] + 1e-3
    layers = [
        (windows[np.isfinite(windows[:, 0])], WINDOW_COLOUR),
        (marks[~is_late], ON_TIME_COLOUR),
        (marks[is_late], LATE_COLOUR),
    ]
    help = "Blue is a window of time. Orange is an arrival, and red a late one."
    return [Lane("Arrivals", [(np.unique(spans, axis=0), colour) for spans, colour in layers], help)]


def _crowd_section(settings: CrowdSettings, crowd: PlannedCrowd) -> Section:
    cleared = replace(settings, scenario=None, edits=(), follow=0)
    demos = {title: replace(cleared, demo=name) for title, name in DEMO_TITLES.items()}
    shown = settings.scenario.name if settings.scenario else crowd.scenario.title
    items: list[PanelItem] = [Choice("Scenario", shown, demos, file="scenario")]
    items += [Control("words")] * settings.is_formation
    return Section("Crowd", [*items, *map(Note, summarise_problems(crowd.plan.problems))])


def _edit_section(settings: CrowdSettings, crowd: PlannedCrowd) -> Section:
    def save(path: Path) -> CrowdSettings:
        write_scenario(path, crowd.scenario)
        return replace(settings, scenario=path.absolute(), edits=())

    name = f"{settings.scenario.stem if settings.scenario else settings.demo}.toml"
    items: list[PanelItem] = [Control("tool"), Note(TOOL_HINTS[settings.tool]), KeyButtons("People", {"Add ten": "N"})]
    items.append(SaveAsButton("Save the scenario...", name, save))
    if settings.edits:
        items.append(Button("Clear all edits", replace(settings, edits=())))
    return Section("Edit", items)


def _planner_section(settings: CrowdSettings, crowd: PlannedCrowd) -> Section:
    items: list[PanelItem] = [Control("epsilon"), Button("Plan another way", settings.with_next_seed())]
    items += library_menu(settings)
    if borrowed := crowd.plan.graph.borrowed:
        items.append(Note(f"Taken from the built-in moves: {', '.join(borrowed)}."))
    items += fetch_button(settings)
    return Section("Planner", items, tab="Planner")
