"""The command line."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from viewer.app.commands import beats, doctor, export, info, kiosk, library, play, render, stream
from viewer.app.faults import report_fault
from viewer.app.flags import add_settings, with_flags
from viewer.app.opening import with_files
from viewer.app.overview import COMMANDS, DESCRIPTION, listing
from viewer.app.scripting import SCRIPT_SUFFIX
from viewer.app.setup import Setup, read_setup
from viewer.app.terminal import Warnings, complain, progress_bar
from viewer.errors import DownloadNeeded, UserError, one_line
from viewer.scene.protocol import Command, Job, SceneType
from viewer.scene.settings import Setting, describe
from viewer.storage.files import protecting_inputs

SCENE_COMMANDS = {"play": play, "render": render, "export": export}
OTHER_COMMANDS = {"kiosk": kiosk, "stream": stream, "info": info, "beats": beats, "library": library, "doctor": doctor}
FAULT_STATUS = 70  # sysexits.h's for an internal error


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None, epilog: str = "") -> None:
        name, layout = f"beatstage {command}".strip(), argparse.RawDescriptionHelpFormatter
        super().__init__(name, None, description, epilog, formatter_class=layout, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See `{self.prog} --help`.")


def run(scenes: Sequence[SceneType], words: Sequence[str]) -> int:
    """Returns the exit status."""
    warnings = Warnings(logging.WARNING)
    logging.getLogger().addHandler(warnings)
    try:
        _dispatch(scenes, words)
        sys.stdout.flush()
    except UserError as error:
        complain(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        complain(report_fault(error))
        return FAULT_STATUS
    finally:
        logging.getLogger().removeHandler(warnings)
    return 0


def _dispatch(scenes: Sequence[SceneType], words: Sequence[str]) -> None:
    command, *rest = words or [""]
    own = {name: (scene, it) for scene in scenes for name, it in scene.commands.items()}
    if command in SCENE_COMMANDS:
        _run_on_scene(command, scenes, rest)
    elif command in OTHER_COMMANDS:
        parser = _Parser(command, COMMANDS[command])
        OTHER_COMMANDS[command].add_arguments(parser)
        OTHER_COMMANDS[command].run(parser.parse_args(rest), scenes)
    elif command in own:
        scene, it = own[command]
        for line in (
            _job_lines(command, it, rest) if isinstance(it, Job) else _own_lines(command, scene, it, scenes, rest)
        ):
            print(line, flush=isinstance(it, Job))
    else:
        parser = _Parser("", DESCRIPTION)
        parser.add_argument(
            "files",
            nargs="*",
            type=Path,
            metavar="FILE",
            help="takes, a tab, a scenario, a song, its beats, or a setup",
        )
        play.add_arguments(parser)
        if command.isalpha() and not Path(command).exists():
            parser.error(f"{command!r} is neither a command nor a file")
        play.run_on_files(parser.parse_intermixed_args(words), scenes)


def _run_on_scene(command: str, scenes: Sequence[SceneType], words: Sequence[str]) -> None:
    """Which flags there are depends on the scene, which is named outright or by a setup."""
    if words and _is_script(words[0]):  # anywhere else it might be a flag's value, which must never be run
        _run_on_script(command, Path(words[0]), scenes, words[1:])
        return
    by_name = {scene.name: scene for scene in scenes}
    parser = _scene_parser(command, _scene_listing(scenes))
    help = "one of those below, or a .py file of your own; add --help for its options"
    parser.add_argument("scene", nargs="?", choices=by_name, metavar="SCENE", help=help)

    scene, file = next((by_name[word] for word in words if word in by_name), None), _setup_file(command, words)
    if scene is None and any(map(_is_script, words)):
        parser.error(f"a script's name must come straight after `{command}`")
    setup = _setup_of(scene, file, scenes) if file else Setup.default(scene) if scene else None
    if setup is not None:
        _add_options(parser, setup.scene, setup.settings.describe().values())
    arguments = parser.parse_args(words)
    if setup is None:
        parser.error(f"name a scene ({', '.join(by_name)}) or a script, or give --setup")
    run_command = partial(SCENE_COMMANDS[command].run, with_flags(setup, arguments), arguments, scenes)
    try:
        run_command()
    except DownloadNeeded as needed:
        if file:  # then it may be the setup's author who asks for it, and not the user
            raise
        with progress_bar() as progress:
            needed.download(progress)
        run_command()


def _run_on_script(command: str, script: Path, scenes: Sequence[SceneType], words: Sequence[str]) -> None:
    """Its author cannot know every flag of ours, so a setting with such a name as size has the flag --scene-size."""
    from viewer.app.scripting.hosting import load_scene

    scene, file, parser = load_scene(script), _setup_file(command, words), _scene_parser(command)
    setup = _setup_of(scene, file, [scene, *scenes]) if file else Setup.default(scene)
    ours = "".join(_scene_parser(each).format_help() for each in SCENE_COMMANDS)
    taken = [flag.replace("-", "_") for flag in re.findall(r"(?:\n  |, )--(?:no-)?([\w-]+)", ours)]
    settings = setup.settings.describe()
    flags = {name: "scene_" * (name.removeprefix("no_") in taken) + name for name in settings}
    _add_options(parser, scene, (replace(settings[name], name=flag) for name, flag in flags.items()))
    arguments = parser.parse_args(words)
    given = argparse.Namespace(**{name: getattr(arguments, flag) for name, flag in flags.items() if flag in arguments})
    with scene.script.blamed("frame" if command == "render" else "", sparing=UserError):  # such as a wrong uniform
        SCENE_COMMANDS[command].run(with_flags(setup, given), arguments, scenes)


def _is_script(word: str) -> bool:
    return word.lower().endswith(SCRIPT_SUFFIX) and not word.startswith("-")


def _scene_parser(command: str, epilog: str = "") -> _Parser:
    parser = _Parser(command, COMMANDS[command], epilog)
    parser.add_argument("--setup", type=Path, metavar="FILE", help="a saved setup; other flags override it")
    SCENE_COMMANDS[command].add_arguments(parser)
    return parser


def _setup_file(command: str, words: Sequence[str]) -> Path | None:
    early = _Parser(command, None)
    early.add_argument("--setup", type=Path)
    return early.parse_known_args([word for word in words if word not in ("-h", "--help")])[0].setup


def _add_options(parser: _Parser, scene: SceneType, settings: Iterable[Setting]) -> None:
    add_settings(parser, f"{scene.name} options", settings)
    parser.prog += f" {scene.name}"
    parser.usage = f"{parser.prog} [options]".replace("%", "%%")


def _own_lines(
    name: str, scene: SceneType, command: Command, scenes: Sequence[SceneType], words: Sequence[str]
) -> Iterable[str]:
    """A command that a scene brings."""
    settings, parser = scene.settings_type.describe(), _Parser(name, command.summary)
    file = settings[command.file]
    parser.add_argument("file", nargs="?", type=Path, metavar=file.name.upper(), help=file.option.help)
    parser.add_argument("--setup", type=Path, metavar="FILE", help="a saved setup; other flags override it")
    add_settings(parser, f"{scene.name} options", (settings[flag] for flag in command.flags))
    arguments = parser.parse_args(words)
    setup = _setup_of(scene, arguments.setup, scenes) if arguments.setup else Setup.default(scene)
    setup = with_files(setup, file, [arguments.file]) if arguments.file else setup
    return command.run(with_flags(setup, arguments).settings)


def _job_lines(name: str, job: Job, words: Sequence[str]) -> Iterable[str]:
    (files, *flags), parser = describe(job.options).values(), _Parser(name, job.summary)
    parser.add_argument(files.name, nargs="+", type=Path, metavar=files.option.metavar, help=files.option.help)
    add_settings(parser, f"{name} options", flags)
    given = vars(parser.parse_intermixed_args(words))
    options = job.options(**{key: tuple(value) if isinstance(value, list) else value for key, value in given.items()})
    with progress_bar() as progress, protecting_inputs():
        yield from map(one_line, job.run(options, progress))


def _setup_of(scene: SceneType | None, file: Path, scenes: Sequence[SceneType]) -> Setup:
    setup = read_setup(file, scenes)
    if scene not in (None, setup.scene):
        raise UserError(f"{file}: this is a setup of the {setup.scene.name} scene. Name that scene, or none.")
    return setup


def _scene_listing(scenes: Sequence[SceneType]) -> str:
    return listing("scenes", {scene.name: scene.summary for scene in scenes})
