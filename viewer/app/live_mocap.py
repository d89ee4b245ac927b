"""Live mocap in the window: opens the sockets that the scene's settings call for, and turns packets into poses.

A socket opens only for a stream that the user has asked for: by a flag, in the panel, or in answer to a question.
"""

import logging
import math
import time
from dataclasses import replace
from functools import lru_cache

import numpy as np

from viewer.app.host import SceneHost
from viewer.app.notices import Notices
from viewer.app.recording import Recorder
from viewer.avatar.scene import HumanoidScene
from viewer.avatar.vmc import VmcSkeleton, vmc_skeleton
from viewer.errors import UserError
from viewer.live.face import BlendShapes, mirror_shapes, shapes_to_face
from viewer.live.jitter import StreamHealth
from viewer.live.network import MocapListener, VmcSender, local_addresses
from viewer.live.performer import Calibration, LivePerformer, active_performers
from viewer.live.pose import AT_EASE, Pose, PoseSample
from viewer.motion.clip import Clip
from viewer.motion.face import Face
from viewer.motion.humanoid import humanoid_clip
from viewer.playback.engine import AudioProcess
from viewer.scene.actors import Actor, lead_actor
from viewer.scene.events import LiveInput
from viewer.scene.live import Address, Host, LiveSettings, Stream, streams_of, without_streams
from viewer.scene.protocol import Scene

log = logging.getLogger(__name__)

LISTEN_RETRY = 1.0  # seconds between tries at a busy port
SEND_RETRY = 10.0  # seconds of rest after a pose could not be sent
MAX_SEND_RATE = 70  # poses a second; all the frames of a 60 Hz screen pass


