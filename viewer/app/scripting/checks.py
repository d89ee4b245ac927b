"""Checks what a script hands over, and refuses it with a message if the panels or the renderer could not use it."""

import math
from collections.abc import Sequence
from dataclasses import MISSING, fields, replace
from inspect import get_annotations
from numbers import Real
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from viewer.errors import UserError
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.performance.scene import PerformanceScene
from viewer.performance.settings import PerformanceSettings
from viewer.scene.camera import Camera
from viewer.scene.frame import Box, Disc, Frame, Label, Light, Lighting, Model, ProceduralGrid, Ribbon
from viewer.scene.panel import ActionButton, Button, Choice, Control, Lane, Note, PictureOffset, Section
from viewer.scene.protocol import Scene
from viewer.scene.settings import Setting, Settings

_PANEL_ITEMS = (Control, Note, Button, PictureOffset, Choice, ActionButton)  # the last two are in the avatar's section
_DERIVED_HOOKS = {"frame": "props", "upright_frame": "props", "actors": "roles", "panel": "motion_sections"}
FONTS = ("regular", "bold", "mono")
_VALUE_TYPES: dict[type, Any] = {bool: bool, int: int, float: (int, float), str: str, Path: (Path, type(None))}


def is_valid_value(setting: Setting, value: Any) -> bool:
    """Whether the value is of the setting's type."""
    if setting.many:
        one = replace(setting, many=False)
        return isinstance(value, tuple) and all(item is not None and is_valid_value(one, item) for item in value)
    if isinstance(value, str) and setting.choices:
        return value in setting.choices
    return isinstance(value, _VALUE_TYPES.get(setting.kind, ()))


def check_settings(kind: Any, base: type[Settings]) -> None:
    """Checks a script's settings class, which must derive from `base`."""
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise UserError(f"settings_type must be a subclass of {base.__name__}.")
    if get_annotations(kind).keys() - {field.name for field in fields(kind)}:
        raise UserError(f"{kind.__name__} is no dataclass. Put @dataclass(frozen=True) above it.")
    for field in fields(kind):
        if field.default is MISSING or not getattr(field.metadata.get("option"), "help", ""):
            raise UserError(f'{field.name} lacks its help. Write = option(DEFAULT, "what it does").')
    if base is PerformanceSettings:
        _check_names_are_free(kind)
    defaults = kind()
    for name, setting in kind.describe().items():
        if not is_valid_value(setting, getattr(defaults, name)):
            types = "bool, int, float, str, Literal[...], Path | None or a tuple of one of these"
            raise UserError(f"{name} must be a {types}, with a default of that type.")


def _check_names_are_free(kind: type[Settings]) -> None:
    """Refuses a setting with the name of a performance's but other help, which the stage or cast would misread."""
    for name, setting in PerformanceSettings.describe().items():
        if kind.describe()[name].option.help != setting.option.help:
            raise UserError(f"every performance has a setting {name} already. Give yours another name.")


def check_hooks(kind: type[Scene]) -> None:
    """Refuses a performance that replaces a hook which is derived from others, since the window would pass it by."""
    for hook, instead in _DERIVED_HOOKS.items():
        if issubclass(kind, PerformanceScene) and getattr(kind, hook) is not getattr(PerformanceScene, hook):
            raise UserError(f"a PerformanceScene makes its own {hook}(). Give it {instead}() instead.")


def check_scene(scene: Scene) -> None:
    if not hasattr(scene, "duration"):
        raise UserError("__init__ must call super().__init__(settings, song, built).")
    if not (isinstance(scene.duration, Real) and 0 <= scene.duration <= MAX_SONG_SECONDS):
        raise UserError(f"duration cannot be {scene.duration!r}. Give seconds, up to {MAX_SONG_SECONDS}.")


def check_panel(sections: Any, settings: Settings) -> None:
    for section in check_list("what panel() returns", sections, Section):
        check_type("a section's title", section.title, str)
        for item in check_list("a section's items", section.items, *_PANEL_ITEMS):
            check_type("a note's text or a control's label", getattr(item, "text", getattr(item, "label", "")), str)
            if isinstance(item, Button):
                check_type("a button's result", item.result, type(settings))
            if isinstance(item, Control) and item.name not in settings.describe():
                raise UserError(f"there is no setting {item.name!r}. Use {', '.join(settings.describe())}.")
            if isinstance(item, Control) and not settings.describe()[item.name].has_control:
                raise UserError(f"{item.name} is a list, which has no control. Change it with events or a Button.")


