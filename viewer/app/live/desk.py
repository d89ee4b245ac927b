"""Keeps the sockets in line with the scene's settings, and turns what arrives into bodies and faces.

A socket opens only for a stream that the user has asked for, by a flag, in the panel or in answer to a question.
"""

import logging
import math
import time
from dataclasses import replace

import numpy as np

from viewer.app.live.recorder import Recorder
from viewer.app.notices import Notices
from viewer.app.stage import Stage
from viewer.avatar.own_bones import own_bones
from viewer.avatar.scene import HumanoidScene
from viewer.errors import UserError
from viewer.live.calibration import Calibration
from viewer.live.face import Shapes, as_face, mirrored
from viewer.live.jitter import Health
from viewer.live.network import Listener, VmcSender, own_hosts
from viewer.live.performer import Performer, on_stage
from viewer.live.pose import AT_EASE, Arrival, Pose
from viewer.motion.clip import Clip
from viewer.motion.face import Face
from viewer.motion.humanoid import humanoid_clip
from viewer.playback.process import AudioProcess
from viewer.scene.live import Address, Host, LiveSettings, Stream, streams_of, without_streams
from viewer.scene.protocol import Present, Scene

log = logging.getLogger(__name__)

RETRY = 1.0  # seconds between tries at a busy port
MOST_SENT = 70  # poses a second; a 60 Hz screen's frames all pass


