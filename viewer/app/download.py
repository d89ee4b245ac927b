"""Fetches a motion library. Its folder appears only when every file has passed its checksum."""

import logging
from pathlib import Path
from urllib.parse import quote

from viewer.errors import UserError, file_error
from viewer.motion.catalogue import Download, offers
from viewer.progress import Progress
from viewer.storage.files import MEGABYTE

TIMEOUT = 20  # seconds of silence from the server


def fetch_library(name: str, mirror: str | None, progress: Progress) -> Path:
    """`mirror` is an address that has the listed files below it. Fetching again resumes, or repairs."""
    offer, done = offers()[name], 0
    draft = offer.folder if offer.is_fetched else offer.folder.with_name(f".{name}-unfinished")
    try:
        for download in offer.downloads:
            progress(f"Fetching the {name} library, {offer.size / MEGABYTE:.0f} MB", done / offer.size)
            url = f"{mirror.rstrip('/')}/{quote(download.file)}" if mirror else download.url
            _fetch(download, url, draft / download.file.removeprefix(f"{name}/"))
            done += download.size
        (draft / "CREDITS.txt").write_text(offer.credit + "\n", encoding="utf-8")
        draft.rename(offer.folder)
    except OSError as error:
        raise file_error(draft, f"cannot be written ({error.strerror}). Make room, or set BEATSTAGE_HOME.") from None
    return offer.folder


def _fetch(download: Download, url: str, target: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(_SizeLimit(download.size), chunk_size=_SizeLimit.CHUNK, timeout=TIMEOUT)
    try:
        pooch.retrieve(url, download.sha256, target.name, target.parent, downloader=downloader)
    except requests.RequestException as error:
        problem = f"the server answers {error.response.status_code}" if error.response is not None else "no answer"
        raise UserError(f"{url}: {problem}. Check the address and the connection; fetching again resumes.") from None
    except ValueError:
        raise UserError(
            f"{url}: this is not the listed file; its checksum differs. Try another source with --from."
        ) from None


class _SizeLimit:
    """In the place of pooch's progress bar, it stops a server that would send without end."""

    CHUNK = 65_536

    def __init__(self, size: int) -> None:
        self._left = 2 * size + 100 * self.CHUNK  # pooch counts every piece as a whole chunk

    def update(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise ValueError("too long")

    def reset(self) -> None:
        self._left = 1 << 62

    def close(self) -> None:
        pass
