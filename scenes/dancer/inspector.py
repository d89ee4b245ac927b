"""The dancer's panel and its timeline lanes."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from scenes.dancer import editing
from scenes.dancer.dance import Dance
from scenes.dancer.pins import Step
from scenes.dancer.settings import MAX_REROLLS, DancerSettings
from viewer.motion.catalogue import offers
from viewer.scene.frame import SRGBA
from viewer.scene.libraries import fetch_button, library_menu
from viewer.scene.panel import Button, Control, Lane, Note, PanelItem, Plot, Section

SECTION_INKS: tuple[SRGBA, ...] = (
    (0.16, 0.3, 0.62, 1),
    (0.48, 0.2, 0.52, 1),
    (0.1, 0.42, 0.46, 1),
    (0.58, 0.2, 0.26, 1),
    (0.3, 0.24, 0.64, 1),
)
STEP_INKS: tuple[SRGBA, ...] = ((0.2, 0.26, 0.36, 1), (0.14, 0.19, 0.27, 1))
PINNED_INK: SRGBA = (1, 0.62, 0.2, 0.42)
WIDEST_WARP = 1.6  # the speed, and its inverse, at the edges of the lane
PLOT_RATE = 30  # samples a second


def dance_section(settings: DancerSettings, dance: Dance) -> Section:
    offer = offers()["dance"]
    items = library_menu(offer, "Real dancers", settings.library)
    if settings.library not in (None, offer.folder):
        items.append(Control("motion_fps", automatic=120))
    if dance.styles:
        shown = {settings.style if style == dance.style else style: style for style in dance.styles}
        items.append(Control("style", menu={"": "all"} | shown))
    items += [Control("accent"), Button("Another dance", editing.reseeded(settings))]
    return Section("Dance", items)


def phrase_section(settings: DancerSettings, dance: Dance, index: int) -> Section:
    steps = ", ".join(_caption(step) for step in dance.steps[index])
    items: list[PanelItem] = [Note(f"{index + 1} of {len(dance.phrases)}: {steps}")]
    if len(settings.rerolls) < MAX_REROLLS:
        items.append(Button("Re-roll", editing.rerolled(settings, dance, index)))
    is_pinned = index in editing.pinned_phrases(settings, dance)
    items.append(Button("Unpin" if is_pinned else "Pin", editing.with_pin_toggled(settings, dance, index)))
    if settings.rerolls or settings.pins:
        items.append(Button("Clear all edits", replace(settings, rerolls=(), pins=())))
    return Section("Phrase", items)


def guide_section(settings: DancerSettings, dance: Dance, index: int) -> Section:
    items: list[PanelItem] = [Control("interpreter"), Control("follow")]
    if settings.follow or settings.pose_model:
        items.append(Control("pose_model"))
    if comparison := dance.comparison:
        items.append(Note(comparison.notes[index]))
        for name, (asked, delivered) in comparison.curves.items():
            items.append(Plot(name, comparison.times, {"asked": asked, "delivered": delivered}))
    return Section("Teaching", items)


def stage_section(settings: DancerSettings, dance: Dance, index: int) -> Section:
    names = [
        *["figure"] * (not settings.avatar),
        "dancers",
        *["formation"] * (settings.dancers > 1),
        *["cuts"] * (not settings.follow),
        "pulse",
        "split",
        "send",
    ]
    items: list[PanelItem] = [Control(name) for name in names]
    if settings.split:
        start, end = dance.phrases[index].times[[0, -1]]
        times = np.arange(start - 3, end + 3, 1 / PLOT_RATE)
        speeds = {"accented": _speeds(dance, times, settings.accent), "aligned": _speeds(dance, times, 0)}
        items.append(Plot("speed", times, speeds))
    return Section("Stage", items)


def fetch_sections(settings: DancerSettings) -> list[Section]:
    if (offer := offers()["dance"]).is_fetched:
        return []
    result = replace(settings, library=offer.folder, style="", motion_fps="auto")
    return [
        Section("Real dancers", [Note(f"{offer.summary}, as motion capture."), *fetch_button(offer, "them", result)])
    ]


def lanes(settings: DancerSettings, dance: Dance) -> list[Lane]:
    spans = np.array([phrase.times[[0, -1]] for phrase in dance.phrases])
    kinds = np.array([phrase.section.kind for phrase in dance.phrases]) % len(SECTION_INKS)
    letters = [(start, end, phrase.section.letter) for (start, end), phrase in zip(spans, dance.phrases, strict=True)]
    apart = spans - np.outer(np.diff(spans)[:, 0], [0, 0.04])
    phrases = [(apart[kinds == kind], ink) for kind, ink in enumerate(SECTION_INKS)]

    steps = [step for own in dance.steps for step in own]
    edges = np.array([*(step.time for step in steps), spans[-1, 1]])
    extents = np.column_stack([edges[:-1], edges[1:]])
    layers = [(extents[parity::2], ink) for parity, ink in enumerate(STEP_INKS)]
    layers.append((spans[sorted(set(editing.pinned_phrases(settings, dance)))], PINNED_INK))
    captions = [(start, end, _caption(step)) for (start, end), step in zip(extents, steps, strict=True)]

    times = np.arange(0, spans[-1, 1] + 0.1, 1 / PLOT_RATE)
    warp = np.log(np.maximum(_speeds(dance, times, 0), 1e-3)) / np.log(WIDEST_WARP)
    return [
        Lane("Phrases", phrases, "Phrases of one section share a letter, and so do sections that return", letters),
        Lane("Segments", layers, "What is danced. Orange is pinned.", captions),
        Lane(
            "Warp",
            [],
            "Above the line a segment plays faster than it was recorded, and below it slower",
            curve=(times, warp),
        ),
    ]


def _speeds(dance: Dance, times: np.ndarray, accent: float) -> np.ndarray:
    """Against the speed at which the motion was recorded."""
    frames = dance.warp.accented(times, accent) * dance.motion.fps
    return np.gradient(np.interp(frames, np.arange(len(dance.recorded)), dance.recorded), times)


def _caption(step: Step) -> str:
    """A built-in move has no suffix, and is short enough to need no time."""
    name = PurePosixPath(step.take)
    return f"{name.stem} at {step.start:.0f} s" if name.suffix else name.name.replace("_", " ")