class LiveMocap:
    """The window's listener, VMC sender and recorder. Each frame calls `update`, `bodies`, `faces` and `send`."""

    def __init__(self, host: SceneHost, audio: AudioProcess, notices: Notices) -> None:
        self.recorder = Recorder(host, audio, notices)
        self.listener: MocapListener | None = None
        self.problem = ""  # why it cannot listen
        self.own_addresses: tuple[Host, ...] = ()  # this computer's, when listening began
        self._host, self._notices = host, notices
        self._performers: dict[int, LivePerformer] = {}  # by the listener's number for each sender
        self._sender: VmcSender | None = None
        self._listener_config: tuple | None = None  # the arguments of `MocapListener` that the settings call for
        self._sender_config: tuple | None = None  # the sender's address, and the listener's arguments
        self._allowed_streams = frozenset[Stream]()  # among those that the settings call for
        self._next_listen = self._last_poll = self._last_send = -math.inf  # perf_counter times

    @property
    def settings(self) -> LiveSettings | None:
        """The scene's settings, if they turn live input on."""
        settings = self._host.scene and self._host.scene.settings
        return settings if isinstance(settings, LiveSettings) and settings.live != "off" else None

    @property
    def is_listening(self) -> bool:
        return self.listener is not None

    @property
    def open_streams(self) -> list[Stream]:
        sockets = {"listening": self.listener, "sending": self._sender}
        return sorted((stream for stream in self._allowed_streams if sockets[stream.direction]), key=str)

    def update(self, now: float) -> None:
        """Opens and closes sockets to match the settings. Call this after the transport's tick at `now`."""
        self.recorder.update(now)
        self._update_consent()
        self._update_listener(now)
        self._update_sender()

    def bodies(self) -> Clip | None:
        """A humanoid clip with one frame for each performer, or one figure at ease if nobody has been heard yet.

        It reads the socket, so call it as late in a frame as possible.
        """
        if (settings := self.settings) is None:
            return None
        self._receive(settings)
        self._last_poll = now = time.perf_counter()
        poses = [self._adjust_pose(performer, performer.body.pose_at(now)) for performer in self._shown_performers()]
        poses = poses or [AT_EASE]
        return humanoid_clip(1, np.array([pose.rotations for pose in poses]), np.array([pose.hips for pose in poses]))

    def faces(self, now: float) -> tuple[Face, ...]:
        """A face for each of the latest `bodies`, or none at all. That of a sender which tracks no face is empty."""
        pairs = zip(self._shown_performers(), self._blend_shapes(now), strict=False)
        return tuple(shapes_to_face(shapes) if performer.face.is_tracked else {} for performer, shapes in pairs)

    def stream_healths(self) -> list[StreamHealth]:
        now = time.perf_counter()
        return [performer.health(now) for performer in self._shown_performers()]

    def send(self, scene: Scene, live_input: LiveInput) -> None:
        """Sends the scene's leading figure as VMC. VMC uses the avatar's own bones, so the listener gets them too."""
        is_open = self.listener or self._sender
        bones = vmc_skeleton(scene.avatar_rig) if is_open and isinstance(scene, HumanoidScene) else None
        if self.listener:
            self.listener.set_avatar_rest(bones.rest if bones else None)
        if self._sender and live_input.clock > self._last_send + 1 / MAX_SEND_RATE:
            self._last_send, body = live_input.clock, _lead_body(scene, self._host.transport.time, live_input)
            if body is None:
                return
            try:
                send_body(self._sender, body, bones, next(iter(self._blend_shapes(live_input.clock)), None))
            except UserError as error:
                self._last_send += SEND_RETRY
                log.warning(str(error))

    def recentre(self) -> None:
        """Calibrates each performer on the pose that is on show. After a slow frame, nothing newer has been read."""
        now = self._last_poll
        if not (heard := [performer for performer in self._performers.values() if not performer.health(now).is_lost]):
            raise UserError("No live performer is being heard. The panel says what to type into the sender.")
        for performer in heard:
            performer.calibration = Calibration.from_standing_pose(performer.body.pose_at(now))
        self._notices.inform("Recentred")

    def toggle_mirror(self) -> None:
        if settings := self.settings:
            self._host.edit(replace(settings, mirror=not settings.mirror))

    def toggle_recording(self) -> None:
        if self.recorder.is_recording:
            self.recorder.stop()
        elif (settings := self.settings) is None:
            raise UserError("Only live mocap can be recorded. Turn it on in the player or the jellyfish.")
        elif self._host.job is None:
            self.recorder.start(settings.count_in)

    def close(self) -> None:
        """Closes the sockets. A recording in progress stays in its journal, and is saved at the next start."""
        self.recorder.stop()
        for socket in (self.listener, self._sender):
            if socket:
                socket.close()

    def _shown_performers(self) -> list[LivePerformer]:
        return active_performers([performer for _, performer in sorted(self._performers.items())])

    def _blend_shapes(self, now: float) -> list[BlendShapes]:
        if (settings := self.settings) is None:
            return []
        faces = [performer.face.shapes_at(now) for performer in self._shown_performers()]
        return [mirror_shapes(shapes) for shapes in faces] if settings.mirror else faces

    def _adjust_pose(self, performer: LivePerformer, pose: Pose) -> Pose:
        """The pose as it is shown and recorded: calibrated, and mirrored if the settings say so."""
        pose = performer.calibration.apply(pose)
        return pose.mirrored() if self.settings and self.settings.mirror else pose

    def _receive(self, settings: LiveSettings) -> None:
        """Passes what has arrived to the performers, and new poses to the recorder."""
        try:
            for number, arrival in self.listener.poll() if self.listener else []:
                performer = self._performers.setdefault(number, LivePerformer())
                sent = performer.add(arrival)
                if isinstance(arrival, PoseSample) and sent is not None and self.recorder.is_recording:
                    self.recorder.add(number, sent - settings.latency, self._adjust_pose(performer, arrival.pose))
        except UserError as error:
            log.warning(str(error))
            self._close_listener()

    def _update_consent(self) -> None:
        """Asks about any stream that the settings call for, and that the user has not allowed for this document."""
        host, document = self._host, self._host.document
        requested = streams_of(host.scene.settings) if host.scene else frozenset()
        self._allowed_streams, withheld = requested & document.allowed_streams, requested - document.allowed_streams

        def allow() -> None:
            document.allowed_streams |= withheld

        def turn_off() -> None:
            if host.scene and host.document is document:
                host.edit(without_streams(host.scene.settings, withheld))

        if withheld:
            question = f"This setup asks for live motion: {', and '.join(sorted(map(str, withheld)))}."
            self._notices.ask("network", question, {"Keep it off": turn_off, "Allow": allow})
        else:
            self._notices.withdraw("network")

    def _allowed_address(self, direction: str) -> Address | None:
        return next((stream.address for stream in self._allowed_streams if stream.direction == direction), None)

    def _update_listener(self, now: float) -> None:
        """Reopens the listener if its settings have changed, and retries a busy port. Each problem is raised once."""
        settings = self.settings if self._allowed_address("listening") else None
        config: tuple | None = (settings.live, settings.listen_address(), settings.only_sender()) if settings else None
        if config != self._listener_config:
            self._close_listener()
            self.recorder.stop()
            self.own_addresses = local_addresses()
            self._listener_config, self._next_listen, self._performers, self.problem = config, -math.inf, {}, ""
        if config and self.listener is None and now >= self._next_listen:
            self._next_listen, earlier_problem = now + LISTEN_RETRY, self.problem
            try:
                self.listener, self.problem = MocapListener(*config), ""
                self._notices.dismiss(earlier_problem)
            except UserError as error:
                self.problem = str(error)
                if self.problem != earlier_problem:
                    raise

    def _close_listener(self) -> None:
        if self.listener:
            self.listener.close()
        self.listener = None

    def _update_sender(self) -> None:
        """Reopens the sender if its address or the listener has changed. It refuses to send to its own listener."""
        address = self._allowed_address("sending")
        if (config := (address, self._listener_config)) != self._sender_config:
            if self._sender:
                self._sender.close()
            self._sender_config, self._sender = config, None
            if address:
                if self.settings:
                    self.settings.check_not_own(address, self.own_addresses)
                self._sender = VmcSender(address)


def send_body(sender: VmcSender, body: Clip, bones: VmcSkeleton | None, shapes: BlendShapes | None = None) -> None:
    """Sends the first frame of a humanoid clip, fitted to an avatar's own `bones` if there are any."""
    if bones:
        sender.send(Pose(*bones.local_pose(body.world_pose())), shapes, bones.rest)
    else:
        sender.send(Pose(body.rotations[0], body.translations[0, 0]), shapes)


def _lead_body(scene: Scene, time: float, live_input: LiveInput) -> Clip | None:
    """A clip whose first frame is the pose to send: the live performer's, or else the lead actor's, if any."""
    if isinstance(scene.settings, LiveSettings) and scene.settings.live != "off":
        return live_input.bodies
    lead = _lead_actor(scene)
    return lead.clip(np.array([scene.available_time(time)])) if lead and lead.motion else None


@lru_cache(1)  # since it is needed in every frame
def _lead_actor(scene: Scene) -> Actor | None:
    return lead_actor(scene.actors())
