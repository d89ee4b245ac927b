"""Reads a scene's panel as the window would show it."""

from viewer.scene.events import Selection
from viewer.scene.panel import Inspector


def panel_items(scene, time, title, kind, selection=None):
    """The items of one kind in the section with this title, with those of its inspectors."""
    (section,) = (section for section in scene.panel(time) if section.title == title)
    items = []
    for item in section.items:
        items += item.items(selection or Selection(item.lane, time)) if isinstance(item, Inspector) else [item]
    return [item for item in items if isinstance(item, kind)]