class LiveDesk:
    def __init__(self, stage: Stage, audio: AudioProcess, notices: Notices) -> None:
        self.recorder = Recorder(stage, audio, notices)
        self.listener: Listener | None = None
        self.problem = ""  # with listening
        self.hosts: tuple[Host, ...] = ()  # this computer's, as of when listening began
        self._stage, self._notices = stage, notices
        self._performers: dict[int, Performer] = {}
        self._wanted: tuple | None = None  # what the listener was made from
        self._target: tuple | None = None  # likewise for the sender
        self._sender: VmcSender | None = None
        self._allowed = frozenset[Stream]()  # of those that the settings call for
        self._next_try = self._sent = -math.inf

    @property
    def settings(self) -> LiveSettings | None:
        """The scene's, if it is live."""
        settings = self._stage.scene and self._stage.scene.settings
        return settings if isinstance(settings, LiveSettings) and settings.live != "off" else None

    @property
    def is_listening(self) -> bool:
        return self.listener is not None

    @property
    def open_streams(self) -> list[Stream]:
        is_open = {"listening": self.listener, "sending": self._sender}
        return sorted((stream for stream in self._allowed if is_open[stream.direction]), key=str)

    def update(self, now: float) -> None:
        """Call this once a frame, after the transport's tick at `now`."""
        self.recorder.update(now)
        self._follow_consent()
        self._follow_listening(now)
        self._follow_sending()

    def bodies(self) -> Clip | None:
        """As late as can be in a frame. With nobody heard yet, one figure waits at ease."""
        if self.settings is None:
            return None
        self._take_news()
        now = time.perf_counter()
        poses = [self._shown(each, each.body.pose_at(now)) for each in self._present()] or [AT_EASE]
        return humanoid_clip(1, np.array([pose.rotations for pose in poses]), np.array([pose.hips for pose in poses]))

    def faces(self, now: float) -> tuple[Face, ...]:
        """One for each of the `bodies` just given, or none."""
        return tuple(as_face(shapes) for shapes in self._shapes(now))

    def healths(self) -> list[Health]:
        now = time.perf_counter()
        return [each.health(now) for each in self._present()]

    def send(self, scene: Scene, present: Present) -> None:
        """VMC carries a model's own bones, so both ends of the desk learn here which avatar is on show."""
        is_open = self.listener or self._sender
        bones = own_bones(scene.costume) if is_open and isinstance(scene, HumanoidScene) else None
        if self.listener:
            self.listener.expect(bones.rest if bones else None)
        if self._sender and present.clock > self._sent + 1 / MOST_SENT:
            self._sent, body = present.clock, scene.body(self._stage.transport.time, present)
            if body is None:
                return
            shapes = next(iter(self._shapes(present.clock)), None)
            try:
                if bones:
                    self._sender.send(Pose(*bones.posed(body.world_pose())), shapes, bones.rest)
                else:
                    self._sender.send(Pose(body.rotations[0], body.translations[0, 0]), shapes)
            except UserError as error:
                self._sent += 10 * RETRY
                log.warning(str(error))

    def recentre(self) -> None:
        now = time.perf_counter()
        for performer in self._heard():
            performer.calibration = Calibration.of(performer.body.pose_at(now))
        self._notices.tell("Recentred")

    def toggle_mirror(self) -> None:
        if settings := self.settings:
            self._stage.edit(replace(settings, mirror=not settings.mirror))

    def toggle_recording(self) -> None:
        if self.recorder.is_recording:
            self.recorder.stop()
        elif (settings := self.settings) is None:
            raise UserError("Only live mocap can be recorded. Turn it on in the player or the jellyfish.")
        elif self._stage.job is None:
            self.recorder.start(settings.count_in)

    def close(self) -> None:
        """A recording that is under way is saved at the next start."""
        self.recorder.stop()
        for each in (self.listener, self._sender):
            if each:
                each.close()

    def _heard(self) -> list[Performer]:
        now = time.perf_counter()
        if heard := [each for each in self._performers.values() if not each.health(now).is_lost]:
            return heard
        raise UserError("No live performer is being heard. The panel says what to type into the sender.")

    def _present(self) -> list[Performer]:
        return on_stage([each for _, each in sorted(self._performers.items())])

    def _shapes(self, now: float) -> list[Shapes]:
        if (settings := self.settings) is None:
            return []
        shapes = [each.face.shapes_at(now) for each in self._present()]
        return [mirrored(each) for each in shapes] if settings.mirror else shapes

    def _shown(self, performer: Performer, pose: Pose) -> Pose:
        pose = performer.calibration.applied(pose)
        return pose.mirrored() if self.settings and self.settings.mirror else pose

    def _take_news(self) -> None:
        try:
            for number, arrival in self.listener.poll() if self.listener else []:
                performer = self._performers.setdefault(number, Performer())
                stamp = performer.add(arrival)
                if isinstance(arrival, Arrival) and stamp is not None and self.settings and self.recorder.is_recording:
                    self.recorder.add(number, stamp - self.settings.latency, self._shown(performer, arrival.pose))
        except UserError as error:
            log.warning(str(error))
            self._stop_listening()

    def _follow_consent(self) -> None:
        stage, document = self._stage, self._stage.document
        called_for = streams_of(stage.scene.settings) if stage.scene else frozenset()
        self._allowed, withheld = called_for & document.allowed_streams, called_for - document.allowed_streams

        def allow() -> None:
            document.allowed_streams |= withheld

        def turn_off() -> None:
            if stage.scene and stage.document is document:
                stage.edit(without_streams(stage.scene.settings, withheld))

        if withheld:
            question = f"This setup asks for live motion: {', and '.join(sorted(map(str, withheld)))}."
            self._notices.ask("network", question, {"Keep it off": turn_off, "Allow": allow})
        else:
            self._notices.withdraw("network")

    def _address_for(self, direction: str) -> Address | None:
        return next((stream.address for stream in self._allowed if stream.direction == direction), None)

    def _follow_listening(self, now: float) -> None:
        settings = self.settings if self._address_for("listening") else None
        wanted: tuple | None = (settings.live, settings.listener(), settings.only_sender()) if settings else None
        if wanted != self._wanted:
            self._stop_listening()
            self.recorder.stop()
            self.hosts = own_hosts()
            self._wanted, self._next_try, self._performers, self.problem = wanted, -math.inf, {}, ""
        if self._wanted and self.listener is None and now >= self._next_try:
            self._next_try, before = now + RETRY, self.problem
            try:
                self.listener, self.problem = Listener(*self._wanted), ""
                self._notices.dismiss(before)
            except UserError as error:
                self.problem = str(error)
                if self.problem != before:
                    raise

    def _stop_listening(self) -> None:
        if self.listener:
            self.listener.close()
        self.listener = None

    def _follow_sending(self) -> None:
        target = self._address_for("sending")
        if (target, self._wanted) != self._target:
            if self._sender:
                self._sender.close()
            self._target, self._sender = (target, self._wanted), None
            if target:
                if self.settings:
                    self.settings.check_not_own(target, self.hosts)
                self._sender = VmcSender(target)
