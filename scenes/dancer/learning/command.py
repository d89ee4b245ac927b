"""`beatstage learn`: its options, and its run from the user's files to a trained model.

The dancer scene imports this module, so each slow stage is imported only when the run reaches it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from scenes import COMMANDS
from viewer.errors import UserError
from viewer.file_kinds import FOLDER
from viewer.progress import Progress
from viewer.scene.protocol import BatchCommand
from viewer.scene.settings import FRAME_RATE_OPTION, SEEDS, Auto, option
from viewer.storage.files import check_not_input, check_writable

DEFAULT_KEYPOINT_FPS = 30


@dataclass(frozen=True)
class LearnOptions:
    pairs: tuple[Path, ...] = option(
        (), "videos with sound; mocap or keypoints, with songs of the same names; or folders of them", metavar="PAIR"
    )
    out: Path | None = option(None, "the model to write, such as style.npz; its loss is plotted beside it")
    beats: Path | None = option(None, "the beats of a single pair; for several, put NAME.beats beside each")
    fps: float | Auto = option(
        "auto",
        f"the frame rate of keypoints ({DEFAULT_KEYPOINT_FPS} by default) and of mocap (its own)",
        **FRAME_RATE_OPTION,
    )
    pose_model: Path | None = option(None, "MediaPipe's pose_landmarker.task; by default it is fetched once")
    overlays: Path | None = option(None, "gets a copy of each video that shows what was kept", suffixes=(FOLDER,))
    network: Literal["conv", "lstm"] = option("conv", "how the network reads a phase")
    steps: int = option(0, "the most steps of training; by default, by the amount of data", limits=(0, 1_000_000))
    seed: int = option(0, "picks the first weights and the held-out songs", limits=(0, SEEDS - 1))


def learn(options: LearnOptions, progress: Progress) -> Iterator[str]:
    """Trains and writes a model, and yields the lines of its report. All quick checks come before the slow work."""
    from scenes.dancer.learning.pairs import find_pairs

    pairs = find_pairs(options.pairs)
    if options.beats and len(pairs) > 1:
        raise UserError(f"--beats is for one pair, and there are {len(pairs)}. Put NAME.beats beside each.")
    pairs = [replace(pair, beats=options.beats or pair.beats) for pair in pairs]
    if (out := options.out) is None:
        raise UserError("Name the model to write, as in --out style.npz.")
    check_writable(out)
    inputs = (file for pair in pairs for file in (*pair.files, pair.song, pair.beats, options.pose_model) if file)
    check_not_input(out, inputs)
    if not all(map(find_spec, ("jax", "optax", "matplotlib"))):
        raise UserError("Learning needs JAX. Install Beatstage with its train extra: pip install '.[train,pose]'")

    from scenes.dancer.learning.dataset import DatasetLoader

    fps = None if options.fps == "auto" else options.fps
    loader = DatasetLoader(fps or DEFAULT_KEYPOINT_FPS, fps, options.pose_model, options.overlays)
    dataset = yield from loader.load(pairs, progress)

    from scenes.dancer.learning.metrics import write_loss_plot
    from scenes.dancer.learning.training import train

    model, metrics = train(dataset, options.network, options.steps, options.seed, progress)
    model.save(out)
    write_loss_plot(plot := out.with_name(f"{out.stem}-loss.png"), metrics)
    yield from ("", *metrics.report(), "", f"Wrote {out} and {plot.name}. Dance with it by --interpreter.")


LEARN = BatchCommand(COMMANDS["learn"], LearnOptions, learn)
