r"""Windows's network shares, such as \\host\music.

Windows connects to the host, and offers it the user's login, as soon as a path on a share is looked at. So a document
may name only its own share, and those from which the user has opened a file. Other systems have no such paths.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path, PurePath

from viewer.errors import UserError
from viewer.storage.folders import user_folder

_SHARE = re.compile(r"\\\\(?!\?\\[a-z]:$)", re.IGNORECASE)  # \\?\C: is the long spelling of a local drive


def trust_share(path: PurePath) -> None:
    """Remembers the share that `path` is on, if it is on one."""
    if _SHARE.match(path.drive) and not (marker := _marker(path)).exists():
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def check_share(path: PurePath, folder: PurePath) -> None:
    """Refuses a path that a document in `folder` may not name, without connecting to anything."""
    if _SHARE.match(path.drive) and path.drive.casefold() != folder.drive.casefold() and not _marker(path).exists():
        raise UserError(
            f"it names a file on another computer, in {path.drive}. If you trust that share, open any file from it "
            "once, and then this one again."
        )


def _marker(path: PurePath) -> Path:
    return user_folder("state") / "shares" / hashlib.sha256(ascii(path.drive.casefold()).encode()).hexdigest()[:32]
