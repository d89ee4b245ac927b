"""`beatstage play`, and bare `beatstage [FILE...]`: opens the window."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewer.app.flags import number_type, parse_size
from viewer.app.opening import rank_scenes, setup_for_files
from viewer.app.setup import Setup
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.render.quality import QUALITIES
from viewer.scene.live import Stream, streams_of
from viewer.scene.protocol import SceneType
from viewer.storage.files import check_readable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--size", type=parse_size, metavar="WxH", help="of the window")
    parser.add_argument("--fullscreen", action="store_true", help="fill the screen")
    parser.add_argument("--no-ui", action="store_true", help="start with the panels hidden")
    song_time = number_type(0, MAX_SONG_SECONDS)
    parser.add_argument("--start", type=song_time, metavar="S", help="the song time to start from")
    parser.add_argument("--quality", choices=QUALITIES, help="by default, the best that holds the frame rate")


def run(setup: Setup, arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    _run_window(setup, [arguments.setup] if arguments.setup else setup.files(), arguments, scenes)


def run_on_files(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    """Opens the scene that suits the files, or the picker if there are none."""
    files = arguments.files
    candidates = [Setup.default(scene).with_default_library() for scene in rank_scenes(scenes, files)]
    _run_window(setup_for_files(files, candidates) if files else None, files, arguments, scenes)


def _run_window(setup: Setup | None, files: list[Path], arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    from viewer.app.session import Session

    for file in setup.files(folders=False) if setup else []:
        check_readable(file)
    if setup and arguments.start is not None:
        setup = replace(setup, playback=replace(setup.playback, start=arguments.start))
    session, is_clean_exit = Session(scenes), False
    try:
        session.start(setup, files, streams_from_flags(setup, vars(arguments)) if setup else frozenset())
        # These load while the audio and worker processes start.
        from viewer.app.ui.layout import ViewState
        from viewer.app.window import Window

        Window(session, arguments.size, ViewState(not arguments.no_ui, arguments.fullscreen, arguments.quality)).run()
        is_clean_exit = True
    except KeyboardInterrupt:
        is_clean_exit = True
        raise
    finally:
        session.close(is_clean_exit)


def streams_from_flags(setup: Setup, flags: Mapping[str, Any]) -> frozenset[Stream]:
    """The live streams that the flags alone would open, with no setup file. The window asks before opening others."""
    given = {name: flags[name] for name in ("live", "listen", "send") if name in flags}
    return streams_of(setup.scene.settings_type(**given))
