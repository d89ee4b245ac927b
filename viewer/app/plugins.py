"""The scenes that an entry point names, with whatever names they leave out."""

import copyreg
from abc import ABCMeta
from collections.abc import Sequence
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any

from viewer.scene.protocol import Scene, SceneType


def scenes_of(entry: EntryPoint) -> list[SceneType]:
    """A class that gives no name, title or summary takes the entry's name, its own, and its docstring."""
    loaded = entry.load()
    return [_named(scene, entry.name) for scene in (loaded if isinstance(loaded, Sequence) else [loaded])]


class _NamedType(ABCMeta):
    """Its classes are pickled as their base and their name, since workers and the kiosk load no entry points."""


@cache
def _named(scene: Any, name: str) -> Any:
    if not issubclass(scene, Scene):
        raise TypeError(f"{scene.__name__} is no subclass of viewer.api.Scene")
    defaults = {"name": name, "title": scene.__name__, "summary": (scene.__doc__ or "").strip().partition("\n")[0]}
    missing = {attribute: value for attribute, value in defaults.items() if not hasattr(scene, attribute)}
    return _NamedType(scene.__name__, (scene,), missing | {"__module__": scene.__module__}) if missing else scene


copyreg.pickle(_NamedType, lambda scene: (_named, (scene.__base__, scene.name)))  # type: ignore[attr-defined]
