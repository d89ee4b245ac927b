"""What is on show: the scene, its camera and its transport, and every way that they are replaced or edited."""

import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from viewer.app.building import Built, build
from viewer.app.document import Document
from viewer.app.history import History
from viewer.app.rehearsal import Rehearsal
from viewer.app.setup import Playback, Setup
from viewer.app.worker import Job
from viewer.errors import DownloadNeeded, UserError
from viewer.music.beats import NO_BEATS, Beats
from viewer.music.kept_beats import are_kept, keep_beats
from viewer.playback.course import Loop
from viewer.playback.transport import Transport
from viewer.scene.camera import Orbit, Ray
from viewer.scene.protocol import Cue, Drag, Event, Scene, Steer, Stroke
from viewer.scene.settings import Settings, changed_values
from viewer.storage.files import check_not_input

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Loading:
    job: Job
    setup: Setup | None  # to show when the job is done
    then: Callable[[], None]
    document: Document | None = None  # that the setup is a state of
    corrects: bool = False  # nothing but the beats changes
    late: dict[str, object] | None = None  # settings edited meanwhile, if the load is itself an edit


def _refuse(needed: DownloadNeeded, _: Callable[[], None]) -> None:
    raise needed


class Stage:
    """Whatever fails to load or is cancelled changes nothing: the scene on show plays on."""

    def __init__(self, transport: Transport, start_job: Callable[..., Job] = Job) -> None:
        self.transport = transport
        self.scene: Scene | None = None
        self.built: Built | None = None  # what it was made from
        self.camera = Orbit()
        self.document = Document()  # that the setup on show is a state of
        self.history = History[tuple[Setup, Document]]()
        self.before_leaving: Callable[[], None] = lambda: None  # called as a document is about to give way to another
        self.ask_to_download: Callable[[DownloadNeeded, Callable[[], None]], None] = _refuse  # and what a yes does
        self.renewed: Callable[[Setup], Setup] = lambda setup: setup  # brings one from the history up to date
        self.drag: Drag | None = None  # under way
        self._start_job = start_job
        self._preview: tuple[Built, Scene] | None = None
        self._calm: tuple[Scene, Scene] | None = None  # a scene, and its calm twin
        self._drags: list[Drag] = []  # that waited for an edit to be built
        self._corrected = NO_BEATS
        self._loading: _Loading | None = None
        self._rays: list[tuple[float, np.ndarray, np.ndarray]] = []  # of the stroke under way, each at its song time

    @property
    def setup(self) -> Setup | None:
        if self.scene is None:
            return None
        playback = Playback(speed=self.transport.speed, loop=self.transport.loop)
        corrected = self._corrected if self.scene.song.identity else None
        return Setup(type(self.scene), self.scene.settings, self.camera, playback, corrected)

    @property
    def coming(self) -> tuple[Setup, Document] | None:
        """What is being built, if anything is."""
        loading = self._loading
        return (loading.setup, loading.document) if loading and loading.setup and loading.document else None

    @property
    def beats(self) -> Beats:
        """The latest, even while the scene is still being built on them."""
        if self._loading and self._loading.corrects and self._loading.setup and self.built:
            return self._loading.setup.beats or self.built.song.beats
        return self.scene.song.beats if self.scene else NO_BEATS

    @property
    def is_corrected(self) -> bool:
        return len(self._corrected) > 0

    @property
    def job(self) -> Job | None:
        return self._loading.job if self._loading else None

    @property
    def is_changing(self) -> bool:
        """Whether a scene is being built, as against other slow work."""
        return bool(self._loading and self._loading.setup)

    @property
    def preview(self) -> Scene | None:
        """What there is so far of the scene that is loading. It is drawn in place of the one on show."""
        if not (self._loading and self._loading.setup and (built := self._loading.job.preview)):
            self._preview = None
        elif self._preview is None or self._preview[0] is not built:
            self._preview = built, built.scene(self._loading.setup)
        return self._preview[1] if self._preview else None

    @property
    def calm_scene(self) -> Scene | None:
        """The one on show with its flashing limited. It is only drawn, so the user's settings stay as they are."""
        if (scene := self.scene) is None or self.built is None or (setup := self.setup) is None:
            return None
        if self._calm is None or self._calm[0] is not scene:
            calmed = scene.calmed(scene.settings)
            self._calm = scene, scene if calmed == scene.settings else self.built.scene(setup.with_settings(calmed))
        return self._calm[1]

    def open(self, setup: Setup, then: Callable[[], None] = lambda: None, document: Document | None = None) -> None:
        """Reads its files afresh, and plays it from its start. By default it is a new, untitled document."""

        def start() -> None:
            self._take_view(setup)
            self.transport.pause()
            self.transport.seek(setup.playback.start)
            self.transport.play()
            self.document.opened = self.document.opened or self.setup
            self.record()
            then()

        self._load(setup, start, document or Document())

    def edit(self, settings: Settings, gesture: Hashable = None) -> None:
        """An edit made while an earlier one is being built follows it. One made while a file opens is dropped."""
        if (setup := self.setup) is None or settings == setup.settings or type(settings) is not type(setup.settings):
            return
        if self._loading is None:
            self.document.allow_streams_of_edit(setup.settings, settings)
            self._change(setup.with_settings(settings), lambda: self.record(gesture))
        elif self._loading.late is not None and self._loading.setup:
            changing = changed_values(self._loading.setup.settings, since=setup.settings)
            edits = changed_values(settings, since=setup.settings)
            self._loading.late.update({name: value for name, value in edits.items() if name not in changing})

    def record(self, gesture: Hashable = None) -> None:
        """Makes what is on show a step of the undo history."""
        if setup := self.setup:
            self.history.record((setup, self.document), gesture)

    def check_not_read(self, path: Path) -> None:
        """Refuses to write over a file that the scene on show was made from."""
        if self.built and (setup := self.setup):
            check_not_input(path, [*setup.files(), *self.built.files])

    def send(self, event: Event) -> None:
        """The scene may answer with an edit, and by moving the playhead or the loop."""
        if scene := self.scene:
            time, loop = self.transport.time, self.transport.loop
            if cue := scene.cue_for(event, Cue(time, loop)):
                self.set_loop(cue.loop)
                if cue.pauses and self.transport.playing:
                    self.transport.pause()
                if cue.time != time:
                    self.transport.seek(cue.time) if self.transport.playing else self.transport.scrub(cue.time)
            self.edit(scene.on_event(event, time), "steering" if isinstance(event, Steer) else None)

    def end_drag(self) -> None:
        """One that ends while an edit is being built waits its turn."""
        drag, self.drag = self.drag, None
        if drag and self._loading is None:
            self.send(drag)
        elif drag and self._loading and self._loading.late is not None:
            self._drags.append(drag)

    @property
    def stroke(self) -> Stroke | None:
        return Stroke(*map(np.array, zip(*self._rays, strict=True))) if self._rays else None

    def extend_stroke(self, ray: Ray, is_new: bool) -> None:
        """A new one starts the song. It ends if time goes back, as it does round a loop."""
        if is_new:
            self.transport.play()
        if is_new or (self._rays and self.transport.time > self._rays[-1][0]):
            self._rays.append((self.transport.time, *ray))
        elif self._rays and self.transport.time < self._rays[-1][0]:
            self.end_stroke()

    def end_stroke(self) -> None:
        stroke, self._rays = self.stroke, []
        if stroke is not None:
            self.send(stroke)

    def check_correctable(self) -> None:
        if self.scene is None or not self.scene.song.identity:
            raise UserError("Only the beats of a song from a file can be corrected. Open one.")

    def correct_beats(self, beats: Beats) -> None:
        """Keeps them for the song, unless the document has its own. `NO_BEATS` goes back to those that were found."""
        self.check_correctable()
        if (setup := self.setup) and (self._loading is None or self._loading.corrects):
            before, had_own = self._corrected, self.document.has_own_beats

            def arrive() -> None:
                self.record()
                self._keep_beats(before)
                if self.document.has_own_beats and not had_own:
                    log.warning("Another window has corrected this song's beats, so yours stay in this setup alone.")

            self.cancel()
            self._change(replace(setup, beats=beats), arrive)
            self._loading = self._loading and replace(self._loading, corrects=True)

    def keep_own_beats(self) -> None:
        """Makes the beats on show the song's, in place of any that are kept."""
        if self.scene and self.scene.song.identity:
            if self.scene.settings.beats:  # those of a file count though they have no correction
                self._corrected = self.scene.song.beats
            keep_beats(self.scene.song, self._corrected)
            self.document.has_own_beats = False

    def set_loop(self, loop: Loop | None, gesture: Hashable = None) -> None:
        before = self.transport.loop
        self.transport.set_loop(loop)
        if self.transport.loop != before and not self._loading:
            self.record(gesture)

    def retrace(self, step: int) -> None:
        """Undoes (-1) or redoes (1) an edit, or the opening of a document. Moving the camera is not an edit."""
        if (state := self.history.peek(step)) and (before := self.setup) and not self._loading:
            setup, document, corrected = self.renewed(state[0]), state[1], self._corrected
            is_correction = document is self.document and setup.settings == before.settings

            def arrive() -> None:
                self.transport.set_loop(setup.playback.loop)
                self.history.move(step)
                if is_correction and not self._corrected.equals(corrected):
                    self._keep_beats(corrected)

            self._change(setup, arrive, document)

    def run(self, work: Callable[..., object], *arguments: object, then: Callable[[Any], None]) -> None:
        """Slow work that changes no scene by itself, with progress and cancel. `then` gets its result."""
        if not self._loading:
            job = self._start_job(work, *arguments)
            self._loading = _Loading(job, None, lambda: then(job.result))

    def cancel(self) -> None:
        if self._loading:
            self._loading.job.cancel()
            self._loading, self._drags = None, []

    def poll(self) -> None:
        """Shows what has finished loading, or raises the `UserError` that stopped it. Call this once a frame."""
        loading, self._loading = self._loading, None
        if loading is None:
            if self._drags:
                self.send(self._drags.pop(0))
            return
        try:
            is_done = loading.job.poll()
        except DownloadNeeded as needed:
            self.ask_to_download(needed, partial(self._download_for, loading, needed))
            return
        if is_done:
            if loading.setup:
                scene = loading.job.scene if isinstance(loading.job, Rehearsal) else None
                self.show(loading.setup, loading.job.result, scene, loading.document)
            loading.then()
            if loading.late and self.scene:
                self.edit(replace(self.scene.settings, **loading.late))
        else:
            self._loading = loading

    def show(self, setup: Setup, built: Built, scene: Scene | None = None, document: Document | None = None) -> None:
        """Changes the scene, and leaves the playhead and the history. Another `document` brings its own view."""
        scene, before, document = scene or built.scene(setup), self.setup, document or self.document
        is_another = document is not self.document
        if is_another:
            self.before_leaving()
            self.document.left = before
        is_new_song = is_another or self.scene is None or self.scene.song.identity != scene.song.identity
        self.scene, self.built, self.document = scene, built, document
        self._corrected = built.corrected if setup.beats is None else setup.beats
        self.transport.load(built.song.sound.file if built.song.sound else None, scene.duration)
        if is_new_song or setup.beats is None:
            document.has_own_beats = bool(scene.song.identity) and not are_kept(scene.song, self._corrected)
        if is_another and document.left:
            self._take_view(document.left)

    def _download_for(self, loading: _Loading, needed: DownloadNeeded) -> None:
        """And then tries again."""
        if (setup := loading.setup) and (document := loading.document):
            self.cancel()
            self.run(needed.download, then=lambda _: self._load(setup, loading.then, document, loading.late))

    def _take_view(self, setup: Setup) -> None:
        self.camera = setup.camera
        self.transport.set_speed(setup.playback.speed)
        self.transport.set_loop(setup.playback.loop)

    def _change(self, setup: Setup, then: Callable[[], None], document: Document | None = None) -> None:
        document = document or self.document
        if self.built and self.built.serves(setup):
            self.show(setup, self.built, document=document)
            then()
        else:
            self._load(setup, then, document, late={} if document is self.document else None)

    def _keep_beats(self, before: Beats) -> None:
        """Replaces the song's kept beats only if they are `before`, those on show until now, so undo restores them."""
        if self.scene and self.scene.song.identity:
            may_keep = not self.document.has_own_beats and are_kept(self.scene.song, before)
            self.document.has_own_beats = True  # and so they stay, if they cannot be written
            if may_keep:
                keep_beats(self.scene.song, self._corrected)
                self.document.has_own_beats = False

    def _load(
        self, setup: Setup, then: Callable[[], None], document: Document, late: dict[str, object] | None = None
    ) -> None:
        self.cancel()
        self._loading = _Loading(self._start_job(build, setup), setup, then, document, late=late)
