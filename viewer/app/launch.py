"""Where the `beatstage` command starts: it finds the installed scenes, and hands them to the command line.

A package adds scenes through the entry-point group `beatstage.scenes`. Each entry names a `Scene` subclass, or a
sequence of them. The audio and worker processes load this module too, so it imports what it needs only as it runs.
"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from viewer.scene.protocol import SceneType

GROUP = "beatstage.scenes"
DISTRIBUTION = "beatstage"  # the name of our own entry, whose scenes come first


def main(own_scenes: str = "") -> int:
    """Returns the exit status. A checkout, which may not be installed, names its `own_scenes` as an entry does."""
    from viewer.app.terminal import treat_stops_as_ctrl_c

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # for names outside its code page
    entries = scene_entry_points(own_scenes)
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print(_help(entries))
        return 0
    from viewer.app.cli import run

    treat_stops_as_ctrl_c()
    return run(load_scenes(entries), sys.argv[1:])


def scene_entry_points(own_scenes: str = "") -> list["EntryPoint"]:
    """Ours, and then those of other packages by name."""
    from importlib.metadata import EntryPoint, entry_points

    entries = {entry.name: entry for entry in entry_points(group=GROUP)}
    if own_scenes:
        entries[DISTRIBUTION] = EntryPoint(DISTRIBUTION, own_scenes, GROUP)
    return sorted(entries.values(), key=lambda entry: (entry.name != DISTRIBUTION, entry.name))


def load_scenes(entries: Sequence["EntryPoint"]) -> list["SceneType"]:
    """A scene of another package that cannot be loaded, or whose name is taken, is left out with a warning."""
    from viewer.app.plugins import scenes_of
    from viewer.app.terminal import complain

    scenes: dict[str, SceneType] = {}
    for entry in entries:
        try:
            for scene in scenes_of(entry):
                if scenes.setdefault(scene.name, scene) is not scene:
                    complain(f"{entry.value} is left out, since there is a scene {scene.name} already.")
        except Exception as error:
            if entry.name == DISTRIBUTION:
                raise
            complain(f"{entry.value} cannot be loaded ({error!r}). Upgrade or remove the package that it is in.")
    return list(scenes.values())


def _help(entries: Sequence["EntryPoint"]) -> str:
    """Our own module lists its summaries, so that none of its scenes has to be imported."""
    from importlib import import_module

    from viewer.app.overview import overview

    own, others = import_module(entries[0].module), load_scenes(entries[1:])
    summaries = {scene.name: scene.summary for scene in others if scene.name not in own.SUMMARIES}
    commands = {name: command.summary for scene in others for name, command in scene.commands.items()}
    return overview(own.SUMMARIES | summaries, own.COMMANDS | commands)
