"""One run of the window, less its pixels: the stage, the sound, and what is kept on disk."""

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
from viewer.app.counting_in import CountIn
from viewer.app.document import Document
from viewer.app.faults import shown_as_notice
from viewer.app.live.desk import LiveDesk
from viewer.app.notices import Notices
from viewer.app.opening import by_suitability, differs_only_in_avatar, setup_file_among, setup_for
from viewer.app.preferences import load_preferences, save_changes
from viewer.app.rehearsal import Rehearsal
from viewer.app.scripting.hosting import Scripted
from viewer.app.scripting.reloading import Reloader
from viewer.app.setup import Setup, read_setup
from viewer.app.stage import Stage
from viewer.app.worker import Job
from viewer.errors import DownloadNeeded, UserError
from viewer.playback.process import AudioProcess
from viewer.playback.transport import Transport
from viewer.scene.frame import Frame
from viewer.scene.live import Stream
from viewer.scene.protocol import Present, SceneType

log = logging.getLogger(__name__)

SAVE_EVERY = 0.5  # seconds at most between an edit and its reaching the disk
SAVE_PLACE_EVERY = 5.0  # seconds of the song
OFFER_SECONDS = 15.0  # that an offer of unsaved work stays; the picker lists it for good


class Session:
    def __init__(self, scenes: Sequence[SceneType]) -> None:
        self.scenes = scenes
        self.notices = Notices()
        logging.getLogger().addHandler(self.notices)
        self.preferences = self._saved_preferences = load_preferences()
        self.audio = AudioProcess(self.preferences.device)
        self.transport = Transport(self.audio.clock, self.audio.cue)
        self.stage = Stage(self.transport, self._start_job)
        self.stage.before_leaving, self.stage.ask_to_download = self._leave_document, self._ask_to_download
        self.count_in = CountIn(self.stage, self.audio)
        self.live = LiveDesk(self.stage, self.audio, self.notices)
        self.reloader: Reloader | None = None  # of the script that the command line named
        self.in_picker = False
        self._left: dict[str, Document] = {}  # the latest of each scene to have left the stage, by the scene's name
        self._seen: set[str] = set()  # the keys of the documents that have been on stage
        self._unsaved: list[UnsavedWork] | None = None  # until it is asked for
        self._kept: tuple[object, ...] | None = None  # all that the last autosave was made from
        self._can_autosave = True
        self._last_save = 0.0
        self._save_again: tuple[Document, Callable[[], None]] | None = None  # once the edit under way is on stage
        self._sound_problem = ""
        self._must_load = False
        self.prefer(volume=self.preferences.volume)

    def start(self, setup: Setup | None, files: Sequence[Path] = (), streams: frozenset[Stream] = frozenset()) -> None:
        """With `setup`, which came from `files` and must load. With none, recovers from a crash or shows the picker.

        `streams` are those that the command line itself asks for.
        """
        crashed = autosave.salvage()
        if setup is not None:
            self._must_load = True
            document = self._document_from(files, setup) or Document()
            document.allowed_streams = streams
            self._open(setup, document, files)
            if issubclass(setup.scene, Scripted):
                self.reloader = Reloader(self.stage, setup)
        elif crashed:
            with shown_as_notice():
                self.reopen_last("Beatstage did not close properly. This is where you were.")
        if self.stage.job is None:
            self.in_picker = True
            self.stage.open(Setup.default(self.scenes[0]))

    def update(self, now: float) -> None:
        """Readies the stage for a picture that is seen at the perf_counter time `now`."""
        self.audio.poll()
        if self.audio.status.problem != self._sound_problem:
            self.notices.dismiss(self._sound_problem)
            if problem := self.audio.status.problem:
                log.warning(problem)
            self._sound_problem = problem
        with nullcontext() if self._must_load else shown_as_notice():
            self.stage.poll()
        if self.stage.job is None:
            self._must_load = False
            self.in_picker |= self.stage.scene is None
        if self._save_again and not self.stage.is_changing:
            (document, save), self._save_again = self._save_again, None
            if document is self.stage.document and self.is_unsaved:
                with shown_as_notice():
                    save()
        if self.reloader and self.reloader.update(now):
            self.in_picker = False
            self.notices.tell("Reloaded")
        self.transport.tick(now)
        self.count_in.update()
        with shown_as_notice():
            self.live.update(now)
        if now > self._last_save + SAVE_EVERY:
            self._save_state()

    @property
    def has_started(self) -> bool:
        """Whether what the command line named has loaded. Until then, an error ends the program."""
        return not self._must_load

    @property
    def is_unsaved(self) -> bool:
        """Whether what is on stage differs from its file or, if it is untitled, has been edited."""
        setup, document = self.stage.setup, self.stage.document
        return setup is not None and (document.is_overridden or document.has_unsaved_work(setup))

    @property
    def is_busy(self) -> bool:
        """Whether the picture may change with nobody touching anything."""
        return self.transport.playing or self.stage.job is not None or self.live.is_listening

    def picture(self, upright: bool) -> Frame | None:
        now, stage = time.perf_counter(), self.stage
        if (scene := stage.preview or (stage.calm_scene if self.preferences.reduced_flashing else stage.scene)) is None:
            return None
        bodies, faces = self.live.bodies(), self.live.faces(now)
        present = Present(stage.stroke, bodies, now, self.transport.playing, stage.drag, faces, upright)
        self.live.send(scene, present)
        return scene.prompt_frame(self.transport.time, present)

    def play_or_pause(self) -> None:
        if not self.transport.playing and self.stage.scene and self.stage.scene.counts_in:
            self.count_in.play(self.stage.beats.per_bar)
        else:
            self.transport.toggle()

    def choose_scene(self, scene: SceneType) -> None:
        """As the user last had it."""
        self.in_picker = False
        if type(self.stage.scene) is not scene:
            self._open(*self._as_left(scene))
            return
        if (coming := self.stage.coming) and coming[1] is not self.stage.document:
            self.stage.cancel()
        if not self.is_unsaved:
            self._offer_unsaved_work()

    def open_files(self, files: Sequence[Path], appends: bool = False) -> None:
        """A setup file opens as a document. Other files join what is on stage; with `appends`, takes join its takes.

        If they displace a file or need another scene, the result is a new document, and the old one stays as it was.
        """
        stage = self.stage
        shown, document = stage.coming or (stage.setup, stage.document)
        others = [self._as_left(scene)[0] for scene in by_suitability(self.scenes, files)]
        setup = setup_for(files, [shown, *others] if shown else others, shown, appends and not self.in_picker)
        if opened := self._document_from(files, setup):
            self._open(setup, opened, files)
        elif shown is None or self.in_picker or setup.scene is not shown.scene:
            self._open(setup, Document(allowed_streams=self._as_left(setup.scene)[1].allowed_streams), files)
        elif differs_only_in_avatar(setup, shown) and not stage.job:  # the song plays on
            stage.edit(setup.settings)
        elif set(shown.files()) <= set(setup.files()):
            document.is_overridden |= document.file is not None and document.opened is None  # it is still loading
            self._open(setup, document, files)
        else:
            self._open(setup, Document(allowed_streams=document.allowed_streams), files)

    def reopen_last(self, message: str = "") -> None:
        self._save_state()
        self._open(*autosave.read_autosave(autosave.last_setup_file(), self._known_scenes()), message=message)

    def unsaved_work(self) -> list[UnsavedWork]:
        """That of earlier runs and of documents that have left the stage, newest first."""
        if self._unsaved is None:
            self._unsaved = autosave.unsaved_work(self._known_scenes())
        return [work for work in self._unsaved if work.document.key != self.stage.document.key]

    def resume(self, work: UnsavedWork) -> None:
        self._open(*autosave.read_autosave(work.autosave, self._known_scenes()))

    def discard(self, work: UnsavedWork) -> None:
        autosave.discard_unsaved(work.document)
        self._left = {name: document for name, document in self._left.items() if document.key != work.document.key}
        self._unsaved = None

    def save_setup(self, path: Path, save_as: Callable[[], None], replaces_changes: bool = False) -> None:
        """If the file was changed elsewhere meanwhile, it asks first; `save_as` is one of the answers.

        An edit that is still being built is saved too, when it has been.
        """
        if (setup := self.stage.setup) is None:
            return
        self.stage.check_not_read(path)
        if self.stage.document.was_changed_elsewhere(path) and not replaces_changes:
            question = f"Not saved: another window or program has changed {path.name} since it was opened here."
            overwrite = partial(self.save_setup, path, save_as, replaces_changes=True)
            self.notices.ask("save", question, {"Save as...": save_as, "Replace it": overwrite, "Cancel": lambda: None})
            return
        self.stage.document.save(path, setup)
        if (coming := self.stage.coming) and coming[1] is self.stage.document:
            self._save_again = self.stage.document, partial(self.save_setup, path, save_as)
        self.preferences = self.preferences.with_recent([path])
        self.notices.withdraw("save")
        self.notices.tell(f"Saved {path.name}")
        self._save_state()

    def prefer(self, **changes: Any) -> None:
        self.preferences = replace(self.preferences, **changes)
        self.transport.picture_offset = self.preferences.picture_offset
        if "volume" in changes:
            self.audio.set_volume(self.preferences.volume**2)  # nearer to how loudness is heard
        if "device" in changes:
            self.audio.set_device(self.preferences.device)

    def close(self, cleanly: bool) -> None:
        self._save_state(is_last=True)
        self._keep_edit_under_way()
        self.stage.cancel()
        if self.reloader:
            self.reloader.cancel()
        self.live.close()
        self.audio.close()
        if cleanly:
            autosave.leave_cleanly()
        logging.getLogger().removeHandler(self.notices)

    def _start_job(self, work: Callable[..., Any], *arguments: Any) -> Job:
        """What the command line names has nothing on show to freeze, and a script's frames are its author's affair."""
        if work is build and not self._must_load:
            (setup,) = arguments
            if setup.scene is not type(self.stage.scene) and not issubclass(setup.scene, Scripted):
                return Rehearsal(setup)
        return Job(work, *arguments)

    def _known_scenes(self) -> list[SceneType]:
        """With the script that the command line named."""
        return [*self.scenes, self.reloader.scene] if self.reloader else list(self.scenes)

    def _as_left(self, scene: SceneType) -> tuple[Setup, Document]:
        """As the user has it or last had it, or else as it comes."""
        if (setup := self.stage.setup) and setup.scene is scene:
            return setup, self.stage.document
        if (document := self._left.get(scene.name)) and (setup := document.as_left()):
            return setup, document
        return Setup.default(scene), Document()

    def _document_from(self, files: Sequence[Path], setup: Setup) -> Document | None:
        """That of the setup file among `files`, if there is one."""
        if (file := setup_file_among(files, setup)) is None:
            return None
        document = Document.of_file(file)
        document.is_overridden = read_setup(file, [setup.scene]).settings != setup.settings
        return document

    def _open(self, setup: Setup, document: Document, files: Sequence[Path] = (), message: str = "") -> None:
        is_new, self._save_again = document.opened is None, None

        def opened() -> None:
            self.in_picker, self.preferences = False, self.preferences.with_recent(list(files))
            if message:
                self.notices.tell(message, seconds=6)
            if is_new and not document.is_resumed:
                self._offer_unsaved_work()

        if document is not self.stage.document:
            self._keep_edit_under_way()
        self.stage.open(setup, opened, document)

    def _keep_edit_under_way(self) -> None:
        """Before its build is cancelled. It becomes separate unsaved work, since it might not have built."""
        setup, document = self.stage.coming or (None, None)
        if setup and document is self.stage.document:
            is_correction = self.stage.scene and not self.stage.beats.equals(self.stage.scene.song.beats)
            if is_correction or document.has_unsaved_work(setup):
                self._unsaved = None
                with shown_as_notice():
                    autosave.keep_unsaved(setup, Document(document.file, document.digest, is_resumed=True))

    def _offer_unsaved_work(self) -> None:
        """The latest on the same file or, if what is on stage is untitled, on its scene and all the files in it."""
        if (setup := self.stage.setup) is None:
            return
        file = self.stage.document.file
        for work in self.unsaved_work():
            is_alike = work.setup.scene is setup.scene and all(map(work.setup.reads, setup.files()))
            if work.document.file == file if file else is_alike and work.document.key not in self._seen:
                answers: dict[str, Callable[[], None]] = {
                    "Resume it": partial(self.resume, work),
                    "Not now": lambda: None,
                }
                question = f"You have unsaved work from {work.when} ({work.label}). The picker lists it too."
                self.notices.ask("unsaved", question, answers, OFFER_SECONDS)
                return

    def _ask_to_download(self, needed: DownloadNeeded, download: Callable[[], None]) -> None:
        self.notices.ask("download", needed.need, {"Cancel": lambda: None, "Download it": download})

    def _leave_document(self) -> None:
        self._save_state()
        for topic in ("save", "unsaved", "download"):
            self.notices.withdraw(topic)
        if self.stage.scene:
            self._left[self.stage.scene.name] = self.stage.document
            self._seen.add(self.stage.document.key)
        self._unsaved = None

    def _save_state(self, is_last: bool = False) -> None:
        """Each change is tried once, so a disk that cannot be written is not a stream of messages."""
        self._last_save = time.perf_counter()
        with shown_as_notice():
            if self.preferences != self._saved_preferences:
                before, self._saved_preferences = self._saved_preferences, self.preferences
                save_changes(before, self.preferences)
        setup, document = self.stage.setup, self.stage.document
        state = setup, document, document.digest, int(self.transport.time / SAVE_PLACE_EVERY)
        if setup and (state != self._kept or is_last):
            self._kept = state
            try:
                self._autosave(setup, document)
            except UserError as error:
                if self._can_autosave:
                    log.warning(f"Edits will not survive a crash. {error}")
                self._can_autosave = False

    def _autosave(self, setup: Setup, document: Document) -> None:
        here = replace(setup, playback=replace(setup.playback, start=self.transport.time))
        if document.has_unsaved_work(setup):
            autosave.keep_unsaved(here, document)
        else:
            autosave.discard_unsaved(document)
        if setup != Setup.default(setup.scene):  # a scene that is just as it came must not displace real work
            autosave.keep_last(here, document)
