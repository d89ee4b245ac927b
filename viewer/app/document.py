"""A document is one piece of work in the window, with the file that Save writes it to."""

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
    """What stays the same as a setup is edited. Each undo state names its document, and so its file."""

    file: Path | None = None  # None while it is untitled
    digest: str = ""  # of that file, as this window last read or wrote it
    key: str = field(default_factory=lambda: secrets.token_hex(6))  # names its autosave
    baseline: Setup | None = None  # its state when it was first shown, or last saved
    last_shown: Setup | None = None  # its state when another document last replaced it
    is_overridden: bool = False  # flags or other files made it differ from its file as it opened
    is_resumed: bool = False  # it was opened from unsaved work
    has_own_beats: bool = False  # its corrected beats differ from those that are kept for the song
    allowed_streams: frozenset[Stream] = frozenset()  # those that the user, and not just a file, has asked for

    @classmethod
    def for_file(cls, file: Path) -> "Document":
        return cls(file.absolute(), _file_digest(file))

    @property
    def is_stored(self) -> bool:
        """Whether it is work that was saved or resumed, and not a scene that this run has started."""
        return self.file is not None or self.is_resumed

    def has_unsaved_work(self, setup: Setup) -> bool:
        """Whether `setup`, the document's current state, holds something that no file does.

        The playhead never counts. Nor do the camera, the speed and the song's kept beats of an untitled document.
        """
        if (baseline := self.baseline) is None or self.is_resumed:
            return self.is_resumed
        if (self.file or self.has_own_beats) and not (setup.beats or NO_BEATS).equals(baseline.beats or NO_BEATS):
            return True
        if self.file and (setup.camera, setup.playback.speed) != (baseline.camera, baseline.playback.speed):
            return True
        # Compared by value, since each version of a script has a settings class of its own.
        is_edited = changed_values(setup.settings) != changed_values(baseline.settings)
        return is_edited or setup.playback.loop != baseline.playback.loop

    def allow_streams_of_edit(self, before: Settings, after: Settings) -> None:
        """Allows the streams that an edit turns on, except listening to the network at an address that a file chose."""
        is_address_edited = "listen" in changed_values(after, since=before)
        allowed_hosts = {stream.address.host for stream in self.allowed_streams if stream.direction == "listening"}
        for stream in streams_of(after) - streams_of(before):
            host = stream.address.host
            if stream.direction == "sending" or is_address_edited or host.is_loopback or host in allowed_hosts:
                self.allowed_streams |= {stream}

    def was_changed_elsewhere(self, path: Path) -> bool:
        """Whether `path` is the document's file, and another window or program has written to it meanwhile."""
        is_own_file = self.file is not None and path.resolve() == self.file.resolve()
        return is_own_file and _file_digest(path) not in ("", self.digest)

    def save(self, path: Path, setup: Setup) -> None:
        write_setup(path, setup)
        self.file, self.digest, self.baseline = path.absolute(), _file_digest(path), setup
        self.is_overridden = self.is_resumed = False

    def setup_to_reopen(self) -> Setup | None:
        """The state last shown. Unless it has its own beats it takes the song's kept ones, which may have changed."""
        return replace(self.last_shown, beats=None) if self.last_shown and not self.has_own_beats else self.last_shown


def _file_digest(file: Path) -> str:
    """The hash of a file's content, or "" if it is gone."""
    try:
        return content_hash(file)
    except OSError:
        return ""
