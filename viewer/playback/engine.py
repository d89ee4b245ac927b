"""The audio engine, and the process that it runs in.

It needs a process of its own because drawing holds the GIL for far longer than an audio buffer lasts. The app holds an
`AudioProcess`, which sends commands down a pipe to the `AudioEngine` in the other process.
"""

import gc
import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from viewer.music.sound import map_samples
from viewer.playback import device
from viewer.playback.clock import AudioClock, DelayLockedLoop, TimeMapping
from viewer.playback.device import OutputDevice, OutputStream, RenderCallback
from viewer.playback.voice import NO_SAMPLES, Fade, Voice

VOICE_COUNT = 2
# In seconds:
STALL_TIMEOUT = 2.0  # with no callback, after which a device counts as lost, though its stream says it is active
DEVICE_TIMEOUT = 15.0  # for which playback waits for a lost device, before it goes on in silence
RETRY_INTERVAL = 1.0  # between attempts to open a device while playback waits
SILENT_RETRY_INTERVAL = 5.0  # between attempts while it plays in silence
DEFAULT_POLL_INTERVAL = 2.0  # between checks of the system's default device; on Windows `soundcard` leaks at each
SUPERVISE_INTERVAL = 0.05
MIN_RESTART_INTERVAL = 2.0  # between starts of an audio process that keeps dying


@dataclass(frozen=True)
class AudioStatus:
    """The state of the output, for the user."""

    device: str = ""  # empty while there is no sound
    device_names: tuple[str, ...] = ()  # all that the user could choose
    latency: float = 0.0  # seconds
    problem: str = ""  # a message, or empty


class AudioProcess:
    """The app's handle on the audio process. It restarts the process if that dies, and restores its state."""

    def __init__(self, device_name: str = "", device_timeout: float = DEVICE_TIMEOUT) -> None:
        self._device_timeout = device_timeout
        self._context = multiprocessing.get_context("spawn")
        self.clock = AudioClock(self._context.RawArray("d", 2))
        self.status = AudioStatus()
        self._last_commands: dict[tuple[str, int], Any] = {("device", 0): device_name}  # by command and voice
        self._start()

    def cue(self, samples_file: Path | None, mapping: TimeMapping, voice: int = 0) -> None:
        """Schedules a file of samples, or silence, to play along `mapping` on one voice."""
        self._send("cue", (samples_file, mapping), voice)

    def fade(self, fade: Fade, voice: int) -> None:
        self._send("fade", fade, voice)

    def set_volume(self, gain: float) -> None:
        self._send("volume", gain)

    def set_device(self, name: str) -> None:
        """Reopens the output on that device, which also refreshes the list of devices."""
        self._send("device", name)

    def poll(self) -> None:
        """Updates `status`, and restarts the process if a driver has crashed it. Call it each frame."""
        try:
            while self._connection.poll():
                self.status = self._connection.recv()
        except (EOFError, OSError):
            if time.perf_counter() > self._start_time + MIN_RESTART_INTERVAL:
                self.close()
                self._start()

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        self._connection, child_end = self._context.Pipe()
        arguments = (child_end, self.clock.shared, self._last_commands["device", 0], self._device_timeout)
        self._process = self._context.Process(target=_run_engine, args=arguments, name="audio", daemon=True)
        self._process.start()
        self._start_time = time.perf_counter()
        child_end.close()
        for command, voice in sorted(self._last_commands.keys() - {("device", 0)}, reverse=True):  # gains before cues
            self._send(command, self._last_commands[command, voice], voice)

    def _send(self, command: str, value: Any, voice: int = 0) -> None:
        self._last_commands[command, voice] = value
        with suppress(OSError):  # `poll` will start another process
            self._connection.send((command, value, voice))


