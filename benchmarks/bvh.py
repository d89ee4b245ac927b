"""Loading a BVH and finding every joint's position, beside pybvh: python -m benchmarks.bvh TAKE.bvh"""

import re
import sys
import tempfile
from pathlib import Path

import pybvh

from benchmarks.report import Report, best_seconds
from viewer.motion.take import load_take


def repeat_frames(text: str, times: int) -> str:
    """The text of a BVH file, with its frames repeated that many `times`."""
    header, frame_time, rows = re.split(r"(Frame Time:.*\n)", text)
    header = re.sub(r"(?<=Frames:)\s*(\d+)", lambda count: f" {int(count[1]) * times}", header)
    return header + frame_time + rows * times


def seconds_to_load(path: Path) -> float:
    return best_seconds(lambda: load_take(path).clip.world_positions())


if __name__ == "__main__":
    path, report = Path(sys.argv[1]), Report()
    clip = load_take(path).clip
    ours, theirs = seconds_to_load(path), best_seconds(lambda: pybvh.read_bvh_file(path).joint_positions())
    report.add(f"Beatstage, {len(clip):,} frames of {len(clip.skeleton)} joints", 1000 * ours, "ms")
    report.add("pybvh", 1000 * theirs, "ms")
    report.add("Speed against pybvh", theirs / ours, "times", least=2)
    with tempfile.TemporaryDirectory() as folder:
        (longer := Path(folder, "longer.bvh")).write_text(repeat_frames(path.read_text(), 10))
        report.add("Cost of ten times the frames", seconds_to_load(longer) / ours, "times", most=12)
    report.finish()
