"""Finished music whose source gives its beats: tracker modules, LMMS projects and Frets on Fire songs."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np

from viewer.music.beats import Beats
from viewer.music.fitting.example import Example
from viewer.music.song import load_song
from viewer.music.sound import RATE
from viewer.music.spectrum import FRAME_RATE

MODULE_SECONDS = 120
PROJECT_BARS, TICKS_IN_A_BAR = 40, 192


def play_module(path: Path) -> Example | None:
    """A beat is the number of rows that comes nearest to 125 bpm. None if the patterns are not whole bars of four."""
    library, content = ctypes.CDLL("libopenmpt.so.0"), path.read_bytes()
    library.openmpt_module_create_from_memory2.restype = ctypes.c_void_p
    handle = library.openmpt_module_create_from_memory2(content, ctypes.c_size_t(len(content)), *[None] * 7)
    if not handle:
        return None
    module, step = ctypes.c_void_p(handle), RATE // 400
    blocks, rows = np.zeros((MODULE_SECONDS * 400, step, 2), np.int16), []
    for block in blocks:
        if not library.openmpt_module_read_interleaved_stereo(module, RATE, ctypes.c_size_t(step), block.ctypes):
            break
        rows.append(library.openmpt_module_get_current_row(module))
    library.openmpt_module_destroy(module)
    changes = np.flatnonzero(np.diff(rows, prepend=-1))
    times, numbers = changes * step / RATE, np.array(rows)[changes]
    if len(times) < 128:
        return None
    row_seconds = (times[4:] - times[:-4]) / 4
    per_beat = min((2, 4, 8, 16), key=lambda count: abs(np.log(count * np.median(row_seconds) * 125 / 60)))
    if (np.diff(numbers) % (4 * per_beat) != 1).sum() > 1 or np.std(np.log(row_seconds)) > 0.15:
        return None
    on_beat = numbers % per_beat == 0
    return Example.heard(
        blocks[: len(rows)].reshape(-1, 2), Beats(times[on_beat], numbers[on_beat] // per_beat % 4 + 1)
    )


def render_project(path: Path) -> Example | None:
    """The start of an LMMS project. None if its tempo is automated."""

    def lmms(*words: str | Path) -> bytes:
        offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        return subprocess.run(["lmms", "--allowroot", *words], env=offscreen, capture_output=True, check=False).stdout

    project = ElementTree.fromstring(lmms("dump", path) if path.suffix == ".mmpz" else path.read_bytes())
    head = project.findall("head")[0].attrib
    automated = {key.get("value") for key in project.iterfind(".//automationpattern[@name='Tempo']/time")}
    if "bpm" not in head or len(automated) > 1 or head.get("timesig_numerator", "4") != "4":
        return None
    for track in project.iter("track"):
        track[:] = [clip for clip in track if int(clip.get("pos", 0)) < PROJECT_BARS * TICKS_IN_A_BAR]
    tempo = float(automated.pop() or 0) if automated else float(head["bpm"])
    with tempfile.TemporaryDirectory() as folder:
        song, wave = Path(folder, "song.mmp"), Path(folder, "song.wav")
        ElementTree.ElementTree(project).write(song)
        lmms("render", song, "-o", wave, "-i", "linear")
        if not wave.exists():
            return None
        return Example.heard(
            _decoded(wave)[: round(4 * PROJECT_BARS * 60 / tempo * RATE)], Beats.steady(4 * PROJECT_BARS, tempo, 4)
        )


def mix_charted_song(chart: Path) -> Example:
    """The stems beside a chart of one tempo, which is moved by up to 60 ms to meet the onsets."""
    song, guitar = (_decoded(chart.with_name(name)) for name in ("song.ogg", "guitar.ogg"))
    length = min(len(song), len(guitar))
    tempo = next(mido.tempo2bpm(message.tempo) for message in mido.MidiFile(chart) if message.type == "set_tempo")
    example = Example.heard(song[:length] // 2 + guitar[:length] // 2, Beats.steady(2000, tempo, 4))
    onsets = np.maximum(np.gradient(np.log1p(300 * example.spectrum.bands), axis=0), 0).sum(axis=1)
    shifts, beats = np.arange(-0.06, 0.06, 0.005), example.beats
    met = [np.interp((beats.times + shift) * FRAME_RATE, np.arange(len(onsets)), onsets).sum() for shift in shifts]
    return Example(example.spectrum, Beats(beats.times + shifts[np.argmax(met)], beats.positions))


def _decoded(path: Path) -> np.ndarray:
    sound = load_song(path).sound
    assert sound is not None
    return sound.samples()
