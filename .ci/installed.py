"""Checks the installed `beatstage` as a new user would, from an empty working folder. `.ci/wheel` runs it."""

import platform
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import soundfile

import viewer.api

SECONDS = 4


def beatstage(*words: object) -> None:
    subprocess.run([Path(sys.executable).with_name("beatstage"), *map(str, words)], check=True)


assert Path(viewer.api.__file__).is_relative_to(sys.prefix), "this is not the installed Beatstage"
beatstage("render", "dancer", "--out", "song.flac", "--start", 20, "--duration", 20)
soundfile.write("song.mp3", *soundfile.read("song.flac"))
with Path("song.mp3").open("ab") as song:  # an ID3v1 tag in Latin-1, as old collections have
    song.write(b"TAG" + "Café".encode("latin-1").ljust(125, b"\0"))
picture = ("--size", "320x180", "--quality", "low", "--fps", 10)
beatstage(
    "render", "dancer", "--music", "song.mp3", "--out", "dance.mp4", "--start", 8, "--duration", SECONDS, *picture
)

with av.open("dance.mp4") as video:
    frames = np.array([frame.to_ndarray(format="gray") for frame in video.decode(video=0)], float)
with av.open("dance.mp4") as video:
    sound = np.concatenate([frame.to_ndarray()[0] for frame in video.decode(audio=0)])
assert len(frames) == 10 * SECONDS and frames.std(axis=0).max() > 20, "nobody dances"
assert abs(len(sound) / 48000 - SECONDS) < 0.1 and sound.std() > 0.01, "there is no sound"
print(f"The wheel renders a dance with sound on Python {platform.python_version()}, with PyAV {av.__version__}.")
