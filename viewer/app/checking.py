"""Reads every file that a setup names, without the slow work of building its scene."""

import logging
import os
import pkgutil
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from viewer.app.setup import Setup
from viewer.errors import UserError, about, file_error
from viewer.motion.catalogue import offers
from viewer.storage.files import check_readable

log = logging.getLogger(__name__)


class FileChecker:
    """It reads a file once, however many setups name it."""

    def __init__(self, reads: bool = True) -> None:
        """Unless it `reads`, it only looks that each is there, which keeps nobody waiting."""
        self.problem_with = cache(_problem_with if reads else lambda file, _: _problem_with(file, ""))

    def problems(self, setup: Setup, sparing: Collection[str] = ()) -> Iterator[tuple[str, str]]:
        """For each file that is missing or cannot be used, its setting's name and a message."""
        for name, setting in setup.settings.describe().items():
            for file in setup.files_in(setting) if name not in sparing else ():
                if problem := self.problem_with(file, setting.option.reader):
                    yield name, problem


def _problem_with(file: Path, reader: str) -> str:
    """Empty if the function that `reader` names takes it or, with none, if it is a readable file or a library."""
    try:
        if reader:
            pkgutil.resolve_name(reader)(file)
        elif not (os.path.isdir(file) or file.name in offers()):  # noqa: PTH112, since Path's may raise
            check_readable(file)
    except UserError as error:
        return str(error)
    return ""


def refuse_all(path: Path, problems: Sequence[str]) -> None:
    """Tells of each problem with the file at `path`: the last as an error, and the others as warnings before it."""
    for problem in problems[:-1]:
        log.warning(about(path, problem))
    if problems:
        raise file_error(path, problems[-1])
