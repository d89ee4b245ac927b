"""`beatstage kiosk`: checks a show, or runs it under the supervisor."""

import logging
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from viewer.app.flags import number_type, parse_size
from viewer.app.kiosk.show import Playlist, find_file_problems, make_tour, read_show
from viewer.app.setup import FileChecker, report_problems
from viewer.errors import file_message
from viewer.scene.protocol import SceneType

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("show", nargs="?", type=Path, metavar="SHOW.toml")
    parser.add_argument("--check", action="store_true", help="validate the show and the files it names, and stop")
    parser.add_argument("--monitor", type=number_type(1, 64, int), metavar="N", help="counting from 1")
    parser.add_argument("--muted", action="store_true", help="play no sound")
    parser.add_argument("--size", type=parse_size, metavar="WxH", help="try it in a window")
    help = "a scene of your own that the show may play; give the flag once for each"
    parser.add_argument("--script", type=Path, action="append", default=[], metavar="FILE.py", help=help)
    parser.epilog = "Ctrl+Shift+Q quits."


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    if arguments.script:
        from viewer.app.scripting.hosting import load_scene

        scenes = [*map(load_scene, arguments.script), *scenes]
    loaded = read_show(arguments.show, scenes) if arguments.show else make_tour(scenes)
    show = loaded.show
    if arguments.check:
        report_problems(arguments.show, list(find_file_problems(loaded, FileChecker())))
        print(f"The show is in order. It has {len(show.items)} item{'s' * (len(show.items) > 1)}.")
        return
    for problem in find_file_problems(loaded, FileChecker(parse=False)):
        log.warning(file_message(arguments.show, problem))
    from viewer.app.kiosk.supervisor import Supervisor

    show = replace(show, monitor=arguments.monitor or show.monitor, muted=arguments.muted or show.muted)
    Supervisor(Playlist(replace(loaded, show=show), random.randrange(10**6)), arguments.size).run()
