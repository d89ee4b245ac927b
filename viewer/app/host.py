"""The host of the current scene: opens, edits and replaces it, and keeps the undo history.

A scene never changes, so each edit makes a new one. Most edits reuse the last `BuildResult` and take effect at once.
The others start a build in a worker, and the current scene plays on until `SceneHost.poll` finds that it is done.
"""

import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from viewer.app.building import BuildResult, build, rebuild
from viewer.app.document import Document
from viewer.app.setup import Playback, Setup
from viewer.app.warm_up import WarmUpJob
from viewer.app.worker import WorkerJob
from viewer.errors import DownloadNeeded, UserError
from viewer.music.beats import NO_BEATS, Beats
from viewer.music.corrections import are_beats_saved, save_beats
from viewer.playback.clock import Loop
from viewer.playback.transport import Transport
from viewer.scene.camera import Camera, Orbit, Ray
from viewer.scene.events import Cue, Drag, Event, Selection, Steer, Stroke
from viewer.scene.protocol import Scene
from viewer.scene.settings import Settings, changed_values
from viewer.storage.files import check_not_input

log = logging.getLogger(__name__)

MAX_UNDO_STATES = 500
T = TypeVar("T")


class UndoHistory(Generic[T]):
    """A list of whole states, and the index of the current one."""

    def __init__(self) -> None:
        self._states: list[T] = []
        self._index = -1
        self._gesture: Hashable = None

    def record(self, state: T, gesture: Hashable = None) -> None:
        """Adds a state, and drops any redo. Consecutive states of one `gesture`, such as a drag, become one step."""
        is_same_gesture = gesture is not None and gesture == self._gesture
        earlier = self._states[: self._index if is_same_gesture else self._index + 1]
        self._states = [*earlier, state][-MAX_UNDO_STATES:]
        self._index, self._gesture = len(self._states) - 1, gesture

    def end_gesture(self) -> None:
        self._gesture = None

    def peek(self, step: int) -> T | None:
        """The state that an undo (-1) or a redo (1) leads to, if there is one."""
        return self._states[self._index + step] if 0 <= self._index + step < len(self._states) else None

    def move(self, step: int) -> None:
        self._index, self._gesture = self._index + step, None


class _State(Enum):
    """What the host's one job is for, which decides what becomes of the user's input meanwhile."""

    IDLE = auto()  # there is no job, and input takes effect at once
    OPENING = auto()  # builds a document to open or return to; edits and drags are dropped
    EDITING = auto()  # builds an edit of the current document; edits and drags are queued
    CORRECTING = auto()  # as EDITING, when only the beats change; a further correction replaces this one
    WORKING = auto()  # runs work that builds no scene, such as a download; edits and drags are dropped


_QUEUES_INPUT = (_State.EDITING, _State.CORRECTING)


@dataclass(frozen=True)
class _Activity:
    """The host's state, with the job that it waits for and what to do when that is done."""

    state: _State
    setup: Setup | None = None  # that is being built
    document: Document | None = None  # that the setup is a state of
    on_done: Callable[[], None] = lambda: None
    job: WorkerJob | None = None
    queued_edits: dict[str, object] = field(default_factory=dict)  # new values, by the setting's name


def _refuse_download(needed: DownloadNeeded, _: Callable[[], None]) -> None:
    raise needed


