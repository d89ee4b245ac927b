"""The player's panel, its joint plot and its timeline lanes."""

import numpy as np

from scenes.player.casting import Cast
from scenes.player.performer import Performer, lift_of
from scenes.player.settings import PlayerSettings
from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.motion.conventions import unit_name
from viewer.motion.humanoid import SIDES
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Button, Control, Lane, LiveControls, Note, PanelItem, Plot, Section
from viewer.scene.timing import Timing

PLOT_SAMPLES = 3000
TAKE_INK: SRGBA = (0.62, 0.68, 0.78, 0.55)
DOWN_INK: SRGBA = (0.3, 0.58, 0.8, 1)
SLIDE_INK: SRGBA = (1, 0.62, 0.2, 1)


def take_sections(
    settings: PlayerSettings, casts: list[Cast], index: int, timing: Timing, avatar_is_animated: bool
) -> list[Section]:
    cast = casts[index]
    take, length = cast.take, cast.take.clip.duration
    files: list[PanelItem] = [Control("motion")]
    if len(casts) > 1:
        titles = {number: each.take.path.name for number, each in enumerate(casts, 1)}
        files += [Control("take", menu=titles), Control("spacing", limits=(0, 6))]
    if len(take.animations) > 1:
        files.append(
            Control("animation", index, menu=dict(zip(("", *take.animations[1:]), take.animations, strict=True)))
        )
    if settings.avatar and not settings.motion and cast.actors[0].body and avatar_is_animated:
        files.append(Button("Play the avatar's animation", settings.with_files("motion", (settings.avatar,))))
    edits: list[PanelItem] = [Control("offset", index), *timing.trim_controls(length, index), Control("fit", index)]
    if timing.rate != 1:
        edits.append(Note(f"Plays at {timing.rate:.0%} of its speed."))
    if timing != Timing(0, 0, length, take.clip.fps):
        cleared = settings.with_item("offset", index, 0.0).with_item("fit", index, False)
        edits.append(
            Button("Reset timing", cleared.with_item("trim_start", index, 0.0).with_item("trim_end", index, "auto"))
        )
    points = "joints" if take.gaps is None else "markers"
    facts = f"{len(take.clip.skeleton)} {points}, {take.clip.fps:g} fps, {unit_name(take.unit)}, {take.up.upper()} up."
    if abs(lift := lift_of(cast, settings.item("ground", index))) > 0.005:
        facts += f" Shown {abs(lift) * 100:.0f} cm {'higher' if lift > 0 else 'lower'}, to stand on the floor."
    reading: list[PanelItem] = [Note(facts), Control("motion_fps", index, automatic=take.stated_fps)]
    reading += [Control(name, index) for name in ("units", "up", "ground")]
    view: list[PanelItem] = [Control(name) for name in ("skeleton", "names", "readout", "trails", "onion_skins")]
    if settings.onion_skins:
        view.append(Control("onion_gap"))
    sections = [Section("Takes", files + edits), Section("View", view)]
    return [*sections, Section("File", reading)] if settings.motion else sections


def live_sections(settings: PlayerSettings) -> list[Section]:
    names = ["clean", *["background"] * settings.clean, *["shot"] * (settings.clean or settings.live != "off"), "send"]
    return [Section("Live mocap", [LiveControls()]), Section("Streaming", [Control(name) for name in names])]


def joint_section(cast: Cast, plot: Plot | None) -> Section:
    menu = {"": "none"} | {name: name for name in cast.take.clip.skeleton.names}
    details: list[PanelItem] = [Control("plot"), plot] if plot else [Note("Click a joint in the picture to plot it.")]
    return Section("Joint", [Control("joint", menu=menu), *details])


def joint_plot(performer: Performer, joint: int, kind: str) -> Plot:
    """The file's own values, at its own frames."""
    sample = performer.clip.subsample(PLOT_SAMPLES)
    step = round(performer.clip.fps / sample.fps)
    times = performer.timing.song_time((np.arange(len(sample)) * step + step // 2) / performer.clip.fps)
    if kind == "rotation":
        rotations = sample.rotations[:, joint] * np.where(sample.rotations[:, joint, 3:] < 0, -1, 1)
        angles = 2 * np.arctan2(quat.length(rotations[:, :3]), rotations[:, 3])
        curves = np.degrees(quat.normalise(rotations[:, :3]) * angles[:, None])
        return Plot("degrees", times, dict(zip("xyz", curves.T, strict=True)))
    positions = sample.world_positions()[:, joint]
    if kind == "speed":
        steps = np.diff(positions, axis=0, prepend=positions[:1])
        return Plot("m/s", times, {"speed": quat.length(steps) * sample.fps * performer.timing.rate})
    return Plot("m", times, dict(zip("xyz", positions.T, strict=True)))


def take_lanes(performers: list[Performer]) -> list[Lane]:
    """For the actors of one take."""
    timing = performers[0].timing
    lanes = [Lane("Take", [(np.array([[timing.offset, timing.finish]]), TAKE_INK)], "Where the take lies in the song")]
    if (take := performers[0].take).gaps is not None:
        lost = take.gaps[:, ~take.gaps.all(axis=0)].sum(axis=1) > 0
        spans = timing.song_spans(true_runs(lost) / take.clip.fps)
        lanes.append(Lane("Gaps", [(spans, SLIDE_INK)], "Where a marker is lost"))
    for performer in performers[:2]:
        if (body := performer.actor.body) is None or body.clip.contacts is None:
            continue
        for side, contacts, slides in zip(SIDES, body.clip.contacts.T, body.slides.T, strict=True):
            flags = ((contacts, DOWN_INK), (slides, SLIDE_INK))
            layers = [(timing.song_spans(true_runs(frames) / body.clip.fps), ink) for frames, ink in flags]
            lanes.append(Lane(f"{side.capitalize()} foot", layers, "Blue on the floor, orange where it slides"))
    return lanes
