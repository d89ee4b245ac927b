"""The state of one window, with nothing drawn: the scene host, the sound, the documents and their autosaves."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from viewer.app import autosave
from viewer.app.autosave import UnsavedWork
from viewer.app.building import build
from viewer.app.document import Document
from viewer.app.host import SceneHost
from viewer.app.live_mocap import LiveMocap
from viewer.app.notices import Answers, Notices, errors_as_notices
from viewer.app.opening import differs_only_in_looks, files_to_open, rank_scenes, setup_file_among, setup_for_files
from viewer.app.preferences import load_preferences, save_changes
from viewer.app.recording import CountIn
from viewer.app.scripting.hosting import ScriptScene
from viewer.app.scripting.reloading import Reloader
from viewer.app.setup import Setup, read_setup
from viewer.app.warm_up import WarmUpJob
from viewer.app.worker import WorkerJob
from viewer.errors import DownloadNeeded, UserError
from viewer.playback.engine import AudioProcess
from viewer.playback.transport import Transport
from viewer.scene.events import LiveInput
from viewer.scene.frame import Frame
from viewer.scene.live import Stream
from viewer.scene.protocol import SceneType

log = logging.getLogger(__name__)

AUTOSAVE_INTERVAL = 0.5  # seconds at most between an edit and its reaching the disk
PLAYHEAD_SAVE_INTERVAL = 5.0  # seconds of the song
RESUME_OFFER_SECONDS = 15.0  # how long unsaved work is offered; the picker always lists it


class Session:
    """One run of the app. Call `start`, then `update` and `current_frame` once a frame, and then `close`."""

    def __init__(self, scenes: Sequence[SceneType]) -> None:
        self.scenes = scenes
        self.notices = Notices()
        logging.getLogger().addHandler(self.notices)
        self.preferences = self._saved_preferences = load_preferences()
        self.audio = AudioProcess(self.preferences.device)
        self.transport = Transport(self.audio.clock, self.audio.cue)
        self.host = SceneHost(self.transport, self._start_job)
        self.host.on_leave_document, self.host.on_download_needed = self._leave_document, self._ask_to_download
        self.count_in = CountIn(self.host, self.audio)
        self.live = LiveMocap(self.host, self.audio, self.notices)
        self.reloader: Reloader | None = None  # of the script that the command line named
        self.in_picker = False
        self.is_starting = False  # the command line's setup is still being built, so an error ends the program
        self._last_documents: dict[str, Document] = {}  # the latest of each scene to be left, by the scene's name
        self._shown_keys: set[str] = set()  # of the documents that have been shown and left
        self._unsaved_work: list[UnsavedWork] | None = None  # a cache of what is on disk
        self._autosaved_state: tuple[object, ...] | None = None  # all that the last autosave was made from
        self._has_autosave_failed = False
        self._last_autosave = 0.0  # perf_counter time
        self._deferred_save: tuple[Document, Callable[[], None]] | None = None  # for when the pending edit is built
        self._sound_problem = ""
        self.set_preferences(volume=self.preferences.volume)

    def start(self, setup: Setup | None, files: Sequence[Path] = (), streams: frozenset[Stream] = frozenset()) -> None:
        """Opens `setup`, which came from `files`. With none, recovers from a crash or shows the picker.

        `streams` are the live streams that the command line itself asks for, which need no further consent.
        """
        has_crashed = autosave.recover_crash_copy()
        if setup is not None:
            self.is_starting = True
            document = self._document_for_setup_file(files, setup) or Document()
            document.allowed_streams = streams
            self._open(setup, document, files)
            if issubclass(setup.scene, ScriptScene):
                self.reloader = Reloader(self.host, setup)
        elif has_crashed:
            with errors_as_notices():
                self.reopen_last("Beatstage did not close properly. This is where you were.")
        if self.host.job is None:
            self.in_picker = True
            self.host.open(Setup.default(self.scenes[0]).with_default_library())

    def update(self, now: float) -> None:
        """Advances everything for a frame that will be seen at the perf_counter time `now`."""
        self.audio.poll()
        if self.audio.status.problem != self._sound_problem:
            self.notices.dismiss(self._sound_problem)
            if problem := self.audio.status.problem:
                log.warning(problem)
            self._sound_problem = problem
        with nullcontext() if self.is_starting else errors_as_notices():
            self.host.poll()
        if self.host.job is None:
            self.is_starting = False
            self.in_picker |= self.host.scene is None
        if self._deferred_save and not self.host.is_building:
            (document, save), self._deferred_save = self._deferred_save, None
            if document is self.host.document and self.is_unsaved:
                with errors_as_notices():
                    save()
        if self.reloader and self.reloader.update(now):
            self.in_picker = False
            self.notices.inform("Reloaded")
        self.transport.tick(now)
        self.count_in.update()
        with errors_as_notices():
            self.live.update(now)
        if now > self._last_autosave + AUTOSAVE_INTERVAL:
            self._autosave()

    def current_frame(self, upright: bool) -> Frame | None:
        """The scene's frame at the playhead, with live input. Also sends its pose to any VMC receiver."""
        now, host = time.perf_counter(), self.host
        scene = host.reduced_flashing_scene if self.preferences.reduced_flashing else host.trial or host.scene
        scene = host.preview or scene
        if scene is None:
            return None
        bodies, faces = self.live.bodies(), self.live.faces(now)
        playing = self.transport.playing
        live_input = LiveInput(host.stroke, bodies, now, playing, host.drag, faces, upright, host.selection)
        self.live.send(scene, live_input)
        return scene.interactive_frame(self.transport.time, live_input)

    def close(self, cleanly: bool) -> None:
        """Saves the state and stops every job. Unless it closes `cleanly`, the next run recovers it as from a crash."""
        self._autosave(force=True)
        self._autosave_pending_edit()
        self.host.cancel()
        if self.reloader:
            self.reloader.cancel()
        self.live.close()
        self.audio.close()
        if cleanly:
            autosave.remove_crash_copy()
        logging.getLogger().removeHandler(self.notices)

    @property
    def is_busy(self) -> bool:
        """Whether the picture may change without input from the user."""
        return self.transport.playing or self.host.job is not None or self.live.is_listening

    def play_or_pause(self) -> None:
        if not self.transport.playing and self.host.scene and self.host.scene.counts_in:
            self.count_in.play(self.host.beats.per_bar)
        else:
            self.transport.toggle()

    def set_preferences(self, **changes: Any) -> None:
        self.preferences = replace(self.preferences, **changes)
        self.transport.picture_offset = self.preferences.picture_offset
        if "volume" in changes:
            self.audio.set_volume(self.preferences.gain)
        if "device" in changes:
            self.audio.set_device(self.preferences.device)

    def add_recent_files(self, files: Sequence[Path]) -> None:
        self.preferences = self.preferences.with_recent(list(files))

    def _start_job(self, function: Callable[..., Any], *arguments: Any) -> WorkerJob:
        """Starts a job for the host. A new kind of scene is warmed up, unless it is the first one or a script."""
        if function is build and not self.is_starting:
            (setup,) = arguments
            if setup.scene is not type(self.host.scene) and not issubclass(setup.scene, ScriptScene):
                return WarmUpJob(setup)
        return WorkerJob(function, *arguments)

    def _ask_to_download(self, needed: DownloadNeeded, download: Callable[[], None]) -> None:
        self.notices.ask("download", needed.need, {"Cancel": lambda: None, "Download it": download})

    # Opening

    def choose_scene(self, scene: SceneType) -> None:
        """Leaves the picker for a scene, as the user last had it."""
        self.in_picker = False
        if type(self.host.scene) is not scene:
            self._open(*self._last_state_of(scene))
            return
        if (pending := self.host.pending) and pending[1] is not self.host.document:
            self.host.cancel()
        if not self.is_unsaved:
            self._offer_unsaved_work()

    def open_files(self, files: Sequence[Path], append: bool = False) -> None:
        """Opens a setup file as a document, or adds other files to the current one. `append` keeps its takes too.

        If they displace a file or need another scene, the result is a new document, and the old one stays as it was.
        """
        host = self.host
        current, document = host.pending or (host.setup, host.document)
        others = [self._last_state_of(scene)[0] for scene in rank_scenes(self.scenes, files)]
        candidates = [current, *others] if current else others
        setup = setup_for_files(files, candidates, current, append and not self.in_picker, self.in_picker)
        message = _describe_roles(files_to_open(files), setup)
        if from_file := self._document_for_setup_file(files, setup):
            self._open(setup, from_file, files)
        elif current is None or self.in_picker or setup.scene is not current.scene:
            self._open(setup, Document(allowed_streams=self._last_state_of(setup.scene)[1].allowed_streams), files)
        elif differs_only_in_looks(setup, current) and host.can_replace_edit:  # the song plays on
            host.replace_edit(setup.settings, partial(self._report_opened, files, message))
        elif set(current.files()) <= set(setup.files()):
            document.is_overridden |= document.file is not None and document.baseline is None  # it is still opening
            self._open(setup, document, files, message)
        else:
            self._open(setup, Document(allowed_streams=document.allowed_streams), files, message)

    def reopen_last(self, message: str = "") -> None:
        """Opens the last setup, and then shows `message`."""
        self._autosave()
        self._open(*autosave.read_autosave(autosave.last_setup_file(), self._known_scenes()), message=message)

    def _open(self, setup: Setup, document: Document, files: Sequence[Path] = (), message: str = "") -> None:
        is_new, self._deferred_save = document.baseline is None, None

        def on_open() -> None:
            self.in_picker = False
            self._report_opened(files, message)
            if is_new and not document.is_resumed:
                self._offer_unsaved_work()

        if document is not self.host.document:
            self._autosave_pending_edit()
        self.host.open(setup, on_open, document)

    def _report_opened(self, files: Sequence[Path], message: str) -> None:
        self.add_recent_files(files)
        if message:
            self.notices.inform(message, seconds=6)

    def _leave_document(self) -> None:
        self._autosave()
        for topic in ("save", "unsaved", "download"):
            self.notices.withdraw(topic)
        if self.host.scene:
            self._last_documents[self.host.scene.name] = self.host.document
            self._shown_keys.add(self.host.document.key)
        self._unsaved_work = None

    def use_fetched_libraries(self) -> bool:
        """Gives a new library to the untitled scenes that suit it. Returns whether that edits the current one."""
        for document in self._last_documents.values():
            if document.last_shown and document.last_shown == document.baseline and not document.is_stored:
                document.last_shown = document.baseline = document.last_shown.with_default_library()
        host, document, was_unsaved = self.host, self.host.document, self.is_unsaved
        if host.scene is None or document.is_stored:
            return False

        def on_done() -> None:
            document.baseline = document.baseline if was_unsaved else host.setup

        before, after = host.scene.settings, host.scene.settings.with_default_library()
        host.edit(after, on_done=on_done)
        return after != before

    def _known_scenes(self) -> list[SceneType]:
        """The installed scenes, and the script that the command line named."""
        return [*self.scenes, self.reloader.scene] if self.reloader else list(self.scenes)

    def _last_state_of(self, scene: SceneType) -> tuple[Setup, Document]:
        """The scene as the user has it or last had it, or else with its defaults."""
        if (setup := self.host.setup) and setup.scene is scene:
            return setup, self.host.document
        if (document := self._last_documents.get(scene.name)) and (setup := document.setup_to_reopen()):
            return setup, document
        return Setup.default(scene).with_default_library(), Document()

    def _document_for_setup_file(self, files: Sequence[Path], setup: Setup) -> Document | None:
        """A document for the setup file among `files`, if any. Flags or the other files may have changed `setup`."""
        if (file := setup_file_among(files, setup)) is None:
            return None
        document = Document.for_file(file)
        document.is_overridden = read_setup(file, [setup.scene]).settings != setup.settings
        return document

    # Saving, and unsaved work

    @property
    def is_unsaved(self) -> bool:
        """Whether the current document differs from its file or, if it is untitled, has been edited."""
        setup, document = self.host.setup, self.host.document
        return setup is not None and (document.is_overridden or document.has_unsaved_work(setup))

    def save_setup(self, path: Path, save_as: Callable[[], None], overwrite: bool = False) -> None:
        """Saves the current document to `path`. An edit that is still being built is saved too, once it is done.

        If the file was changed elsewhere, it asks first unless told to `overwrite`; `save_as` is one of the answers.
        """
        if (setup := self.host.setup) is None:
            return
        self.host.check_not_input(path)
        if self.host.document.was_changed_elsewhere(path) and not overwrite:
            question = f"Not saved: another window or program has changed {path.name} since it was opened here."
            confirm = partial(self.save_setup, path, save_as, overwrite=True)
            self.notices.ask("save", question, {"Save as...": save_as, "Replace it": confirm, "Cancel": lambda: None})
            return
        self.host.document.save(path, setup)
        if (pending := self.host.pending) and pending[1] is self.host.document:
            self._deferred_save = self.host.document, partial(self.save_setup, path, save_as)
        self.add_recent_files([path])
        self.notices.withdraw("save")
        self.notices.inform(f"Saved {path.name}")
        self._autosave()

    def unsaved_work(self) -> list[UnsavedWork]:
        """The unsaved work of earlier runs and of documents that have been left, newest first."""
        if self._unsaved_work is None:
            self._unsaved_work = autosave.list_unsaved_work(self._known_scenes())
        return [work for work in self._unsaved_work if work.document.key != self.host.document.key]

    def resume(self, work: UnsavedWork) -> None:
        self._open(*autosave.read_autosave(work.path, self._known_scenes()))

    def discard(self, work: UnsavedWork) -> None:
        autosave.discard_unsaved_work(work.document)
        documents = self._last_documents.items()
        self._last_documents = {name: document for name, document in documents if document.key != work.document.key}
        self._unsaved_work = None

    def _offer_unsaved_work(self) -> None:
        """Offers the latest unsaved work on the same file or, for an untitled document, on its scene and files."""
        if (setup := self.host.setup) is None:
            return
        file = self.host.document.file
        for work in self.unsaved_work():
            is_similar = work.setup.scene is setup.scene and all(map(work.setup.uses_file, setup.files()))
            if (work.document.file == file) if file else (is_similar and work.document.key not in self._shown_keys):
                answers: Answers = {"Resume it": partial(self.resume, work), "Not now": lambda: None}
                question = f"You have unsaved work from {work.date_label} ({work.label}). The picker lists it too."
                self.notices.ask("unsaved", question, answers, RESUME_OFFER_SECONDS)
                return

    def _autosave(self, force: bool = False) -> None:
        """Writes the preferences and autosaves that have changed. A failure is reported once, and is not retried."""
        self._last_autosave = time.perf_counter()
        with errors_as_notices():
            if self.preferences != self._saved_preferences:
                before, self._saved_preferences = self._saved_preferences, self.preferences
                save_changes(before, self.preferences)
        setup, document = self.host.setup, self.host.document
        state = setup, document, document.digest, int(self.transport.time / PLAYHEAD_SAVE_INTERVAL)
        if setup and (state != self._autosaved_state or force):
            self._autosaved_state = state
            try:
                self._write_autosaves(setup, document)
            except UserError as error:
                if not self._has_autosave_failed:
                    log.warning(f"Edits will not survive a crash. {error}")
                self._has_autosave_failed = True

    def _write_autosaves(self, setup: Setup, document: Document) -> None:
        at_playhead = replace(setup, playback=replace(setup.playback, start=self.transport.time))
        if document.has_unsaved_work(setup):
            autosave.save_unsaved_work(at_playhead, document)
        else:
            autosave.discard_unsaved_work(document)
        default = Setup.default(setup.scene)
        if setup not in (default, default.with_default_library()):  # which must not displace real work
            autosave.save_last_setup(at_playhead, document)

    def _autosave_pending_edit(self) -> None:
        """Saves an edit whose build is about to be cancelled. It might not have built, so it becomes separate work."""
        setup, document = self.host.pending or (None, None)
        if setup and document is self.host.document:
            is_correction = self.host.scene and not self.host.beats.equals(self.host.scene.song.beats)
            if is_correction or document.has_unsaved_work(setup):
                self._unsaved_work = None
                with errors_as_notices():
                    autosave.save_unsaved_work(setup, Document(document.file, document.digest, is_resumed=True))


def _describe_roles(files: Sequence[Path], setup: Setup) -> str:
    """What each of the files is to the setup, such as "Background: beach.jpg", since some could be several things."""
    opened, roles = {file.absolute() for file in files}, []
    for setting in setup.settings.describe().values():
        if names := [file.name for file in setup.files_in(setting) if file in opened]:
            roles.append(f"{setting.label}: {', '.join(names)}")
    return ". ".join(roles)
