"""`beatstage library`: lists the motion libraries, and downloads them."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence

from viewer.app.fetching import fetch_library
from viewer.app.terminal import progress_bar
from viewer.errors import UserError, one_line, quote
from viewer.motion.catalogue import BUILT_IN, public_libraries
from viewer.motion.keyframes import built_in_moves
from viewer.scene.protocol import SceneType
from viewer.storage.download import MissingOnServerError
from viewer.storage.files import MEGABYTE

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("list", "get"))
    help = "the library to get; by default all of them, or all that a mirror has"
    parser.add_argument("name", nargs="?", choices=public_libraries(), help=help)
    parser.add_argument("--from", dest="mirror", metavar="URL", help="a mirror, with a folder for each library")


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    if arguments.action == "list":
        _print_libraries()
        return
    if (mirror := arguments.mirror) and not mirror.lower().startswith(("http://", "https://")):
        raise UserError(f"--from {quote(mirror)} is no web address. For a folder of your own, use --library.")
    _get_libraries([arguments.name] if arguments.name else list(public_libraries()), mirror)


def _get_libraries(names: Sequence[str], mirror: str | None) -> None:
    """Fetches each library and prints its credit. A mirror may lack some of them, but not all."""
    missing = {}
    for name in names:
        try:
            with progress_bar() as progress:
                folder = fetch_library(name, mirror, progress)
        except MissingOnServerError as error:
            if not mirror:
                raise
            missing[name] = error
        else:
            library = public_libraries()[name]
            print(f"{name}: {one_line(str(folder))}\n  {library.credit}\n  {library.terms}")
    if len(missing) == len(names):
        raise missing[names[0]]
    for name, problem in missing.items():
        log.warning(f"Skipped the {name} library. {problem}")


def _print_libraries() -> None:
    """Prints the fetched libraries, then the built-in one, then those not yet fetched."""
    styles = Counter(move.style for move in built_in_moves().values())
    rows = [(1, BUILT_IN, f"{styles.total()} keyframed moves: {', '.join(styles)}")]
    for offer in public_libraries().values():
        location = str(offer.folder) if offer.is_fetched else f"Not fetched: run `beatstage library get {offer.name}`"
        lines = (f"{offer.summary}, {offer.size / MEGABYTE:.0f} MB", one_line(location), offer.terms, offer.credit)
        rows.append((0 if offer.is_fetched else 2, offer.name, f"\n{'':12}".join(lines)))
    for _, name, description in sorted(rows):
        print(f"{name:12}{description}")
