"""Refuses what a script hands over if the panels or the renderer could not use it."""

import math
from collections.abc import Sequence
from dataclasses import MISSING, fields
from inspect import get_annotations
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from viewer.errors import UserError
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.scene.camera import Camera
from viewer.scene.frame import Box, Disc, Frame, Label, Light, Lighting, Model, ProceduralGrid, Ribbon
from viewer.scene.panel import Control, Note, Section
from viewer.scene.protocol import Scene
from viewer.scene.settings import Setting, Settings

FONTS = ("regular", "bold", "mono")
_VALUES: dict[type, tuple[type, ...]] = {
    bool: (bool,),
    int: (int,),
    float: (int, float),
    str: (str,),
    Path: (Path, type(None)),
}


def holds(setting: Setting, value: Any) -> bool:
    """Whether the value is of the setting's type."""
    if setting.many:
        return setting.kind is Path and isinstance(value, tuple) and all(isinstance(item, Path) for item in value)
    if isinstance(value, str) and setting.choices:
        return value in setting.choices
    return isinstance(value, _VALUES.get(setting.kind, ()))


def check_settings(kind: Any) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Settings)):
        raise UserError("settings_type must be a subclass of Settings.")
    if get_annotations(kind).keys() - {field.name for field in fields(kind)}:
        raise UserError(f"{kind.__name__} is no dataclass. Put @dataclass(frozen=True) above it.")
    for field in fields(kind):
        if field.default is MISSING or not getattr(field.metadata.get("option"), "help", ""):
            raise UserError(f'{field.name} lacks its help. Write = option(DEFAULT, "what it does").')
    defaults = kind()
    for name, setting in kind.describe().items():
        if not holds(setting, getattr(defaults, name)):
            types = "bool, int, float, str, Literal[...], Path | None or tuple[Path, ...]"
            raise UserError(f"{name} must be a {types}, with a default of that type.")


def check_scene(scene: Scene) -> None:
    if not hasattr(scene, "duration"):
        raise UserError("__init__ must call super().__init__(settings, song, built).")
    if not (isinstance(scene.duration, Real) and 0 <= scene.duration <= MAX_SONG_SECONDS):
        raise UserError(f"duration cannot be {scene.duration!r}. Give seconds, up to {MAX_SONG_SECONDS}.")


def check_panel(sections: Any, settings: Settings) -> None:
    for section in _each("what panel() returns", sections, Section):
        _one("a section's title", section.title, str)
        for item in _each("a section's items", section.items, Control, Note):
            _one("a note's text or a control's label", item.text if isinstance(item, Note) else item.label, str)
            if isinstance(item, Control) and item.name not in settings.describe():
                raise UserError(f"there is no setting {item.name!r}. Use {', '.join(settings.describe())}.")


def check_frame(frame: Any) -> None:
    _one("what frame() returns", frame, Frame)
    _check_camera(frame.camera)
    _check_numbers("the frame's", frame, backdrop=(4,), bloom=())
    for model in _each("models", frame.models, Model):
        _check_numbers("a model's", model, transforms=(None, None, 3, 4), tints=(len(model.transforms), 4))
    for ribbon in _each("ribbons", frame.ribbons, Ribbon):
        count = max(len(ribbon.points), 2)
        _check_numbers("a ribbon's", ribbon, points=(count, 3), colours=(count, 4), widths=(count,))
    _each("grids", frame.grids, ProceduralGrid)
    for shape in _each("overlay", frame.overlay, Label, Disc, Box):
        _check_numbers("an overlay's", shape, ink=(4,))
        if isinstance(shape, Label):
            _check_label(shape)
    if frame.lighting is not None:
        _check_lighting(frame.lighting)
    elif frame.models or frame.ribbons:
        raise UserError("a frame with models or ribbons needs lighting. Give it some, or make it with studio().")


def _check_camera(camera: Camera) -> None:
    _one("camera", camera, Camera)
    _check_numbers("the camera's", camera, target=(3,), half_size=(2,), yaw=(), pitch=(), field_of_view=())
    _check_numbers("the camera's", camera, shift=(2,))
    if min(camera.half_size) <= 0 or not 0 < camera.field_of_view < math.pi:
        raise UserError("the camera's half_size must be above 0, and its field_of_view between 0 and pi radians.")


def _check_lighting(lighting: Lighting) -> None:
    _one("lighting", lighting, Lighting)
    _check_numbers("the lighting's", lighting, sky=(3,), ground=(3,), shadow_centre=(3,), shadow_radius=())
    for light in _each("key, fill and rim", (lighting.key, lighting.fill, lighting.rim), Light):
        _check_numbers("a light's", light, direction=(3,), colour=(3,))
    if lighting.shadow_radius <= 0:
        raise UserError("the lighting's shadow_radius must be above 0.")


def _check_label(label: Label) -> None:
    _one("a label's text", label.text, str)
    _check_numbers("a label's", label, place=(3 if np.size(label.place) == 3 else 2,), size=(), align=(2,))
    if label.font not in FONTS:
        raise UserError(f"there is no font {label.font!r}. Use {', '.join(FONTS)}.")


def _one(name: str, value: Any, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise UserError(f"{name} must be of type {wanted}, not {type(value).__name__}.")


def _each(name: str, values: Any, *kinds: type) -> Sequence[Any]:
    _one(name, values, list, tuple)
    for value in values:
        _one(f"each of {name}", value, *kinds)
    return values


def _check_numbers(owner: str, record: object, **shapes: tuple[int | None, ...]) -> None:
    """None in a shape stands for any length."""
    for name, shape in shapes.items():
        values = np.asarray(getattr(record, name))
        fits = values.ndim == len(shape) and all(it in (None, got) for it, got in zip(shape, values.shape, strict=True))
        if not fits or values.dtype.kind not in "iuf":
            wanted = f"numbers of shape {shape}".replace("None", "n") if shape else "a number"
            raise UserError(f"{owner} {name} must be {wanted}, not {values.dtype.name} of shape {values.shape}.")
        if not np.isfinite(values).all():
            raise UserError(f"there is a NaN or an infinity in {owner} {name}.")
