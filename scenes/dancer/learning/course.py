"""One run of `beatstage learn`: from the user's files to a model, with an account of each pair."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from scenes.dancer.footage.filtering import account, main_dancer
from scenes.dancer.footage.keypoints import read_keypoints
from scenes.dancer.footage.track import Track
from scenes.dancer.footage.video import VIDEO_SUFFIXES
from scenes.dancer.learning.command import KEYPOINT_FPS, LearnOptions
from scenes.dancer.learning.lessons import Lesson, mocap_track, with_beats
from scenes.dancer.learning.pairs import OVERLAY_ENDING, Pair, find_pairs
from viewer.errors import DownloadNeeded, UserError, file_error
from viewer.music.song import load_song
from viewer.progress import Progress
from viewer.storage.files import check_not_input, check_writable

log = logging.getLogger(__name__)


def learn(options: LearnOptions, progress: Progress) -> Iterator[str]:
    pairs = find_pairs(options.pairs)
    if options.beats and len(pairs) > 1:
        raise UserError(f"--beats is for one pair, and there are {len(pairs)}. Put NAME.beats beside each.")
    pairs = [replace(pair, beats=options.beats or pair.beats) for pair in pairs]
    out = _checked_output(options, pairs)
    if not all(map(find_spec, ("jax", "optax", "matplotlib"))):
        raise UserError("Learning needs JAX. Install Beatstage with its train extra: pip install '.[train,pose]'")

    lessons, problems = [], []
    for number, pair in enumerate(pairs, 1):
        try:
            lessons.append((yield from _study(pair, number, options, _numbered(progress, number, len(pairs)))))
        except UserError as error:
            if pair.is_named:
                raise
            problems.append(error)
    if not lessons:
        raise UserError(f"No pair can be used. {problems[0]}" if len(pairs) > 1 else str(problems[0]))
    for problem in problems:
        log.warning(f"Skipped {problem}")

    from scenes.dancer.learning.plot import write_plot
    from scenes.dancer.learning.training import train

    model, scores = train(lessons, options.network, options.steps, options.seed, progress)
    model.save(out)
    write_plot(plot := out.with_name(f"{out.stem}-loss.png"), scores)
    yield from ("", *scores.lines(), "", f"Wrote {out} and {plot.name}. Dance with it by --interpreter.")


def _checked_output(options: LearnOptions, pairs: list[Pair]) -> Path:
    """Before hours of work."""
    if (out := options.out) is None:
        raise UserError("Name the model to write, as in --out style.npz.")
    check_writable(out)
    read = (file for pair in pairs for file in (*pair.files, pair.song, pair.beats, options.pose_model) if file)
    check_not_input(out, read)
    return out


def _numbered(progress: Progress, number: int, count: int) -> Progress:
    return lambda step, done: progress(f"{number} of {count}: {step}", done)


def _study(pair: Pair, number: int, options: LearnOptions, progress: Progress) -> Generator[str, None, Lesson]:
    """The sound comes first, since it is far quicker to refuse than the picture; unless the picture is to be shown."""
    song = load_song(pair.song, progress)
    if not options.overlays:
        song = with_beats(song, pair.beats, pair.name, progress)
    track = _track(pair, number, options, progress)
    yield f"{pair.name}{f' ({pair.label})' if pair.label else ''}: {account(track)}"
    if not track.kept.any():
        raise file_error(pair.name, f"no dancing person is seen: {account(track)}. Film one whole body, dancing.")
    if options.overlays:
        song = with_beats(song, pair.beats, pair.name, progress)
    if not len(lesson := Lesson.of(track, song, pair.label, progress)):
        raise file_error(pair.name, "too little of it is unbroken dance: not four beats in a row. Leave it out.")
    return lesson


def _track(pair: Pair, number: int, options: LearnOptions, progress: Progress) -> Track:
    suffix, fps = pair.files[0].suffix.lower(), None if options.fps == "auto" else options.fps
    if suffix == ".json":
        progress(f"Reading {pair.name.name}", 0)
        return main_dancer(read_keypoints(pair.files, fps or KEYPOINT_FPS))
    if suffix not in VIDEO_SUFFIXES:
        progress(f"Reading {pair.name.name}", 0)
        return mocap_track(pair.name, fps)

    from scenes.dancer.footage.overlay import write_overlay
    from scenes.dancer.footage.watching import watch

    try:
        sightings = watch(pair.name, options.pose_model, progress)
    except DownloadNeeded as needed:
        needed.download(progress)
        sightings = watch(pair.name, options.pose_model, progress)
    track = main_dancer(sightings)
    if folder := options.overlays:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise file_error(folder, f"cannot be made ({error.strerror}). Choose another folder.") from None
        write_overlay(pair.name, sightings, track, folder / f"{number} {pair.name.stem}{OVERLAY_ENDING}", progress)
    return track
