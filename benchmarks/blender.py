"""Imports exported GLB and BVH files into Blender, and compares their joints with the NPZ.

    python3.11 -m venv ~/bpy && ~/bpy/bin/pip install bpy
    python -m benchmarks.blender ~/bpy/bin/python [TAKE.bvh]

Blender needs an environment of its own, where benchmarks/in_blender.py runs.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import Report, run_command
from viewer.motion.conventions import TO_Y_UP
from viewer.motion.take import load_take

FPS, SECONDS = 30, 20
FRAMES = list(range(0, FPS * SECONDS, 13))
IN_BLENDER = Path(__file__).with_name("in_blender.py")


def import_in_blender(python: str, path: Path) -> list[dict[str, np.ndarray]]:
    """Imports a file, and returns for each armature its bones' positions (frames, 3) by name."""
    result = path.with_suffix(".json")
    subprocess.run([python, IN_BLENDER, path, result, *map(str, [FPS, *FRAMES])], check=True, stdout=subprocess.DEVNULL)
    return [
        {name: np.array(positions) for name, positions in bones.items()} for bones in json.loads(result.read_text())
    ]


def main(python: str, take: str | None = None) -> None:
    report, centimetres = Report(), np.eye(3) / 100
    # Each case has its options, and the matrix that takes its BVH to metres with Y up, if it has a BVH.
    cases = {
        "dancer, 3 of them": (["dancer", "--dancers", 3], centimetres),
        "player, built-in dance": (["player"], centimetres),
        "crowd": (["crowd"], centimetres),
        "guitar": (["guitar"], None),
        "guitar, left-handed": (["guitar", "--left-handed"], None),
    }
    if take:
        read = load_take(Path(take))
        cases[f"player, {Path(take).name}"] = (["player", "--motion", take, "--skeleton"], TO_Y_UP[read.up] * read.unit)
    with TemporaryDirectory() as folder:
        for name, (options, to_metres) in cases.items():
            npz, glb, bvh = (Path(folder, f"motion.{kind}") for kind in ("npz", "glb", "bvh"))
            files = {glb: np.eye(3)} | ({} if to_metres is None else {bvh: to_metres})
            for path in (npz, *files):
                run_command("export", *options, "--out", path, "--fps", FPS, "--duration", SECONDS)
            with np.load(npz) as stored:
                names, expected = stored["names"], stored["positions"][FRAMES]
            for path, axes in files.items():
                found = (
                    np.array([[bones[name] for name in names] for bones in import_in_blender(python, path)]) @ axes.T
                )
                actors = expected if path == glb else expected[:, :1]
                errors = np.linalg.norm(found.transpose(2, 0, 1, 3) - actors, axis=-1)
                report.add(f"{name}: farthest joint, {path.suffix}", 1000 * errors.max(), "mm", most=1)
    report.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
