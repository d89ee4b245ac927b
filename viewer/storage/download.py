"""Downloads a file atomically, and verifies its checksum."""

import logging
from collections.abc import Callable
from pathlib import Path

from viewer.errors import UserError

TIMEOUT = 20  # seconds of silence from the server
CHUNK_BYTES = 65_536


class MissingOnServerError(UserError):
    """The server answers that it has no such file."""


def download_file(
    url: str,
    sha256: str,
    size: int,
    target: Path,
    unreachable_advice: str,
    mismatch_advice: str,
    report: Callable[[float], None] = lambda fraction_done: None,
) -> None:
    """Downloads `size` bytes to `target`, unless it has that checksum already. The advice ends the error messages.

    With an empty `sha256` any content passes, up to about twice that size.
    """
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(_ProgressBar(size, report), chunk_size=CHUNK_BYTES, timeout=TIMEOUT)
    try:
        pooch.retrieve(url, sha256 or None, target.name, target.parent, downloader=downloader)
    except requests.RequestException as error:
        status = None if error.response is None else error.response.status_code
        problem = f"the server answers {status}" if status else "no answer"
        raise (MissingOnServerError if status == 404 else UserError)(
            f"{url}: {problem}. {unreachable_advice}"
        ) from None
    except ValueError:
        difference = "its checksum differs" if sha256 else "it is far too long"
        raise UserError(f"{url}: this is not the listed file; {difference}. {mismatch_advice}") from None


class _ProgressBar:
    """The progress bar that pooch drives. It also aborts a download that runs far past its expected size."""

    def __init__(self, size: int, report: Callable[[float], None]) -> None:
        self._size, self._report, self._received = size, report, 0
        self._max_bytes = 2 * size + 100 * CHUNK_BYTES  # pooch counts every piece as a whole chunk

    def update(self, size: int) -> None:
        self._received += size
        if self._received > self._max_bytes:
            raise ValueError("too long")
        self._report(min(1.0, self._received / max(self._size, 1)))

    def reset(self) -> None:
        """Lifts the limit. When a download is over, pooch resets its bar and then counts the whole size again."""
        self._max_bytes = 1 << 62

    def close(self) -> None:
        pass
