"""Audio output devices: a PortAudio stream, or a silent stream that keeps time when there is no device."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from viewer.music.sound import SAMPLE_RATE

BLOCK_FRAMES = 512
LATENCY = 0.06  # seconds requested: safe on a busy machine, and short enough to scrub by ear
MME_NAME_LENGTH = 31  # characters to which Windows's MME cuts a device's name

RenderCallback = Callable[[int, float, float, bool], np.ndarray]
"""Takes a frame count, and PortAudio's DAC time, stream time and underflow flag. Returns float32 audio (frames, 2)."""


class NoSoundError(Exception):
    """No output device can be opened. The message says why, and how to get sound."""


class NoPortAudioError(NoSoundError):
    """PortAudio is not installed, so there is no use in trying again."""


class OutputStream(Protocol):
    """What the engine needs of `sounddevice.OutputStream`."""

    @property
    def latency(self) -> float: ...
    def start(self) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class OutputDevice:
    """A device that has been opened."""

    stream: OutputStream  # not yet started
    name: str
    device_names: tuple[str, ...]  # all that the user could choose


def open_device(requested: str, render: RenderCallback) -> OutputDevice:
    """Opens the `requested` device, or else the system's default. It restarts PortAudio, so close any other first."""
    sounddevice = _restart_portaudio()

    def callback(output: np.ndarray, frames: int, times: Any, status: Any) -> None:
        audio = render(frames, times.outputBufferDacTime, times.currentTime, status.output_underflow)
        output[:] = audio if output.shape[1] == 2 else audio.mean(axis=1, keepdims=True)

    problem = "No sound device was found"
    for api, extra_settings in _host_apis(sounddevice):
        # Only one host API's devices are listed, or Windows would show each four times.
        devices = [sounddevice.query_devices(index) for index in api["devices"]]
        outputs = {device["name"]: device for device in devices if device["max_output_channels"]}
        candidates = [device for name, device in outputs.items() if is_same_device(name, requested)]
        candidates += [device for device in devices if device["index"] == api["default_output_device"]]
        options = {"dtype": "float32", "latency": LATENCY, "callback": callback, "extra_settings": extra_settings}
        for device in candidates:
            try:
                channels = min(2, device["max_output_channels"])
                stream = sounddevice.OutputStream(SAMPLE_RATE, BLOCK_FRAMES, device["index"], channels, **options)
                return OutputDevice(stream, device["name"], tuple(outputs))
            except sounddevice.PortAudioError as error:
                problem = f"The sound device would not open ({error.args[0]})"
    raise NoSoundError(f"{problem}. Connect one or start the sound server, and the sound will join in.")


def is_same_device(name: str, other_name: str) -> bool:
    """Whether two names mean one device. Either may have been cut short by MME."""
    shorter, longer = sorted((name, other_name), key=len)
    return shorter == longer or shorter == longer[:MME_NAME_LENGTH]


def default_device_id() -> object:
    """An identifier of the system's default output. PortAudio notices a change of default only as it starts.

    It is None on Linux, whose sound servers move a stream themselves, and whenever the system gives no answer.
    """
    if sys.platform in ("win32", "darwin"):
        with suppress(Exception):  # as when there is no device; each system's errors have their own classes
            import soundcard

            return soundcard.default_speaker().id
    return None


def _host_apis(sounddevice: Any) -> list[tuple[dict[str, Any], object]]:
    """The host APIs to try in turn, with their settings. WASAPI precedes Windows's default, MME, which adds latency."""
    try:
        apis = sounddevice.query_hostapis()
        default = apis[sounddevice.query_devices(kind="output")["hostapi"]]
    except sounddevice.PortAudioError:
        return []
    # Without the conversion, WASAPI takes only the rate and the channels that the system mixes at.
    wasapi = [(api, sounddevice.WasapiSettings(auto_convert=True)) for api in apis if "WASAPI" in api["name"]]
    return [*wasapi, (default, None)]


def _restart_portaudio() -> Any:
    """Returns `sounddevice` newly initialised. Only then does PortAudio list devices and find a new sound server."""
    was_started = "sounddevice" in sys.modules
    try:
        import sounddevice

        if was_started:
            if sounddevice._initialized:
                sounddevice._terminate()
            sounddevice._initialize()
    except OSError:
        advice = "On Debian or Ubuntu, run `sudo apt install libportaudio2`, then start Beatstage again"
        raise NoPortAudioError(f"PortAudio is not installed. {advice}.") from None
    except Exception as error:  # importing also starts PortAudio, and its error class is lost with the module
        raise NoSoundError(f"The sound system would not start ({error}). Check the sound server.") from None
    return sounddevice


class SilentStream:
    """An `OutputStream` that renders audio at the pace of the system's clock, and discards it."""

    latency = LATENCY

    def __init__(self, render: RenderCallback) -> None:
        self._render = render
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        due = time.perf_counter()
        while not self._closed.wait(due - time.perf_counter()):
            now = time.perf_counter()
            if underflow := now > due + LATENCY:  # as after the computer has slept
                due = now
            self._render(BLOCK_FRAMES, due + LATENCY, now, underflow)
            due += BLOCK_FRAMES / SAMPLE_RATE