class SceneHost:
    """The current scene with its document, camera and transport. A build that fails or is cancelled changes nothing."""

    def __init__(self, transport: Transport, start_job: Callable[..., WorkerJob] = WorkerJob) -> None:
        self.transport = transport
        self.scene: Scene | None = None
        self.trial: Scene | None = None  # an edit that is only being previewed, and is drawn in place of the scene
        self.build_result: BuildResult | None = None  # that the scene was made from
        self.camera = Orbit()
        self.document = Document()
        self.history = UndoHistory[tuple[Setup, Document]]()
        self.drag: Drag | None = None  # in progress
        self.selection: Selection | None = None  # on the timeline
        self.on_leave_document: Callable[[], None] = lambda: None  # called just before another document is shown
        # Called when a build needs a download, with the function that fetches it and builds again.
        self.on_download_needed: Callable[[DownloadNeeded, Callable[[], None]], None] = _refuse_download
        self.migrate_setup: Callable[[Setup], Setup] = lambda setup: setup  # from the history, to a reloaded script
        self._start_job = start_job
        self._activity = _Activity(_State.IDLE)
        self._corrected_beats = NO_BEATS
        self._preview: tuple[BuildResult, Scene] | None = None
        self._reduced_flashing: tuple[Scene, Scene] | None = None  # a scene, and its copy with less flashing
        self._queued_drags: list[Drag] = []
        self._stroke_samples: list[tuple[float, np.ndarray, np.ndarray]] = []  # song time, ray origin and direction

    @property
    def setup(self) -> Setup | None:
        """The current scene, camera, speed, loop and beats. The playhead is left out."""
        if self.scene is None:
            return None
        playback = Playback(speed=self.transport.speed, loop=self.transport.loop)
        beats = self._corrected_beats if self.scene.song.identity else None
        return Setup(type(self.scene), self.scene.settings, self.camera, playback, beats)

    @property
    def job(self) -> WorkerJob | None:
        return self._activity.job

    @property
    def pending(self) -> tuple[Setup, Document] | None:
        """The setup that is being built, and its document."""
        activity = self._activity
        return (activity.setup, activity.document) if activity.setup and activity.document else None

    @property
    def is_building(self) -> bool:
        return self.pending is not None

    @property
    def preview(self) -> Scene | None:
        """The unfinished scene that is being built, if it gives previews. It is drawn in place of the current one."""
        if not (self.job and self._activity.setup and (result := self.job.preview)):
            self._preview = None
        elif self._preview is None or self._preview[0] is not result:
            self._preview = result, result.make_scene(self._activity.setup)
        return self._preview[1] if self._preview else None

    @property
    def reduced_flashing_scene(self) -> Scene | None:
        """The scene or its trial, with its flashing limited. It is only drawn, so the settings stay as they are."""
        if (scene := self.trial or self.scene) is None or self.build_result is None or (setup := self.setup) is None:
            return None
        if self._reduced_flashing is None or self._reduced_flashing[0] is not scene:
            settings = scene.with_reduced_flashing(scene.settings)
            copy = scene if settings == scene.settings else self.build_result.make_scene(setup.with_settings(settings))
            self._reduced_flashing = scene, copy
        return self._reduced_flashing[1]

    def check_not_input(self, path: Path) -> None:
        """Refuses to write over a file that the current scene was made from."""
        if self.build_result and (setup := self.setup):
            check_not_input(path, [*setup.files(), *self.build_result.files])

    # Opening, editing and undo

    def open(self, setup: Setup, on_open: Callable[[], None] = lambda: None, document: Document | None = None) -> None:
        """Builds the setup afresh, and then plays it from its start. By default it is a new, untitled document."""

        def start() -> None:
            self._restore_view(setup)
            self.transport.pause()
            self.transport.seek(setup.playback.start)
            self.transport.play()
            self.document.baseline = self.document.baseline or self.setup
            self.record_undo_step()
            on_open()

        self._start_build(_Activity(_State.OPENING, setup, document or Document(), start))

    def edit(self, settings: Settings, gesture: Hashable = None, on_done: Callable[[], None] = lambda: None) -> None:
        """Changes the scene's settings, as one step of undo. Consecutive edits of one `gesture` make one step.

        `on_done` is called when the edit is shown, unless it had to wait for another.
        """

        def record() -> None:
            on_done()
            self.record_undo_step(gesture)

        if (setup := self.setup) is None or settings == setup.settings or type(settings) is not type(setup.settings):
            return
        activity = self._activity
        if activity.state is _State.IDLE:
            self.document.allow_streams_of_edit(setup.settings, settings)
            self._change(_State.EDITING, setup.with_settings(settings), self.document, record)
        elif activity.state in _QUEUES_INPUT and activity.setup:
            being_built = changed_values(activity.setup.settings, since=setup.settings)
            edits = changed_values(settings, since=setup.settings)
            activity.queued_edits.update({name: value for name, value in edits.items() if name not in being_built})

    @property
    def can_replace_edit(self) -> bool:
        """Whether there is no job, or only the build of an edit."""
        return self._activity.state in (_State.IDLE, _State.EDITING)

    def replace_edit(self, settings: Settings, on_done: Callable[[], None]) -> None:
        """Makes an edit at once, in place of any that is being built. Those that were waiting for that one join it."""
        newer = changed_values(settings, since=self.pending[0].settings) if self.pending else {}
        waiting: dict[str, Any] = self._activity.queued_edits | newer
        self.cancel()
        self.edit(replace(settings, **waiting), on_done=on_done)

    def keep_view(self, result: Callable[[Camera, float], Settings], scene_camera: Camera) -> None:
        """Makes the edit that `result` gives for the user's view and the playhead. It then needs no orbit."""
        if self._activity.state in (_State.IDLE, *_QUEUES_INPUT):
            self.edit(result(self.camera.apply(scene_camera), self.transport.time))
            self.camera = Orbit()

    def try_edit(self, settings: Settings | None) -> None:
        """Previews an edit that needs no build, without making it. None ends the preview."""
        self.trial = None
        if settings and self.setup and self.build_result:
            setup = self.setup.with_settings(settings)
            self.trial = self.build_result.make_scene(setup) if self.build_result.is_valid_for(setup) else None

    def set_loop(self, loop: Loop | None, gesture: Hashable = None) -> None:
        before = self.transport.loop
        self.transport.set_loop(loop)
        if self.transport.loop != before and not self.job:
            self.record_undo_step(gesture)

    def record_undo_step(self, gesture: Hashable = None) -> None:
        if setup := self.setup:
            self.history.record((setup, self.document), gesture)

    def step_history(self, step: int) -> None:
        """Undoes (-1) or redoes (1) an edit, or the opening of a document. Moving the camera is not an edit."""
        if (entry := self.history.peek(step)) and (before := self.setup) and not self.job:
            setup, document, previous_beats = self.migrate_setup(entry[0]), entry[1], self._corrected_beats
            is_correction = document is self.document and setup.settings == before.settings

            def on_done() -> None:
                self.transport.set_loop(setup.playback.loop)
                self.history.move(step)
                if is_correction and not self._corrected_beats.equals(previous_beats):
                    self._update_kept_beats(previous_beats)

            self._change(_State.EDITING if document is self.document else _State.OPENING, setup, document, on_done)

    def show(
        self, setup: Setup, result: BuildResult, scene: Scene | None = None, document: Document | None = None
    ) -> None:
        """Swaps in a built scene, and leaves the playhead and the history. Another `document` brings its own view."""
        scene, before, document = scene or result.make_scene(setup), self.setup, document or self.document
        song, is_other_document = scene.song, document is not self.document
        if is_other_document:
            self.on_leave_document()
            self.document.last_shown = before
        is_new_song = is_other_document or self.scene is None or self.scene.song.identity != song.identity
        self.scene, self.build_result, self.document, self.trial = scene, result, document, None
        self._corrected_beats = result.corrected_beats if setup.beats is None else setup.beats
        self.transport.load(result.song.sound.file if result.song.sound else None, scene.duration)
        if is_new_song:
            self.selection = None
        if is_new_song or setup.beats is None:
            document.has_own_beats = bool(song.identity) and not are_beats_saved(song, self._corrected_beats)
        if is_other_document and document.last_shown:
            self._restore_view(document.last_shown)

    def _change(self, state: _State, setup: Setup, document: Document, on_done: Callable[[], None]) -> None:
        """Shows the setup at once if the last build is valid for it, and otherwise builds it in that `state`."""
        if self.build_result and self.build_result.is_valid_for(setup):
            self.show(setup, self.build_result, document=document)
            on_done()
        else:
            self._start_build(_Activity(state, setup, document, on_done))

    def _restore_view(self, setup: Setup) -> None:
        self.camera = setup.camera
        self.transport.set_speed(setup.playback.speed)
        self.transport.set_loop(setup.playback.loop)

    # The job

    def run_job(self, function: Callable[..., object], *arguments: object, on_result: Callable[[Any], None]) -> None:
        """Starts slow work that builds no scene, with progress and cancel. Does nothing while another job runs."""
        if not self.job:
            job = self._start_job(function, *arguments)
            self._activity = _Activity(_State.WORKING, job=job, on_done=lambda: on_result(job.result))

    def poll(self) -> None:
        """Finishes the job if it is done, or raises the `UserError` that stopped it. Call this once a frame."""
        activity, self._activity = self._activity, _Activity(_State.IDLE)  # and so it stays, if the job raises
        if (job := activity.job) is None:
            if self._queued_drags:
                self.send_event(self._queued_drags.pop(0))
            return
        try:
            is_done = job.poll()
        except DownloadNeeded as needed:
            self.on_download_needed(needed, partial(self._download_and_retry, activity, needed))
            return
        if not is_done:
            self._activity = activity
            return
        if activity.setup:
            self.show(activity.setup, job.result, job.scene if isinstance(job, WarmUpJob) else None, activity.document)
        activity.on_done()
        if activity.queued_edits and self.scene:
            self.edit(replace(self.scene.settings, **activity.queued_edits))

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self._activity, self._queued_drags = _Activity(_State.IDLE), []

    def _start_build(self, activity: _Activity) -> None:
        """Builds the activity's setup. An edit of the avatars or the media alone keeps the scene's own slow work."""
        self.cancel()
        setup, result = activity.setup, self.build_result if activity.state is _State.EDITING else None
        earlier = result.data_for(setup) if result and setup else None
        job = self._start_job(rebuild, setup, earlier) if earlier else self._start_job(build, setup)
        self._activity = replace(activity, job=job)

    def _download_and_retry(self, activity: _Activity, needed: DownloadNeeded) -> None:
        if activity.setup:
            self.cancel()
            self.run_job(needed.download, on_result=lambda _: self._start_build(activity))

    # Keys and the pointer

    def send_event(self, event: Event) -> None:
        """Gives an event to the scene, which may answer with an edit, and by moving the playhead or the loop."""
        if scene := self.scene:
            transport, time = self.transport, self.transport.time
            if cue := scene.cue_for(event, Cue(time, transport.loop)):
                self.set_loop(cue.loop)
                if cue.pauses and transport.playing:
                    transport.pause()
                if cue.time != time:
                    transport.seek(cue.time) if transport.playing else transport.scrub(cue.time)
            self.edit(scene.on_event(event, time), "steering" if isinstance(event, Steer) else None)

    def end_drag(self) -> None:
        """Sends the drag in progress to the scene, or queues it while an edit is being built."""
        drag, self.drag = self.drag, None
        if drag and self._activity.state is _State.IDLE:
            self.send_event(drag)
        elif drag and self._activity.state in _QUEUES_INPUT:
            self._queued_drags.append(drag)

    @property
    def stroke(self) -> Stroke | None:
        """The stroke in progress."""
        return Stroke(*map(np.array, zip(*self._stroke_samples, strict=True))) if self._stroke_samples else None

    def extend_stroke(self, ray: Ray, is_new: bool) -> None:
        """Adds a ray at the playhead. A new stroke starts the song, and one ends if time goes back, as in a loop."""
        samples = self._stroke_samples
        if is_new:
            self.transport.play()
        if is_new or (samples and self.transport.time > samples[-1][0]):
            samples.append((self.transport.time, *ray))
        elif samples and self.transport.time < samples[-1][0]:
            self.end_stroke()

    def end_stroke(self) -> None:
        stroke, self._stroke_samples = self.stroke, []
        if stroke is not None:
            self.send_event(stroke)

    # Corrected beats

    @property
    def beats(self) -> Beats:
        """The latest beats, even while the scene is still being built on them."""
        if self._activity.state is _State.CORRECTING and self._activity.setup and self.build_result:
            return self._activity.setup.beats or self.build_result.song.beats
        return self.scene.song.beats if self.scene else NO_BEATS

    @property
    def has_corrected_beats(self) -> bool:
        return len(self._corrected_beats) > 0

    def check_correctable(self) -> None:
        if self.scene is None or not self.scene.song.identity:
            raise UserError("Only the beats of a song from a file can be corrected. Open one.")

    def correct_beats(self, beats: Beats) -> None:
        """Replaces the beats, and keeps them for the song unless the document has its own. `NO_BEATS` resets them."""
        self.check_correctable()
        if (setup := self.setup) and self._activity.state in (_State.IDLE, _State.CORRECTING):
            previous_beats, had_own_beats = self._corrected_beats, self.document.has_own_beats

            def on_done() -> None:
                self.record_undo_step()
                self._update_kept_beats(previous_beats)
                if self.document.has_own_beats and not had_own_beats:
                    log.warning("Another window has corrected this song's beats, so yours stay in this setup alone.")

            self.cancel()
            self._change(_State.CORRECTING, replace(setup, beats=beats), self.document, on_done)

    def keep_own_beats(self) -> None:
        """Stores the current beats for the song, in place of any that are kept for it."""
        if self.scene and self.scene.song.identity:
            if self.scene.settings.beats:  # those of a beats file count, though they have no correction
                self._corrected_beats = self.scene.song.beats
            save_beats(self.scene.song, self._corrected_beats)
            self.document.has_own_beats = False

    def _update_kept_beats(self, previous: Beats) -> None:
        """Stores the corrected beats for the song, only if the kept ones are `previous`, which undo can restore."""
        if self.scene and self.scene.song.identity:
            may_replace = not self.document.has_own_beats and are_beats_saved(self.scene.song, previous)
            self.document.has_own_beats = True  # and so it stays, if they cannot be written
            if may_replace:
                save_beats(self.scene.song, self._corrected_beats)
                self.document.has_own_beats = False
