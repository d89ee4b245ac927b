"""A file for each reader, `times` as long as is usual. Each function takes the path to write."""

import json
import re
import shutil
from pathlib import Path

import ezc3d
import guitarpro as gp
import numpy as np
import shapely

from tests.support import tabs
from tests.support.files import encode
from tests.support.models import rigged_gltf
from tests.support.rigs import dance
from viewer.motion.formats.bvh import write_bvh

MINUTE = 7200  # frames at 120 fps, which is a usual take
MARKERS = 40
BARS = 100  # of eight notes, which is a usual tab


def _markers(frames: int) -> np.ndarray:
    """(frames, MARKERS, 3) millimetres."""
    return np.random.default_rng(0).uniform(0, 1700, (MARKERS, 3)) + 50 * np.sin(np.arange(frames) / 60)[:, None, None]


def bvh(path: Path, times: int) -> None:
    frames = np.arange(MINUTE * times) / 120 % (dance().duration - 0.1)
    write_bvh(path, dance().resampled(frames, 120).change_basis(np.eye(3), 100))


def amc(path: Path, times: int, sample: Path) -> None:
    header, *frames = re.split(r"(?m)^\d+\s*\n", sample.read_text())
    path.write_text(header + "".join(f"{at + 1}\n{frames[at % len(frames)]}" for at in range(MINUTE * times)))
    shutil.copyfile(next(sample.parent.glob("*.asf")), path.with_suffix(".asf"))


def gltf(path: Path, times: int) -> None:
    clip, frames = dance(), MINUTE * times // 4
    tracks = {
        (joint, "rotation"): np.resize(clip.rotations[:, joint], (frames, 4)) for joint in range(len(clip.skeleton))
    }
    rigged_gltf(clip.skeleton).animate(np.arange(frames) / 30, tracks).write(path)


def c3d(path: Path, times: int) -> None:
    file, points = ezc3d.c3d(), _markers(MINUTE * times)
    file["parameters"]["POINT"]["RATE"]["value"] = [120]
    file["parameters"]["POINT"]["LABELS"]["value"] = [f"M{at}" for at in range(MARKERS)]
    file["data"]["points"] = np.concatenate([points.T, np.ones_like(points.T[:1])])
    file.write(str(path))


def trc(path: Path, times: int) -> None:
    frames = np.arange(MINUTE * times)
    header = (
        f"PathFileType\t4\nDataRate\tNumFrames\tNumMarkers\tUnits\n120\t{len(frames)}\t{MARKERS}\tmm\nFrame#\tTime\t"
    )
    header += "".join(f"M{at}\t\t\t" for at in range(MARKERS)) + "\n\t\t"
    header += "\t".join(f"{axis}{at + 1}" for at in range(MARKERS) for axis in "XYZ")
    rows = np.column_stack([frames + 1, frames / 120, _markers(len(frames)).reshape(len(frames), -1)])
    np.savetxt(path, rows, "%.7g", "\t", header=header, comments="")


def sensor_log(path: Path, times: int) -> None:
    rows = enumerate(_markers(MINUTE * times)[:, :6] / 1000)
    lines = (f"{at / 120:.4f},s{n},{x:.4f},{y:.4f},{z:.4f}\n" for at, row in rows for n, (x, y, z) in enumerate(row))
    path.write_text("time,sensor,x,y,z\n" + "".join(lines))


def song(path: Path, times: int) -> None:
    encode(path, "flac", np.sin(np.arange(180 * 44100 * times, dtype="f4") / 20) / 2, 44100)


def beats(path: Path, times: int) -> None:
    path.write_text("".join(f"{at / 2}\t{at % 4 + 1}\n" for at in range(360 * times)))


def typed_tab(path: Path, times: int) -> None:
    path.write_text((tabs.staff("|-0-1-3-5-7-5-3-1-" * 4 + "|") + "\n") * (BARS * times // 4))


def note_table(path: Path, times: int) -> None:
    rows = "".join(f"{at / 4}\t0.25\t{at % 6 + 1}\t{at % 5}\n" for at in range(8 * BARS * times))
    path.write_text("time\tduration\tstring\tfret\n" + rows)


def midi(path: Path, times: int) -> None:
    tabs.write_midi(path, [it for at in range(8 * BARS * times) for it in tabs.midi_note(at / 2, 0.5, 52 + at % 17)])


def musicxml(path: Path, times: int) -> None:
    bar = "".join(tabs.xml_note(name, 2) for name in ("E4", "F4", "G4", "A4", "G4", "F4"))
    path.write_text(tabs.musicxml(*[bar] * (BARS * times)))


def guitar_pro(path: Path, times: int) -> None:
    score = gp.Song(measureHeaders=[gp.MeasureHeader(number=at + 1) for at in range(BARS * times)])
    score.tracks = [gp.Track(score)]
    for voice in (measure.voices[0] for measure in score.tracks[0].measures):
        for fret in range(8):
            voice.beats.append(beat := gp.Beat(voice, duration=gp.Duration(8), status=gp.BeatStatus.normal))
            beat.notes.append(gp.Note(beat, value=fret, string=1, type=gp.NoteType.normal))
    gp.write(score, str(path))


def floor(path: Path, times: int) -> None:
    pillars = [shapely.box(x, y, x + 0.5, y + 0.5) for x, y in 4 + 4 * np.mgrid[:10, : 4 * times].reshape(2, -1).T]
    path.write_text((shapely.box(0, 0, 48, 16 * times + 8) - shapely.union_all(pillars)).wkt)


def scenario(path: Path, times: int) -> None:
    floor(path.with_name("hall.wkt"), times)
    places = 2 + 4 * np.mgrid[:10, : 4 * times].reshape(2, -1).T
    people = "".join(f"[[people]]\nstart = [{x}, {y}]\ngoal = [{x + 1}, {y}]\n" for x, y in places)
    path.write_text('floor = "hall.wkt"\n' + people)


def setup(path: Path, times: int) -> None:
    counts = np.arange(360 * times)
    corrected = f"[beats]\ntimes = {(counts / 2).tolist()}\npositions = {(counts % 4 + 1).tolist()}\n"
    path.write_text('format = "beatstage-setup"\nversion = 1\nscene = "dancer"\n' + corrected)


def show(path: Path, times: int) -> None:
    path.write_text('format = "beatstage-show"\nversion = 1\n' + '[[items]]\nscene = "dancer"\n' * 20 * times)


def keypoints(path: Path, times: int) -> None:
    frames = np.random.default_rng(0).uniform(1, 900, (5400 * times, 51)).round(2)
    path.write_text(json.dumps([{"image_id": at, "keypoints": row} for at, row in enumerate(frames.tolist())]))
