"""`beatstage library`: lists the motion libraries, and downloads them. The window downloads with this code too."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib import parse

from viewer.app.terminal import progress_bar
from viewer.errors import UserError, file_error, one_line, quote
from viewer.motion.catalogue import public_libraries
from viewer.motion.keyframes import built_in_moves
from viewer.progress import Progress
from viewer.scene.protocol import SceneType
from viewer.storage.download import download_file
from viewer.storage.files import MEGABYTE

# What to tell the user after a failed connection, and after a wrong checksum.
_ADVICE = "Check the address and the connection; fetching again resumes.", "Try another source with --from."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("list", "get"))
    help = "the library to get; by default all of them"
    parser.add_argument("name", nargs="?", choices=public_libraries(), help=help)
    parser.add_argument("--from", dest="mirror", metavar="URL", help="a mirror, with dance/ and locomotion/ below it")


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    if arguments.action == "list":
        _print_libraries()
        return
    if (mirror := arguments.mirror) and not mirror.lower().startswith(("http://", "https://")):
        raise UserError(f"--from {quote(mirror)} is no web address. For a folder of your own, use --library.")
    for name in [arguments.name] if arguments.name else public_libraries():
        with progress_bar() as progress:
            folder = fetch_library(name, mirror, progress)
        print(f"{name}: {one_line(str(folder))}\n  {public_libraries()[name].credit}")


def fetch_library(name: str, mirror: str | None, progress: Progress) -> Path:
    """Downloads a library and returns its folder, which appears only once every file has passed its checksum.

    `mirror` is a URL that has the catalogue's files below it. Fetching again resumes a download, or repairs a library.
    """
    offer, bytes_done = public_libraries()[name], 0
    draft = offer.folder if offer.is_fetched else offer.folder.with_name(f".{name}-unfinished")
    try:
        for download in offer.downloads:
            progress(f"Fetching the {name} library, {offer.size / MEGABYTE:.0f} MB", bytes_done / offer.size)
            url = f"{mirror.rstrip('/')}/{parse.quote(download.file)}" if mirror else download.url
            download_file(url, download.sha256, download.size, draft / download.file.removeprefix(f"{name}/"), *_ADVICE)
            bytes_done += download.size
        (draft / "CREDITS.txt").write_text(offer.credit + "\n", encoding="utf-8")
        draft.rename(offer.folder)
    except OSError as error:
        raise file_error(draft, f"cannot be written ({error.strerror}). Make room, or set BEATSTAGE_HOME.") from None
    return offer.folder


def _print_libraries() -> None:
    """Prints the fetched libraries, then the built-in one, then those not yet fetched."""
    styles = Counter(move.style for move in built_in_moves().values())
    rows = [(1, "built-in", f"{styles.total()} keyframed moves: {', '.join(styles)}")]
    for offer in public_libraries().values():
        location = str(offer.folder) if offer.is_fetched else f"Not fetched: run `beatstage library get {offer.name}`"
        lines = (f"{offer.summary}, {offer.size / MEGABYTE:.0f} MB", one_line(location), offer.credit)
        rows.append((0 if offer.is_fetched else 2, offer.name, f"\n{'':12}".join(lines)))
    for _, name, description in sorted(rows):
        print(f"{name:12}{description}")
