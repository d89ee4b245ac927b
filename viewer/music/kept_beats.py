"""The user's corrected beats, kept for each song whatever its file is called."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.errors import UserError
from viewer.music.beats import MAX_BAR_LENGTH, NO_BEATS, Beats
from viewer.music.song import Song
from viewer.music.sound import MAX_SECONDS
from viewer.storage.documents import DocumentFormat, KeptDocument, from_table, to_table
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("beats", 1)


@dataclass(frozen=True)
class StoredBeats:
    """All of them, and not the steps that led there, so that a better tracker cannot spoil a correction."""

    times: tuple[float, ...]
    positions: tuple[int, ...]
    song: str = ""  # for whoever reads the file

    def __post_init__(self) -> None:
        rising = all(np.diff([-1e-9, *self.times, MAX_SECONDS + 1]) > 0)
        counted = len(self.positions) == len(self.times) and all(1 <= it <= MAX_BAR_LENGTH for it in self.positions)
        if not (rising and counted):
            raise UserError("the beats need rising times, each with a position in its bar. Correct or delete them.")

    @classmethod
    def of(cls, beats: Beats, song: str = "") -> "StoredBeats":
        return cls(tuple(beats.times.round(5).tolist()), tuple(beats.positions.tolist()), song)

    def beats(self) -> Beats:
        return Beats(np.array(self.times), np.array(self.positions)) if self.times else NO_BEATS


def kept_beats(song: Song) -> Beats:
    """`NO_BEATS` if there are none or, with a warning, if their file cannot be used."""
    try:
        return _kept(song).read() or NO_BEATS
    except UserError as error:
        log.warning(f"{error} Your corrections to {song.title} are not used.")
        return NO_BEATS


def are_kept(song: Song, beats: Beats) -> bool:
    """Whether those are just what is kept for it now. A file that cannot be used holds `NO_BEATS`."""
    kept = NO_BEATS
    with suppress(UserError):
        kept = _kept(song).read() or NO_BEATS
    return StoredBeats.of(kept) == StoredBeats.of(beats)


def keep_beats(song: Song, beats: Beats) -> None:
    """`NO_BEATS` forgets them."""
    title = song.title if song.title.isprintable() else ""
    _kept(song).write(to_table(StoredBeats.of(beats, title)) if len(beats) else None)


def _kept(song: Song) -> KeptDocument[Beats]:
    path = user_folder("config") / "beats" / f"{song.identity}.toml"
    return KeptDocument(FORMAT, path, lambda table: from_table(StoredBeats, table, Path()).beats())
