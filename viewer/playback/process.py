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

import numpy as np

from viewer.music.sound import map_samples
from viewer.playback.clock import CardClock
from viewer.playback.course import Course
from viewer.playback.engine import PATIENCE, Engine, SoundStatus
from viewer.playback.voice import NO_SAMPLES, Fade

SUPERVISE_EVERY = 0.05  # seconds
RESTART_EVERY = 2.0  # seconds at least, should the process keep dying


class AudioProcess:
    def __init__(self, device: str = "", patience: float = PATIENCE) -> None:
        self._patience = patience
        self._context = multiprocessing.get_context("spawn")
        self.clock = CardClock(self._context.RawArray("d", 2))
        self.status = SoundStatus()
        self._latest: dict[tuple[str, int], Any] = {("device", 0): device}  # by kind and voice, for a new process
        self._start()

    def cue(self, samples_file: Path | None, course: Course, voice: int = 0) -> None:
        self._send("cue", (samples_file, course), voice)

    def fade(self, fade: Fade, voice: int) -> None:
        self._send("fade", fade, voice)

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
        arguments = (theirs, self.clock.shared, self._latest["device", 0], self._patience)
        self._process = self._context.Process(target=_serve, args=arguments, name="audio", daemon=True)
        self._process.start()
        self._started = time.perf_counter()
        theirs.close()
        for kind, voice in sorted(self._latest.keys() - {("device", 0)}, reverse=True):  # gains before cues
            self._send(kind, self._latest[kind, voice], voice)

    def _send(self, kind: str, value: Any, voice: int = 0) -> None:
        self._latest[kind, voice] = value
        with suppress(OSError):  # `poll` will start another process
            self._connection.send((kind, value, voice))


def _serve(connection: Connection, shared: Any, device: str, patience: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # ALSA reports every probe and underrun there
    engine = Engine(CardClock(shared), patience=patience)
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
    mapped: dict[int, tuple[Path | None, np.ndarray]] = {}  # by voice
    try:
        while True:
            match connection.recv():
                case "volume", gain, _:
                    for each in engine.voices:
                        each.volume = gain
                case "device", name, _:
                    engine.choose(name)
                case "fade", fade, voice:
                    engine.voices[voice].fade = fade
                case "cue", (file, course), voice:
                    if voice not in mapped or file != mapped[voice][0]:
                        mapped[voice] = file, NO_SAMPLES
                        with suppress(OSError, ValueError):  # the cache was emptied under us
                            mapped[voice] = file, map_samples(file) if file else NO_SAMPLES
                    engine.voices[voice].cue(mapped[voice][1], course)
    finally:
        os._exit(0)
