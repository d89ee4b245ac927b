"""The walker's panel, and its lane of the timeline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenes.walker.catalogue import METHODS
from scenes.walker.commands import GoalCommand, PathCommand, StickCommand, StrikeCommand, UserCommand
from scenes.walker.method import FrameContext, Method
from scenes.walker.settings import WalkerSettings
from viewer.kit.diagrams import CORAL, CYAN, GOLD, VIOLET
from viewer.kit.mocap import fetch_button, library_menu
from viewer.scene.panel import Button, Control, KeyButtons, Lane, MultiSelect, Note, PanelItem, Section

_COMMAND_COLOURS = {StickCommand: CYAN, GoalCommand: GOLD, PathCommand: VIOLET, StrikeCommand: CORAL}


def panel_sections(method: Method, context: FrameContext, borrowed: Sequence[str], avatar: Section) -> list[Section]:
    """The whole panel. `borrowed` names the motions that the library lacks."""
    settings = context.settings
    show = Section("Show", [Control("view"), Control("captions")])
    method_section = replace(_method_section(method, context), tab="Method")
    return [_walker_section(settings, borrowed), show, method_section, replace(avatar, tab="Avatar")]


def input_lane(commands: Sequence[UserCommand], duration: float) -> Lane:
    """A lane with a bar from each command to the next, coloured by its kind. A released stick leaves a gap."""
    times = np.array([*(command.time for command in commands), duration])
    spans = np.column_stack([times[:-1], times[1:]])
    kinds = [None if isinstance(each, StickCommand) and not each.velocity else type(each) for each in commands]
    colours = {kind: colour for kind, colour in _COMMAND_COLOURS.items() if kind in kinds}
    layers = [(spans[[each is kind for each in kinds]], colour) for kind, colour in colours.items()]
    return Lane("Input", layers, "Steering is blue, goals are gold, paths violet and targets red")


def _walker_section(settings: WalkerSettings, borrowed: Sequence[str]) -> Section:
    items: list[PanelItem] = [
        Control("method", menu={name: info.title for name, info in METHODS.items()}),
        MultiSelect("race", [name for name in METHODS if name != settings.method], tuple(settings.methods[1:])),
        Note("Steer with WASD, the arrows or a gamepad, and run with Shift. Click a goal, or press P and draw a path."),
        Control("pen"),
        *library_menu(settings),
        *fetch_button(settings),
    ]
    if borrowed:
        items.append(Note(f"Built-in moves stand in for what the library lacks: {', '.join(borrowed)}."))
    if settings.orders:
        items.append(Button("Clear the input, and tour", replace(settings, orders=())))
    return Section("Walker", items)


def _method_section(method: Method, context: FrameContext) -> Section:
    items: list[PanelItem] = [Control("overlay")]
    if length := method.search_length(context.decision):
        items.append(KeyButtons("Search", {"Back": "[", "Step": "]", "All": "\\"}))
        items.append(Control("search_step", limits=(0, length)))
    return Section(METHODS[context.settings.method].title, [*items, *method.panel(context)])
