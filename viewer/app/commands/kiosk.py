"""`beatstage kiosk`."""

import logging
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from viewer.app.checking import FileChecker, refuse_all
from viewer.app.flags import number, size
from viewer.app.kiosk.show import read_show, tour, unusable_files
from viewer.errors import about
from viewer.scene.protocol import SceneType

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("show", nargs="?", type=Path, metavar="SHOW.toml")
    parser.add_argument("--check", action="store_true", help="validate the show and the files it names, and stop")
    parser.add_argument("--monitor", type=number(1, 64, int), metavar="N", help="counting from 1")
    parser.add_argument("--muted", action="store_true", help="play no sound")
    parser.add_argument("--size", type=size, metavar="WxH", help="try it in a window")
    parser.epilog = "Ctrl+Shift+Q quits."


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    bill = read_show(arguments.show, scenes) if arguments.show else tour(scenes)
    if arguments.check:
        refuse_all(arguments.show, list(unusable_files(bill, FileChecker())))
        print(f"The show is in order. It has {len(bill.show.items)} item{'s' * (len(bill.show.items) > 1)}.")
        return
    for problem in unusable_files(bill, FileChecker(reads=False)):
        log.warning(about(arguments.show, problem))
    from viewer.app.kiosk.programme import Programme
    from viewer.app.kiosk.supervisor import Supervisor

    show = replace(bill.show, monitor=arguments.monitor or bill.show.monitor, muted=arguments.muted or bill.show.muted)
    Supervisor(Programme(replace(bill, show=show), random.randrange(10**6)), arguments.size).run()
