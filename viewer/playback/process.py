"""The audio process and the handle on it. Drawing holds the GIL for far longer than a sound buffer lasts."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from viewer.music.sound import map_samples
from viewer.playback.clock import CardClock
from viewer.playback.course import Course
from viewer.playback.engine import Engine, SoundStatus
from viewer.playback.voice import NO_SAMPLES

SUPERVISE_EVERY = 0.05  # seconds
RESTART_EVERY = 2.0  # seconds at least, should the process keep dying


class AudioProcess:
    def __init__(self, device: str = "") -> None:
        self._context = multiprocessing.get_context("spawn")
        self.clock = CardClock(self._context.RawArray("d", 2))
        self.status = SoundStatus()
        self._latest: dict[str, Any] = {"device": device}  # each kind of command, to brief a new process
        self._start()

    def cue(self, samples_file: Path | None, course: Course) -> None:
        self._send("cue", (samples_file, course))

    def set_volume(self, gain: float) -> None:
        self._send("volume", gain)

    def set_device(self, name: str) -> None:
        """Opens that device afresh, which also lists the devices again."""
        self._send("device", name)

    def poll(self) -> None:
        """Takes in news, and replaces the process if a driver has brought it down. Call this once a frame."""
        try:
            while self._connection.poll():
                self.status = self._connection.recv()
        except (EOFError, OSError):
            if time.perf_counter() > self._started + RESTART_EVERY:
                self.close()
                self._start()

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        self._connection, theirs = self._context.Pipe()
        arguments = (theirs, self.clock.shared, self._latest["device"])
        self._process = self._context.Process(target=_serve, args=arguments, name="audio", daemon=True)
        self._process.start()
        self._started = time.perf_counter()
        theirs.close()
        for kind in sorted(self._latest.keys() - {"device"}, reverse=True):
            self._send(kind, self._latest[kind])

    def _send(self, kind: str, value: Any) -> None:
        self._latest[kind] = value
        with suppress(OSError):  # `poll` will start another process
            self._connection.send((kind, value))


def _serve(connection: Connection, shared: Any, device: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # ALSA reports every probe and underrun there
    engine = Engine(CardClock(shared))
    engine.choose(device)
    gc.freeze()  # keeps collections short
    threading.Thread(target=_obey, args=(connection, engine), daemon=True).start()
    reported = SoundStatus()
    while True:
        engine.supervise()
        if engine.status != reported:
            connection.send(reported := engine.status)
        time.sleep(SUPERVISE_EVERY)


def _obey(connection: Connection, engine: Engine) -> None:
    """Carries out commands until the main process ends, however it does, and then ends this one."""
    mapped, samples = None, NO_SAMPLES
    try:
        while True:
            match connection.recv():
                case "volume", gain:
                    engine.voice.volume = gain
                case "device", name:
                    engine.choose(name)
                case "cue", (file, course):
                    if file != mapped:
                        mapped, samples = file, NO_SAMPLES
                        with suppress(OSError, ValueError):  # the cache was emptied under us
                            samples = map_samples(file) if file else NO_SAMPLES
                    engine.voice.cue(samples, course)
    finally:
        os._exit(0)
