"""Sample files for tests: where the stored ones are, and functions that write more."""

from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

ODD = Path(__file__).parents[1] / "data" / "odd"
CASES = ODD.parent / "cases"
PLAIN = ODD / "plain.bvh"
MOTION, MUSIC = (Path(__file__).parents[3] / "shared" / "data" / kind for kind in ("motion", "music"))
VERSION1 = Path(__file__).parents[1] / "data" / "version1"

needs_real_takes = pytest.mark.skipif(not MOTION.is_dir(), reason="real takes are not beside the checkout")
needs_real_songs = pytest.mark.skipif(not MUSIC.is_dir(), reason="real songs are not beside the checkout")

ASF = """:version 1.10
:units
  length 0.45
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    name upper
    direction 0 1 0
    length 4
    axis 0 0 90 XYZ
    dof rx ry
    limits (-180 180)
           (-180 180)
  end
  begin
    name lower
    direction 0 1 0
    length 2
    axis 0 0 0 XYZ
    dof rz
  end
:hierarchy
  begin
    root upper
    upper lower
  end
"""
AMC = """:FULLY-SPECIFIED
:DEGREES
1
root 1 2 3 0 0 0
upper 0 0
lower 0
2
root 0 0 0 0 0 0
upper 0 90
lower 0
3
root 0 0 0 90 0 90
upper 0 0
lower 45
"""


def written(path, text):
    """Writes `text` with its line ends as they are, and returns `path`."""
    path.write_text(text, encoding="utf-8", newline="")
    return path


def clicks(times, seconds, rate):
    """A mono wave of `seconds`, with a click of 10 ms at each of `times`."""
    wave = np.zeros(round(seconds * rate))
    burst = 0.8 * np.cos(np.arange(rate // 100) * 2 * np.pi * 2000 / rate)
    for time in times:
        wave[round(time * rate) :][: len(burst)] = burst
    return wave


def onsets(wave, rate, level=0.25):
    """The times at which `wave` passes `level` after a tenth of a second below it."""
    loud = np.flatnonzero(np.abs(wave) > level)
    return loud[np.diff(loud, prepend=-rate) > rate // 10] / rate


def write_click_track(folder, times, seconds, rate=48000):
    """Writes a song of clicks and its beats file, and returns both paths."""
    soundfile.write(folder / "clicks.wav", clicks(times, seconds, rate), rate)
    rows = "".join(f"{time:.4f}\t{index % 4 + 1}\n" for index, time in enumerate(times))
    return folder / "clicks.wav", written(folder / "clicks.beats", rows)


def encode(path, codec, wave, rate, options=None):
    """Writes a mono `wave` through one of FFmpeg's encoders."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(wave[None].astype("f4"), "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return path