class AudioEngine:
    """Mixes the voices into an output stream, drives the clock from it, and keeps some stream running.

    When the device is lost, device time stands still while the engine tries to reopen it. After `device_timeout`
    seconds, or if there was no device to begin with, a silent stream keeps time instead. The callables are for tests.
    """

    def __init__(
        self,
        clock: AudioClock,
        open_output: Callable[[str, RenderCallback], OutputDevice] = device.open_device,
        open_silent: Callable[[RenderCallback], OutputStream] = device.SilentStream,
        now: Callable[[], float] = time.perf_counter,
        device_timeout: float = DEVICE_TIMEOUT,
        default_device: Callable[[], object] = device.default_device_id,
    ) -> None:
        self.voices = [Voice() for _ in range(VOICE_COUNT)]
        self.status = AudioStatus()
        self._clock, self._clock_loop, self._device_timeout = clock, DelayLockedLoop(clock), device_timeout
        self._open_output, self._open_silent, self._now = open_output, open_silent, now
        self._default_device = default_device
        self._stream: OutputStream | None = None  # the device's
        self._silent_stream: OutputStream | None = None
        self._requested, self._must_reopen = "", False
        self._default_at_open: object = None
        self._next_default_poll = self._last_callback = self._next_attempt = self._wait_until = -math.inf

    def set_device(self, name: str) -> None:
        """Makes the next `supervise` open that device, or the system's default if the name is empty."""
        self._requested, self._must_reopen = name, True

    def supervise(self) -> None:
        """Opens, reopens or replaces the stream as needed. Call it several times a second."""
        is_lost = self._stream is not None and self._now() - self._last_callback > STALL_TIMEOUT
        if is_lost or self._must_reopen or self._has_default_changed():
            self._must_reopen, self._next_attempt = False, -math.inf
            if is_lost:
                self._wait_until = self._now() + self._device_timeout
                self.status = AudioStatus(problem="The sound device was lost. Waiting for it to come back.")
            stream, self._stream = self._stream, None
            if stream is not None:
                with suppress(Exception):  # a stream whose device has gone may fail to close
                    stream.close()
        if self._stream is None and self._now() >= self._next_attempt:
            self._try_device()
        if self._stream is None and self._silent_stream is None and self._now() >= self._wait_until:
            self._silent_stream = self._start(self._open_silent(self._render))

    def _has_default_changed(self) -> bool:
        """Whether to follow a new default device, as when headphones are plugged in. The user's own choice stays."""
        is_users_choice = device.is_same_device(self.status.device, self._requested)
        if self._stream is None or self._now() < self._next_default_poll or is_users_choice:
            return False
        self._next_default_poll = self._now() + DEFAULT_POLL_INTERVAL
        return self._default_device() not in (None, self._default_at_open)

    def _try_device(self) -> None:
        try:
            output = self._open_output(self._requested, self._render)
            if self._silent_stream is not None:
                self._silent_stream.close()
                self._silent_stream = None
            self._stream, self._default_at_open = output.stream, self._default_device()
            self._start(output.stream)
        except device.NoSoundError as error:
            is_waiting = self._now() < self._wait_until
            interval = RETRY_INTERVAL if is_waiting else SILENT_RETRY_INTERVAL
            self._next_attempt = math.inf if isinstance(error, device.NoPortAudioError) else self._now() + interval
            if not is_waiting:
                self.status = AudioStatus(problem=f"Playing without sound. {error}")
            return
        is_fallback = self._requested and not device.is_same_device(output.name, self._requested)
        problem = f"{self._requested} is not available, so the sound goes to {output.name}." if is_fallback else ""
        self.status = AudioStatus(output.name, output.device_names, output.stream.latency, problem)

    def _start(self, stream: OutputStream) -> OutputStream:
        self._clock_loop = DelayLockedLoop(self._clock, stream.latency)
        self._last_callback = self._now()
        with suppress(Exception):  # a stream that cannot start never calls back, and so counts as lost
            stream.start()
        return stream

    def _render(self, frames: int, dac_time: float, stream_time: float, underflow: bool) -> np.ndarray:
        """The audio callback."""
        first, self._last_callback = self._clock.frames_written, self._now()
        self._clock_loop.on_block(self._last_callback, frames, dac_time, stream_time, underflow)
        return np.sum([voice.render(first, frames) for voice in self.voices], axis=0).clip(-1, 1)


def _run_engine(connection: Connection, shared_clock: Any, device_name: str, device_timeout: float) -> None:
    """The audio process's main function. It supervises the engine, and reports each change of status."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # ALSA reports every probe and underrun there
    engine = AudioEngine(AudioClock(shared_clock), device_timeout=device_timeout)
    engine.set_device(device_name)
    gc.freeze()  # keeps collections short
    threading.Thread(target=_handle_commands, args=(connection, engine), daemon=True).start()
    reported = AudioStatus()
    while True:
        engine.supervise()
        if engine.status != reported:
            connection.send(reported := engine.status)
        time.sleep(SUPERVISE_INTERVAL)


def _handle_commands(connection: Connection, engine: AudioEngine) -> None:
    """Carries out commands until the main process ends, however it does, and then ends this one."""
    loaded: dict[int, tuple[Path | None, np.ndarray]] = {}  # each voice's file and samples
    try:
        while True:
            match connection.recv():
                case "volume", gain, _:
                    for voice in engine.voices:
                        voice.volume = gain
                case "device", name, _:
                    engine.set_device(name)
                case "fade", fade, index:
                    engine.voices[index].fade = fade
                case "cue", (file, mapping), index:
                    if index not in loaded or file != loaded[index][0]:
                        loaded[index] = file, NO_SAMPLES
                        with suppress(OSError, ValueError):  # the cache has been emptied
                            loaded[index] = file, map_samples(file) if file else NO_SAMPLES
                    engine.voices[index].cue(loaded[index][1], mapping)
    finally:
        os._exit(0)
