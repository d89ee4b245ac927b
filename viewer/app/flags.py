"""Turns a scene's settings into command-line flags, and applies the parsed flags to a setup."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewer.app.opening import with_files
from viewer.app.setup import Setup, owners_first
from viewer.errors import quote
from viewer.file_kinds import FOLDER
from viewer.motion.catalogue import parse_library
from viewer.scene.settings import Setting

MIN_SIDE, MAX_SIDE = 16, 8192  # of a window or a picture, in pixels


def add_setting_flags(parser: argparse.ArgumentParser, title: str, settings: Iterable[Setting]) -> None:
    """Adds a flag for each setting. One that is not given stays out of the result, and so cannot override a setup."""
    group = parser.add_argument_group(title)
    for setting in settings:
        keywords: dict[str, Any] = {"default": argparse.SUPPRESS, "help": setting.option.help.replace("%", "%%")}
        if setting.kind is bool:
            keywords["action"] = argparse.BooleanOptionalAction
        else:
            keywords |= _value_keywords(setting) | ({"action": "extend", "nargs": "+"} if setting.many else {})
        group.add_argument("--" + setting.name.replace("_", "-"), **keywords)


def apply_flags(setup: Setup, arguments: argparse.Namespace) -> Setup:
    """The setup with the value of each setting whose flag was given.

    With neither a setup file nor `--library`, it draws on the libraries that have been fetched.
    """
    changes: dict[str, Any] = {}
    for setting in owners_first(setup.settings.describe().values(), setup.settings):
        if setting.name in arguments:
            value = getattr(arguments, setting.name)
            values = tuple(value) if isinstance(value, list) else (value,)
            if (name := setup.settings.built_in_name(setting.name, value)) is not None:
                setup, changes[setting.option.or_name_in] = with_files(setup, setting, ()), name
            elif setting.option.libraries:
                setup = with_files(setup, setting, [Path(path)] if (path := parse_library(value)) else [])
            elif setting.kind is Path:
                setup = with_files(setup, setting, values)
            else:
                changes[setting.name] = values if setting.many else value
    setup = replace(setup, settings=replace(setup.settings, **changes))
    return setup if getattr(arguments, "setup", None) or "library" in arguments else setup.with_default_library()


def number_type(low: float, high: float, kind: type = float, choices: Sequence[str] = ()) -> Callable[[str], Any]:
    """An argparse type that takes a number from `low` to `high`, or a word among `choices`."""

    def parse(text: str) -> Any:
        if text in choices:
            return text
        with suppress(ValueError):
            if low <= kind(text) <= high:
                return kind(text)
        noun = "whole number" if kind is int else "number"
        raise argparse.ArgumentTypeError(f"{quote(text)} will not do. Give a {noun} from {low:.10g} to {high:.10g}")

    return parse


def parse_size(text: str) -> tuple[int, int]:
    """An argparse type for WIDTHxHEIGHT."""
    width, _, height = text.lower().partition("x")
    if not all(side.isdecimal() and MIN_SIDE <= int(side) <= MAX_SIDE for side in (width, height)):
        raise argparse.ArgumentTypeError(f"give WIDTHxHEIGHT, such as 1280x720, each from {MIN_SIDE} to {MAX_SIDE}")
    return int(width), int(height)


def _value_keywords(setting: Setting) -> dict[str, Any]:
    """The keywords of `add_argument` for a setting that takes a value."""
    if setting.option.libraries:
        return {"metavar": "NAME|FOLDER"}
    if setting.kind is Path:
        metavar = "FOLDER" if FOLDER in setting.option.suffixes else "FILE"
        return {
            "type": Path,
            "metavar": f"{setting.option.metavar}|{metavar}" if setting.option.or_name_in else metavar,
        }
    if setting.kind is str and setting.choices:
        return {"choices": setting.choices, "type": str.lower}
    if setting.kind is str:
        return {"metavar": setting.option.metavar}
    low, high = setting.option.limits or (-1e9, 1e9)
    metavar = "S" if setting.option.unit == "s" else "N"
    return {"type": number_type(low, high, setting.kind, setting.choices), "metavar": metavar}
