"""The jellyfish scene's panel and its timeline lanes."""

from dataclasses import replace

import numpy as np

from scenes.jellyfish.building import JellyfishBuild, SensorTakeInfo
from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.swimming import TICK_RATE, Swimmer
from viewer.scene import panel
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Button, Control, Lane, Note, PanelItem, Section

SPAN_COLOURS: tuple[SRGBA, ...] = ((0.12, 0.34, 0.52, 1), (0.1, 0.25, 0.42, 1))  # for sections, in turn
PERFORMED_COLOUR: SRGBA = (1, 0.62, 0.2, 0.4)
MAX_SLIDER_BUBBLES = 20_000  # the flag allows more


def panel_sections(settings: JellyfishSettings, built: JellyfishBuild, school: list[Swimmer]) -> list[Section]:
    """The panel. While live mocap is on, it has only the sections that apply to that."""
    motion: list[PanelItem] = [Control("motion")]
    if built.take:
        motion += _take_items(built.take, built.swimmers)
    elif not (settings.perform or settings.performed):
        motion += [Control("school"), Button("Another ballet", settings.with_next_seed())]

    performing: list[PanelItem] = [Control("perform")]
    if settings.perform:
        performing.append(Note("While the song plays, hold the button and lead a jellyfish. Rewind for the next."))
    if settings.performed:
        performing.append(Button("Remove the last", replace(settings, performed=settings.performed[:-1])))
        performing.append(Button("Remove them all", replace(settings, performed=())))
    if school:
        performing.append(panel.SaveMarkersButton("Save as CSV..."))
    bubbles = Control("bubbles", limits=(0, max(MAX_SLIDER_BUBBLES, settings.bubbles)))
    look: list[PanelItem] = [Control("species"), bubbles, Control("capture")]
    live, water = Section("Live mocap", [panel.LiveControls()], tab="Live"), Section("Water", look)
    if settings.live != "off":
        return [live, water]
    return [Section("Motion", motion), water, Section("Performing", performing, tab="Perform"), live]


def timeline_lanes(settings: JellyfishSettings, built: JellyfishBuild, school: list[Swimmer]) -> list[Lane]:
    """Lanes for the take and the performances, or else for the ballet's formations. Live mocap has none."""
    lanes: list[Lane] = []
    if settings.live != "off":
        return lanes
    if built.take:
        span = np.array([[built.take.timing.offset, built.take.timing.song_end]])
        lanes.append(Lane("Take", [(span, SPAN_COLOURS[0])], "Where the take lies in the song"))
    if settings.perform or settings.performed:
        led = school[len(school) - len(settings.performed) :]
        layers = [(it.start_time + np.array([[0, len(it.states) / TICK_RATE - 1]]), PERFORMED_COLOUR) for it in led]
        lanes.append(Lane("Performed", layers, "Where you led a jellyfish"))
    elif not built.take:
        spans = np.array([(section.start, section.end) for section in built.cues.sections])
        captions = [(start, end, name) for (start, end), name in zip(spans, built.formations, strict=True)]
        layers = [(spans[parity::2], colour) for parity, colour in enumerate(SPAN_COLOURS)]
        lanes.append(Lane("Figures", layers, "The formation in each section of the song", captions))
    return lanes


def _take_items(take: SensorTakeInfo, swimmers: list[Swimmer]) -> list[PanelItem]:
    timing = take.timing
    return [
        panel.MultiSelect("sensors", take.names, tuple(swimmer.name for swimmer in swimmers)),
        Control("offset"),
        *timing.trim_controls(take.duration),
        *(Control(name) for name in ("fit", "repeat", "smoothing", "up")),
        Control("motion_fps", automatic=take.stated_fps),
        Note(f"Read with {take.up.upper()} up." + f" Plays at {timing.rate:.0%} of its speed." * (timing.rate != 1)),
    ]
