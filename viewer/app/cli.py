"""Parses the command line and runs the command that it names.

Four kinds of command exist: those that act on a scene and take its settings as flags, those that need no scene, those
that a scene adds, and bare `beatstage [FILE...]`.
"""

import argparse
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from viewer.app import terminal
from viewer.app.commands import beats, doctor, export, info, kiosk, library, play, render, stream
from viewer.app.flags import add_setting_flags, apply_flags
from viewer.app.notices import report_fault
from viewer.app.opening import with_files
from viewer.app.setup import Setup, read_setup
from viewer.errors import DownloadNeeded, UserError, one_line
from viewer.file_kinds import SCRIPT_SUFFIX
from viewer.scene.protocol import BatchCommand, SceneCommand, SceneType
from viewer.scene.settings import Setting, describe
from viewer.storage.files import protect_inputs

SCENE_COMMANDS = {"play": play, "render": render, "export": export}
OTHER_COMMANDS = {"kiosk": kiosk, "stream": stream, "info": info, "beats": beats, "library": library, "doctor": doctor}
FAULT_STATUS = 70  # the exit status for an internal error, from sysexits.h


class _Parser(argparse.ArgumentParser):
    """An argument parser that raises `UserError` for a mistake, and lists its own `flags`."""

    def __init__(self, command: str, description: str | None, epilog: str = "") -> None:
        self.flags: list[str] = []
        program, formatter = f"beatstage {command}".strip(), argparse.RawDescriptionHelpFormatter
        super().__init__(program, None, description, epilog, formatter_class=formatter, allow_abbrev=False)

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        self.flags += [name for name in names if name.startswith("--")]
        return super().add_argument(*names, **options)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See `{self.prog} --help`.")


def run(scenes: Sequence[SceneType], argv: Sequence[str]) -> int:
    """Runs the command that the arguments name, and returns the exit status. Any error is printed as one line."""
    printer = terminal.WarningPrinter(logging.WARNING)
    logging.getLogger().addHandler(printer)
    try:
        _dispatch(scenes, argv)
        sys.stdout.flush()
    except UserError as error:
        terminal.print_message(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        terminal.print_message(report_fault(error))
        return FAULT_STATUS
    finally:
        logging.getLogger().removeHandler(printer)
    return 0


def _dispatch(scenes: Sequence[SceneType], argv: Sequence[str]) -> None:
    name, *rest = argv or [""]
    added_by = {name: scene for scene in scenes for name in scene.commands}
    if name in SCENE_COMMANDS and rest and _is_script(rest[0]):  # later it might be a flag's value, and must not run
        _run_on_script(name, Path(rest[0]), scenes, rest[1:])
    elif name in SCENE_COMMANDS:
        _run_on_scene(name, scenes, rest)
    elif name in OTHER_COMMANDS:
        parser = _Parser(name, terminal.COMMAND_SUMMARIES[name])
        OTHER_COMMANDS[name].add_arguments(parser)
        OTHER_COMMANDS[name].run(parser.parse_args(rest), scenes)
    elif name not in added_by:
        _run_on_files(scenes, argv)
    elif isinstance(command := added_by[name].commands[name], BatchCommand):
        _run_batch_command(name, command, rest)
    else:
        _run_added_command(name, command, added_by[name], scenes, rest)


def _run_on_files(scenes: Sequence[SceneType], argv: Sequence[str]) -> None:
    """Runs bare `beatstage [FILE...]`."""
    parser, help = _Parser("", terminal.DESCRIPTION), "takes, a tab, a scenario, a song, its beats, or a setup"
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help=help)
    play.add_arguments(parser)
    if argv and argv[0].isalpha() and not Path(argv[0]).exists():
        parser.error(f"{argv[0]!r} is neither a command nor a file")
    play.run_on_files(parser.parse_intermixed_args(argv), scenes)


def _run_on_scene(command: str, scenes: Sequence[SceneType], argv: Sequence[str]) -> None:
    """Runs `play`, `render` or `export` on the scene that an argument or the `--setup` file names."""
    by_name = {scene.name: scene for scene in scenes}
    parser = _scene_parser(command, terminal.format_listing("scenes", {scene.name: scene.summary for scene in scenes}))
    help = "one of those below, or a .py file of your own; add --help for its options"
    parser.add_argument("scene", nargs="?", choices=by_name, metavar="SCENE", help=help)
    scene, setup_file = next((by_name[word] for word in argv if word in by_name), None), _find_setup_file(command, argv)
    if scene is None and any(map(_is_script, argv)):
        parser.error(f"a script's name must come straight after `{command}`")
    setup = _read_setup_of(scene, setup_file, scenes) if setup_file else Setup.default(scene) if scene else None
    if setup is not None:
        _add_scene_flags(parser, setup.scene, setup.settings.describe().values())
    arguments = parser.parse_args(argv)
    if setup is None:
        parser.error(f"name a scene ({', '.join(by_name)}) or a script, or give --setup")
    run_command = partial(SCENE_COMMANDS[command].run, apply_flags(setup, arguments), arguments, scenes)
    try:
        run_command()
    except DownloadNeeded as needed:
        if setup_file:  # then it may be the setup's author who asks for the download, and not the user
            raise
        with terminal.progress_bar() as progress:
            needed.download(progress)
        run_command()


