"""Loads scenes from the entry-point group `beatstage.scenes`, through which any package can add its own.

Each entry point names a `Scene` subclass, or a sequence of them.
"""

import copyreg
from abc import ABCMeta
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from viewer.app.terminal import COMMAND_SUMMARIES, DESCRIPTION, USAGE, format_listing, print_message

if TYPE_CHECKING:
    from viewer.scene.protocol import SceneType

GROUP = "beatstage.scenes"
BUILT_IN = "beatstage"  # the name of Beatstage's own entry point


def scene_entry_points(own_scenes: str = "") -> list[EntryPoint]:
    """The built-in entry point, or `own_scenes` in its place, and then those of other packages by name."""
    entries = {entry.name: entry for entry in entry_points(group=GROUP)}
    if own_scenes:
        entries[BUILT_IN] = EntryPoint(BUILT_IN, own_scenes, GROUP)
    return sorted(entries.values(), key=lambda entry: (entry.name != BUILT_IN, entry.name))


def load_scenes(entries: Sequence[EntryPoint]) -> list["SceneType"]:
    """The scenes that the entries name. A plugin that fails to load, or whose name is taken, only gets a warning."""
    scenes: dict[str, SceneType] = {}
    for entry in entries:
        try:
            loaded = entry.load()
            classes = loaded if isinstance(loaded, Sequence) else [loaded]
            for scene in [_with_default_names(scene_class, entry.name) for scene_class in classes]:
                if scenes.setdefault(scene.name, scene) is not scene:
                    print_message(f"{entry.value} is left out, since there is a scene {scene.name} already.")
        except Exception as error:
            if entry.name == BUILT_IN:
                raise
            print_message(f"{entry.value} cannot be loaded ({error!r}). Upgrade or remove the package that it is in.")
    return list(scenes.values())


def help_text(entries: Sequence[EntryPoint]) -> str:
    """The text of `beatstage --help`. The built-in scenes' package lists their summaries, so none is imported."""
    built_in, plugins = import_module(entries[0].module), load_scenes(entries[1:])
    summaries = {scene.name: scene.summary for scene in plugins if scene.name not in built_in.SUMMARIES}
    commands = {name: command.summary for scene in plugins for name, command in scene.commands.items()}
    command_list = format_listing("commands", COMMAND_SUMMARIES | built_in.COMMANDS | commands)
    return "\n\n".join([USAGE, DESCRIPTION, command_list, format_listing("scenes", built_in.SUMMARIES | summaries)])


class _NamedSceneType(ABCMeta):
    """A metaclass whose classes pickle as their base and name, since workers and the kiosk load no entry points."""


@cache
def _with_default_names(scene: Any, name: str) -> Any:
    """The class, or a subclass with what it lacks: `name`, the class's name as title, and its docstring as summary."""
    from viewer.scene.protocol import Scene  # it loads NumPy and SciPy, which `--help` would wait for

    if not issubclass(scene, Scene):
        raise TypeError(f"{scene.__name__} is no subclass of viewer.api.Scene")
    defaults = {"name": name, "title": scene.__name__, "summary": (scene.__doc__ or "").strip().partition("\n")[0]}
    missing = {attribute: value for attribute, value in defaults.items() if not hasattr(scene, attribute)}
    return _NamedSceneType(scene.__name__, (scene,), missing | {"__module__": scene.__module__}) if missing else scene


copyreg.pickle(_NamedSceneType, lambda cls: (_with_default_names, (cls.__base__, cls.name)))  # type: ignore[attr-defined]
