"""Where recordings are kept, and how a journal becomes BVH."""

import logging
from datetime import datetime
from pathlib import Path

import numpy as np

from viewer.errors import UserError
from viewer.live.journal import SUFFIX, read_journal
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.progress import Progress
from viewer.scene.protocol import Recorded
from viewer.storage.folders import user_folder
from viewer.storage.owners import abandoned_files, own_file

log = logging.getLogger(__name__)


def takes_folder() -> Path:
    return user_folder("data") / "takes"


def new_journal() -> Path:
    return own_file(takes_folder(), f"{datetime.now():%Y-%m-%d %H.%M.%S}", SUFFIX)


def abandoned_journals() -> list[Path]:
    return abandoned_files(takes_folder(), f"*{SUFFIX}")


def save_takes(journals: list[Path], progress: Progress) -> Recorded:
    """A take's name says where in the song it starts. A journal is deleted only when its takes are whole on disk."""
    files, starts = [], []
    for journal in journals:
        progress("Saving the take", 0)
        try:
            for number, (start, clip) in enumerate(takes := read_journal(journal), 1):
                who = f" performer {number}" * (len(takes) > 1)
                file = journal.with_name(f"{journal.stem.rpartition('.')[0]}{who} from {start:.3f} s.bvh")
                write_bvh(file, clip.change_basis(np.eye(3), 100))  # centimetres, as BVH readers expect
                files.append(file)
                starts.append(round(start, 4))
            journal.unlink()
        except (UserError, OSError) as error:
            log.warning(str(error))
    return Recorded(tuple(files), tuple(starts))