def check_lanes(lanes: Any) -> list[Lane]:
    """Checks a script's rows of the timeline, and returns them with their spans as arrays."""
    checked = []
    for lane in check_list("what timeline_lanes() returns", lanes, Lane):
        check_type("a lane's label", lane.label, str)
        check_type("a lane's help", lane.help, str)
        layers = [(np.asarray(spans, float) if len(spans) else np.zeros((0, 2)), ink) for spans, ink in lane.layers]
        for spans, ink in layers:
            _check_numbers("a lane's", SimpleNamespace(spans=spans, ink=ink), spans=(None, 2), ink=(4,))
        checked.append(replace(lane, layers=layers))
    return checked


def check_frame(frame: Any) -> None:
    check_type("what frame() returns", frame, Frame)
    _check_camera(frame.camera)
    _check_numbers("the frame's", frame, backdrop=(4,), bloom=())
    for model in check_list("models", frame.models, Model):
        _check_numbers("a model's", model, transforms=(None, None, 3, 4), tints=(len(model.transforms), 4))
    for ribbon in check_list("ribbons", frame.ribbons, Ribbon):
        count = max(len(ribbon.points), 2)
        _check_numbers("a ribbon's", ribbon, points=(count, 3), colours=(count, 4), widths=(count,))
    check_list("grids", frame.grids, ProceduralGrid)
    for shape in check_list("overlay", frame.overlay, Label, Disc, Box):
        _check_numbers("an overlay's", shape, ink=(4,))
        if isinstance(shape, Label):
            _check_label(shape)
    if frame.lighting is not None:
        _check_lighting(frame.lighting)
    elif frame.models or frame.ribbons:
        raise UserError("a frame with models or ribbons needs lighting. Give it some, or make it with studio().")


def _check_camera(camera: Camera) -> None:
    check_type("camera", camera, Camera)
    _check_numbers("the camera's", camera, target=(3,), half_size=(2,), yaw=(), pitch=(), field_of_view=())
    _check_numbers("the camera's", camera, shift=(2,))
    if min(camera.half_size) <= 0 or not 0 < camera.field_of_view < math.pi:
        raise UserError("the camera's half_size must be above 0, and its field_of_view between 0 and pi radians.")


def _check_lighting(lighting: Lighting) -> None:
    check_type("lighting", lighting, Lighting)
    _check_numbers("the lighting's", lighting, sky=(3,), ground=(3,), shadow_centre=(3,), shadow_radius=())
    for light in check_list("key, fill and rim", (lighting.key, lighting.fill, lighting.rim), Light):
        _check_numbers("a light's", light, direction=(3,), colour=(3,))
    if lighting.shadow_radius <= 0:
        raise UserError("the lighting's shadow_radius must be above 0.")


def _check_label(label: Label) -> None:
    check_type("a label's text", label.text, str)
    _check_numbers("a label's", label, place=(3 if np.size(label.place) == 3 else 2,), size=(), align=(2,))
    if label.font not in FONTS:
        raise UserError(f"there is no font {label.font!r}. Use {', '.join(FONTS)}.")


def check_type(name: str, value: Any, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise UserError(f"{name} must be of type {wanted}, not {type(value).__name__}.")


def check_list(name: str, values: Any, *kinds: type) -> Sequence[Any]:
    check_type(name, values, list, tuple)
    for value in values:
        check_type(f"each of {name}", value, *kinds)
    return values


def _check_numbers(owner: str, record: object, **shapes: tuple[int | None, ...]) -> None:
    """Checks that fields of `record` are finite numbers of these shapes, in which None stands for any length."""
    for name, shape in shapes.items():
        values = np.asarray(getattr(record, name))
        fits = values.ndim == len(shape) and all(it in (None, got) for it, got in zip(shape, values.shape, strict=True))
        if not fits or values.dtype.kind not in "iuf":
            wanted = f"numbers of shape {shape}".replace("None", "n") if shape else "a number"
            raise UserError(f"{owner} {name} must be {wanted}, not {values.dtype.name} of shape {values.shape}.")
        if not np.isfinite(values).all():
            raise UserError(f"there is a NaN or an infinity in {owner} {name}.")
