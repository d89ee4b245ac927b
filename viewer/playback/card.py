"""Output streams: PortAudio's, and a silent one that keeps time when there is no card."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from viewer.music.sound import RATE

BLOCK = 512  # frames
LATENCY = 0.06  # seconds asked for: safe on a busy machine, and short enough to scrub by ear
MME_NAME_LENGTH = 31

Fill = Callable[[int, float, float, bool], np.ndarray]
"""From a count of frames, PortAudio's DAC and stream times, and whether it ran dry, to sound (frames, 2)."""


class NoSoundError(Exception):
    """The message says why, and how to get sound."""


class NoPortAudioError(NoSoundError):
    """Unlike a missing card, this will not mend itself."""


class Stream(Protocol):
    @property
    def latency(self) -> float: ...
    def start(self) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class OpenCard:
    stream: Stream  # not yet started
    name: str
    choices: tuple[str, ...]


def open_card(wanted: str, fill: Fill) -> OpenCard:
    """Opens the device of that name if it is there, and otherwise the system's own. Close other streams first."""
    sounddevice = _fresh_portaudio()

    def callback(output: np.ndarray, frames: int, times: Any, status: Any) -> None:
        sound = fill(frames, times.outputBufferDacTime, times.currentTime, status.output_underflow)
        output[:] = sound if output.shape[1] == 2 else sound.mean(axis=1, keepdims=True)

    problem = "No sound device was found"
    for api, extra_settings in _host_apis(sounddevice):
        # Those of one host API, or Windows would list each device four times.
        listed = [sounddevice.query_devices(index) for index in api["devices"]]
        devices = {device["name"]: device for device in listed if device["max_output_channels"]}
        chosen = [device for name, device in devices.items() if is_called(name, wanted)]
        for device in [*chosen, *(device for device in listed if device["index"] == api["default_output_device"])]:
            try:
                channels = min(2, device["max_output_channels"])
                options = {
                    "dtype": "float32",
                    "latency": LATENCY,
                    "callback": callback,
                    "extra_settings": extra_settings,
                }
                stream = sounddevice.OutputStream(RATE, BLOCK, device["index"], channels, **options)
                return OpenCard(stream, device["name"], tuple(devices))
            except sounddevice.PortAudioError as error:
                problem = f"The sound device would not open ({error.args[0]})"
    raise NoSoundError(f"{problem}. Connect one or start the sound server, and the sound will join in.")


def is_called(name: str, wanted: str) -> bool:
    """Whether a device's `name` is the `wanted` one. Either may be as Windows's MME gives it, which is cut short."""
    shorter, longer = sorted((name, wanted), key=len)
    return shorter == longer or shorter == longer[:MME_NAME_LENGTH]


def system_device() -> object:
    """Something that changes when the system's default output does, which PortAudio notices only as it starts.

    It is None on Linux, whose sound servers move a stream themselves, and while the system will not say.
    """
    if sys.platform in ("win32", "darwin"):
        with suppress(Exception):  # as when there is no device; each system's errors have their own classes
            import soundcard

            return soundcard.default_speaker().id
    return None


def _host_apis(sounddevice: Any) -> list[tuple[dict[str, Any], object]]:
    """Those to try, with their settings. Windows's default is MME, an older layer over WASAPI with more delay."""
    try:
        apis = sounddevice.query_hostapis()
        usual = apis[sounddevice.query_devices(kind="output")["hostapi"]]
    except sounddevice.PortAudioError:
        return []
    # Without the conversion, WASAPI takes only the rate and the channels that the system mixes at.
    wasapi = [(api, sounddevice.WasapiSettings(auto_convert=True)) for api in apis if "WASAPI" in api["name"]]
    return [*wasapi, (usual, None)]


def _fresh_portaudio() -> Any:
    """PortAudio lists devices only as it starts, and must start again after a sound server has."""
    started = "sounddevice" in sys.modules
    try:
        import sounddevice
    except OSError:
        cure = "On Debian or Ubuntu, run `sudo apt install libportaudio2`, then start Beatstage again"
        raise NoPortAudioError(f"PortAudio is not installed. {cure}.") from None
    except Exception as error:  # importing also starts PortAudio, and its error class is lost with the module
        raise NoSoundError(f"The sound system would not start ({error}). Check the sound server.") from None
    if started:
        try:
            if sounddevice._initialized:
                sounddevice._terminate()
            sounddevice._initialize()
        except sounddevice.PortAudioError as error:
            raise NoSoundError(f"The sound system would not start ({error}). Check the sound server.") from None
    return sounddevice


class SilentStream:
    """Asks for sound at the pace of the system's clock, and drops it."""

    latency = LATENCY

    def __init__(self, fill: Fill) -> None:
        self._fill = fill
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
            if late := now > due + LATENCY:  # as after the computer has slept
                due = now
            self._fill(BLOCK, due + LATENCY, now, late)
            due += BLOCK / RATE
