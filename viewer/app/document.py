"""A document: one piece of work in the window, with the file that Save writes it to."""

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.app.setup import Setup, write_setup
from viewer.music.beats import NO_BEATS
from viewer.scene.live import Stream, streams_of
from viewer.scene.settings import Settings, changed_values
from viewer.storage.files import content_hash


@dataclass(eq=False)
class Document:
    """Every state in the undo history names its document, so that an undo into another one takes its file along."""

    file: Path | None = None  # None while it is untitled
    digest: str = ""  # of that file, as this window last read or wrote it
    key: str = field(default_factory=lambda: secrets.token_hex(6))  # names its autosave
    opened: Setup | None = None  # as it first came on stage, or was last saved
    left: Setup | None = None  # as it last went off stage
    is_overridden: bool = False  # flags or other files made it differ from its file as it opened
    is_resumed: bool = False  # it opened from unsaved work
    has_own_beats: bool = False  # its corrected beats are not those that are kept for the song
    allowed_streams: frozenset[Stream] = frozenset()  # those that the user has asked for, as against a file

    @classmethod
    def of_file(cls, file: Path) -> "Document":
        return cls(file.absolute(), _digest(file))

    def has_unsaved_work(self, setup: Setup) -> bool:
        """Whether `setup`, its present state, holds what no file does.

        The playhead never counts. Nor do the camera, the speed and the song's kept beats of an untitled document.
        """
        if (opened := self.opened) is None or self.is_resumed:
            return self.is_resumed
        if (self.file or self.has_own_beats) and not (setup.beats or NO_BEATS).equals(opened.beats or NO_BEATS):
            return True
        if self.file and (setup.camera, setup.playback.speed) != (opened.camera, opened.playback.speed):
            return True
        # By value, since each version of a script has a class of its own.
        is_edited = changed_values(setup.settings) != changed_values(opened.settings)
        return is_edited or setup.playback.loop != opened.playback.loop

    def allow_streams_of_edit(self, before: Settings, after: Settings) -> None:
        """Those that the edit turns on, unless one would listen to the network only because a setup had said so."""
        is_chosen = "listen" in changed_values(after, since=before)
        hosts = {stream.address.host for stream in self.allowed_streams if stream.direction == "listening"}
        for stream in streams_of(after) - streams_of(before):
            host = stream.address.host
            if stream.direction == "sending" or is_chosen or host.is_loopback or host in hosts:
                self.allowed_streams |= {stream}

    def was_changed_elsewhere(self, path: Path) -> bool:
        """Whether `path` is its file, and another window or program has written to that since."""
        is_own = self.file is not None and path.resolve() == self.file.resolve()
        return is_own and _digest(path) not in ("", self.digest)

    def save(self, path: Path, setup: Setup) -> None:
        write_setup(path, setup)
        self.file, self.digest, self.opened = path.absolute(), _digest(path), setup
        self.is_overridden = self.is_resumed = False

    def as_left(self) -> Setup | None:
        """To put it on stage again. Another scene may have corrected the song's kept beats meanwhile."""
        return replace(self.left, beats=None) if self.left and not self.has_own_beats else self.left


def _digest(file: Path) -> str:
    """Empty for a file that is gone."""
    try:
        return content_hash(file)
    except OSError:
        return ""
