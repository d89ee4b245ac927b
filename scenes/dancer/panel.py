"""The dancer's panel and its timeline lanes."""

from pathlib import PurePosixPath

import numpy as np

from scenes.dancer import editing
from scenes.dancer.dance import EditableDance as Dance
from scenes.dancer.edits import DanceStep
from scenes.dancer.settings import MAX_REROLLS, DancerSettings
from viewer.kit.mocap import fetch_button, library_menu
from viewer.motion.catalogue import libraries_at
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Button, Control, Lane, Note, PanelItem, Plot, Section

SECTION_COLOURS: tuple[SRGBA, ...] = (
    (0.16, 0.3, 0.62, 1),
    (0.48, 0.2, 0.52, 1),
    (0.1, 0.42, 0.46, 1),
    (0.58, 0.2, 0.26, 1),
    (0.3, 0.24, 0.64, 1),
)
STEP_COLOURS: tuple[SRGBA, ...] = ((0.2, 0.26, 0.36, 1), (0.14, 0.19, 0.27, 1))
PINNED_COLOUR: SRGBA = (1, 0.62, 0.2, 0.42)
MAX_PLOTTED_SPEED = 1.6  # the playback speed at the top of the Warp lane; its inverse is at the bottom
PLOT_RATE = 30  # samples a second


def dance_sections(settings: DancerSettings, dance: Dance, phrase: int) -> list[Section]:
    """The dancer's own part of the panel, while the phrase with this index plays."""
    builders = (_motion_section, _phrase_section, _guide_section, _timing_section)
    sending = Section("Streaming", [Control("send")], tab="Live")
    return [*(build(settings, dance, phrase) for build in builders), sending]


def _motion_section(settings: DancerSettings, dance: Dance, phrase: int) -> Section:
    summary, *credits = library_menu(settings)
    assert isinstance(summary, Control)
    items: list[PanelItem] = []
    if settings.library and not libraries_at(settings.library):
        items.append(Control("motion_fps", automatic=120))
    if dance.styles:
        menu = {settings.style if style == dance.style else style: style for style in dance.styles}
        items.append(Control("style", menu={"": "all"} | menu))
    replans = not settings.split or settings.performer_count() > 1  # the film or the staging, which is slow
    items += [Control("accent", on_release=replans), Button("Another dance", settings.with_another_dance())]
    return Section("Motion", [*items, *fetch_button(settings), *credits], summary=summary)


def _phrase_section(settings: DancerSettings, dance: Dance, phrase: int) -> Section:
    """The steps of the phrase with this index, and buttons to re-roll or pin it."""
    steps = ", ".join(_caption(step) for step in dance.steps[phrase])
    items: list[PanelItem] = [Note(f"{phrase + 1} of {len(dance.phrases)}: {steps}")]
    if len(settings.rerolls) < MAX_REROLLS:
        items.append(Button("Re-roll", editing.reroll_phrase(dance, settings, phrase)))
    is_pinned = phrase in dance.pinned_phrases
    items.append(Button("Unpin" if is_pinned else "Pin", editing.toggle_pin(dance, settings, phrase)))
    if settings != settings.without_edits():
        items.append(Button("Clear all edits", settings.without_edits()))
    return Section("Phrase", items, tab="Motion")


def _guide_section(settings: DancerSettings, dance: Dance, phrase: int) -> Section:
    """The controls for a learned model or a video, with plots of how closely the dance follows it."""
    items: list[PanelItem] = [Control("interpreter"), Control("follow")]
    if settings.follow or settings.pose_model:
        items.append(Control("pose_model"))
    if comparison := dance.comparison:
        items.append(Note(comparison.notes[phrase]))
        for name, (asked, delivered) in comparison.curves.items():
            items.append(Plot(name, comparison.times, {"asked": asked, "delivered": delivered}))
    return Section("Teaching", items, tab="Teach")


def _timing_section(settings: DancerSettings, dance: Dance, phrase: int) -> Section:
    """The switch for the split view, which adds a plot of the phrase's speed."""
    items: list[PanelItem] = [Control("split")]
    if settings.split:
        start, end = dance.phrases[phrase].times[[0, -1]]
        times = np.arange(start - 3, end + 3, 1 / PLOT_RATE)
        accented, aligned = (_playback_speeds(dance, times, accent) for accent in (settings.accent, 0))
        items.append(Plot("speed", times, {"accented": accented, "aligned": aligned}))
    return Section("Timing", items, tab="Teach")


def dance_lanes(settings: DancerSettings, dance: Dance) -> list[Lane]:
    spans = np.array([phrase.times[[0, -1]] for phrase in dance.phrases])
    kinds = np.array([phrase.section.kind for phrase in dance.phrases]) % len(SECTION_COLOURS)
    letters = [(start, end, phrase.section.letter) for (start, end), phrase in zip(spans, dance.phrases, strict=True)]
    gapped_spans = spans - np.outer(np.diff(spans)[:, 0], [0, 0.04])
    phrase_layers = [(gapped_spans[kinds == kind], colour) for kind, colour in enumerate(SECTION_COLOURS)]

    steps = [step for phrase_steps in dance.steps for step in phrase_steps]
    edges = np.array([*(step.time for step in steps), spans[-1, 1]])
    step_spans = np.column_stack([edges[:-1], edges[1:]])
    step_layers = [(step_spans[parity::2], colour) for parity, colour in enumerate(STEP_COLOURS)]
    step_layers.append((spans[sorted(dance.pinned_phrases)], PINNED_COLOUR))
    captions = [(start, end, _caption(step)) for (start, end), step in zip(step_spans, steps, strict=True)]

    times = np.arange(0, spans[-1, 1] + 0.1, 1 / PLOT_RATE)
    warp = np.log(np.maximum(_playback_speeds(dance, times, 0), 1e-3)) / np.log(MAX_PLOTTED_SPEED)
    phrase_help = "Phrases of one section share a letter, and so do sections that return"
    warp_help = "Above the line a segment plays faster than it was recorded, and below it slower"
    return [
        Lane("Phrases", phrase_layers, phrase_help, letters),
        Lane("Segments", step_layers, "What is danced. Orange is pinned.", captions),
        Lane("Warp", [], warp_help, curve=(times, warp)),
    ]


def _playback_speeds(dance: Dance, times: np.ndarray, accent: float) -> np.ndarray:
    """The speed at song `times`, as a multiple of that at which the motion was recorded."""
    frames = dance.warp.apply_accent(times, accent) * dance.motion.fps
    return np.gradient(np.interp(frames, np.arange(len(dance.source_times)), dance.source_times), times)


def _caption(step: DanceStep) -> str:
    """A step's take, with the time in it unless it is a built-in move. Those are short, and have no suffix."""
    name = PurePosixPath(step.take)
    return f"{name.stem} at {step.start:.0f} s" if name.suffix else name.name.replace("_", " ")