def _run_on_script(command: str, script: Path, scenes: Sequence[SceneType], argv: Sequence[str]) -> None:
    """Runs `play`, `render` or `export` on a user's script.

    A setting that shares its name with a flag of any of the three, such as `size`, gets the flag `--scene-size`.
    """
    from viewer.app.scripting.hosting import load_scene

    scene, setup_file, parser = load_scene(script), _find_setup_file(command, argv), _scene_parser(command)
    setup = _read_setup_of(scene, setup_file, [scene, *scenes]) if setup_file else Setup.default(scene)
    command_flags = (flag for name in SCENE_COMMANDS for flag in _scene_parser(name).flags)
    reserved = {flag.removeprefix("--").removeprefix("no-").replace("-", "_") for flag in command_flags}
    settings = setup.settings.describe()
    flags = {name: f"scene_{name}" if name.removeprefix("no_") in reserved else name for name in settings}
    _add_scene_flags(parser, scene, (replace(settings[name], name=flag) for name, flag in flags.items()))
    arguments = parser.parse_args(argv)
    given = argparse.Namespace(**{name: getattr(arguments, flag) for name, flag in flags.items() if flag in arguments})
    hook = "frame" if command == "render" else ""  # to blame for an error that comes later, such as a wrong uniform
    with scene.script.locate_errors(hook, except_for=UserError):
        SCENE_COMMANDS[command].run(apply_flags(setup, given), arguments, scenes)


def _run_added_command(
    name: str, command: SceneCommand, scene: SceneType, scenes: Sequence[SceneType], argv: Sequence[str]
) -> None:
    """Runs a command that a scene adds and whose arguments are settings of that scene, such as `fingering`."""
    settings, parser = scene.settings_type.describe(), _Parser(name, command.summary)
    file_setting = settings[command.file]
    parser.add_argument("file", nargs="?", type=Path, metavar=file_setting.name.upper(), help=file_setting.option.help)
    _add_setup_flag(parser)
    add_setting_flags(parser, f"{scene.name} options", (settings[flag] for flag in command.flags))
    arguments = parser.parse_args(argv)
    setup = _read_setup_of(scene, arguments.setup, scenes) if arguments.setup else Setup.default(scene)
    setup = with_files(setup, file_setting, [arguments.file]) if arguments.file else setup
    for line in command.run(apply_flags(setup, arguments).settings):
        print(line)


def _run_batch_command(name: str, command: BatchCommand, argv: Sequence[str]) -> None:
    """Runs a slow command that a scene adds and that has options of its own, such as `learn`."""
    (files, *flags), parser = describe(command.options).values(), _Parser(name, command.summary)
    parser.add_argument(files.name, nargs="+", type=Path, metavar=files.option.metavar, help=files.option.help)
    add_setting_flags(parser, f"{name} options", flags)
    given = vars(parser.parse_intermixed_args(argv))
    values = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    options = command.options(**values)
    with terminal.progress_bar() as progress, protect_inputs():
        for line in command.run(options, progress):
            print(one_line(line), flush=True)


def _is_script(word: str) -> bool:
    return word.lower().endswith(SCRIPT_SUFFIX) and not word.startswith("-")


def _scene_parser(command: str, epilog: str = "") -> _Parser:
    """The parser of `play`, `render` or `export`, before any scene's flags are added."""
    parser = _Parser(command, terminal.COMMAND_SUMMARIES[command], epilog)
    _add_setup_flag(parser)
    SCENE_COMMANDS[command].add_arguments(parser)
    return parser


def _add_setup_flag(parser: _Parser) -> None:
    parser.add_argument("--setup", type=Path, metavar="FILE", help="a saved setup; other flags override it")


def _add_scene_flags(parser: _Parser, scene: SceneType, settings: Iterable[Setting]) -> None:
    add_setting_flags(parser, f"{scene.name} options", settings)
    parser.prog += f" {scene.name}"
    parser.usage = f"{parser.prog} [options]".replace("%", "%%")


def _find_setup_file(command: str, argv: Sequence[str]) -> Path | None:
    """The value of `--setup`, read ahead of the full parse, since the setup's scene decides which other flags exist."""
    parser = _Parser(command, None)
    _add_setup_flag(parser)
    return parser.parse_known_args([word for word in argv if word not in ("-h", "--help")])[0].setup


def _read_setup_of(scene: SceneType | None, file: Path, scenes: Sequence[SceneType]) -> Setup:
    """Reads a setup, which must be one of `scene` if the command line names a scene too."""
    setup = read_setup(file, scenes)
    if scene not in (None, setup.scene):
        raise UserError(f"{file}: this is a setup of the {setup.scene.name} scene. Name that scene, or none.")
    return setup
