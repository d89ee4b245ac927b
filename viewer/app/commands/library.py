"""`beatstage library`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence

from viewer.app.download import fetch_library
from viewer.app.terminal import progress_bar
from viewer.errors import UserError, one_line, quoted
from viewer.motion.catalogue import offers
from viewer.motion.keyframes import built_in_moves
from viewer.scene.protocol import SceneType
from viewer.storage.files import MEGABYTE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("list", "get"))
    parser.add_argument("name", nargs="?", choices=offers(), help="the library to get; by default all of them")
    parser.add_argument("--from", dest="mirror", metavar="URL", help="a mirror, with dance/ and locomotion/ below it")


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    if arguments.action == "list":
        _list()
        return
    if arguments.mirror and not arguments.mirror.lower().startswith(("http://", "https://")):
        raise UserError(
            f"--from {quoted(arguments.mirror)} is no web address. For a folder of your own, use --library."
        )
    for name in [arguments.name] if arguments.name else offers():
        with progress_bar() as progress:
            folder = fetch_library(name, arguments.mirror, progress)
        print(f"{name}: {one_line(str(folder))}\n  {offers()[name].credit}")


def _list() -> None:
    """Fetched libraries come first."""
    styles = Counter(move.style for move in built_in_moves().values())
    rows = [(1, "built-in", f"{styles.total()} keyframed moves: {', '.join(styles)}")]
    for offer in offers().values():
        place = (
            one_line(str(offer.folder))
            if offer.is_fetched
            else f"Not fetched: run `beatstage library get {offer.name}`"
        )
        lines = (f"{offer.summary}, {offer.size / MEGABYTE:.0f} MB", place, offer.credit)
        rows.append((0 if offer.is_fetched else 2, offer.name, f"\n{'':12}".join(lines)))
    for _, name, about in sorted(rows):
        print(f"{name:12}{about}")
