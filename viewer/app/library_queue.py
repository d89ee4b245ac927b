"""Fetches libraries behind the window's work, has the scenes index them, and then puts them to use."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from viewer.app.building import build
from viewer.app.fetching import fetch_libraries
from viewer.app.session import Session
from viewer.app.setup import Setup
from viewer.app.worker import WorkerJob
from viewer.errors import UserError
from viewer.motion.catalogue import PublicLibrary, libraries_at, public_libraries
from viewer.progress import Progress
from viewer.scene.protocol import SceneType

NOTICE_SECONDS = 10


class LibraryQueue:
    """The libraries that the user has asked for. Its jobs run in a worker of their own, so editing goes on."""

    def __init__(self, session: Session) -> None:
        self.job: WorkerJob | None = None
        self._session = session
        self._queued: list[PublicLibrary] = []  # for the next job
        self._fetching: list[PublicLibrary] = []  # by this one
        self._arrived: list[PublicLibrary] = []  # fetched, and not yet given to the scene
        self._unprepared: list[SceneType] = []  # which have yet to index what has arrived

    def available(self) -> list[PublicLibrary]:
        """The libraries that are neither fetched nor asked for."""
        asked_for = self._fetching + self._queued
        return [each for each in public_libraries().values() if not (each.is_fetched or each in asked_for)]

    def users_of(self, library: PublicLibrary) -> list[SceneType]:
        return [scene for scene in self._session.scenes if library.name in scene.settings_type.suitable_libraries()]

    def add(self, libraries: Iterable[PublicLibrary]) -> None:
        self._queued += libraries

    def cancel(self) -> None:
        """Ends all its work, and leaves the open scene as it is. The libraries that are complete stay."""
        if self.job:
            self.job.cancel()
        self.job, self._queued, self._fetching, self._arrived, self._unprepared = None, [], [], [], []

    def update(self) -> None:
        """Call this once a frame. It raises the `UserError` that has stopped a download."""
        if self.job is None:
            self._collect_arrivals()
            self.job = self._start_next_job()
            return
        try:
            if self.job.poll():
                self.job = None
        except UserError:
            self.job = None
            raise

    def _collect_arrivals(self) -> None:
        for library in self._fetching:
            if library.is_fetched:
                self._arrived.append(library)
                self._unprepared += [scene for scene in self.users_of(library) if scene not in self._unprepared]
        self._fetching = []

    def _start_next_job(self) -> WorkerJob | None:
        """Downloads come first, then the open scene, which takes them up as soon as it can, and then the others."""
        host = self._session.host
        if self._queued:
            self._fetching, self._queued = self._queued, []
            return WorkerJob(fetch_libraries, [library.name for library in self._fetching])
        if (scene := type(host.scene)) in self._unprepared:
            return self._prepare(scene)
        if self._arrived and not host.job:
            self._use_arrivals()
        return self._prepare(self._unprepared[0]) if self._unprepared else None

    def _prepare(self, scene: SceneType) -> WorkerJob:
        self._unprepared.remove(scene)
        return WorkerJob(prepare_scene, scene)

    def _use_arrivals(self) -> None:
        """Gives the new libraries to the scene if it is new work, and says what has become of them."""
        session, arrived, self._arrived = self._session, self._arrived, []
        message = f"Fetched: {', '.join(library.title.lower() for library in arrived)}."
        if not session.use_fetched_libraries() and (scene := session.host.scene):
            suitable, in_use = scene.settings.suitable_libraries(), libraries_at(scene.settings.chosen_library)
            if any(library.name in suitable and library not in in_use for library in arrived):
                message += " This work keeps its moves until you choose others in its menu."
        session.notices.inform(message, NOTICE_SECONDS)


def prepare_scene(scene: SceneType, progress: Progress) -> None:
    """Builds a scene on the fetched libraries, only to fill the cache. It reports any fault when it is opened."""

    def report(step: str, done: float) -> None:
        progress(f"For the {scene.name}: {step}", done)

    logging.disable(logging.WARNING)
    try:
        with suppress(UserError):
            build(Setup.default(scene).with_default_library(), report)
    finally:
        logging.disable(logging.NOTSET)
