"""The jellyfish's panel and its timeline lanes."""

from dataclasses import replace

import numpy as np

from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.swimming import Swimmer
from scenes.jellyfish.tank import TakeFacts, Tank
from scenes.jellyfish.water import RATE
from viewer.scene.frame import Ink
from viewer.scene.panel import Button, Control, Lane, LiveControls, Note, PanelItem, SaveMarkers, Section, Ticks

INKS: tuple[Ink, ...] = ((0.12, 0.34, 0.52, 1), (0.1, 0.25, 0.42, 1))
PERFORMED_INK: Ink = (1, 0.62, 0.2, 0.4)
MOST_ON_SLIDER = 20_000  # bubbles


def sections(settings: JellyfishSettings, tank: Tank, school: list[Swimmer]) -> list[Section]:
    motion: list[PanelItem] = [Control("motion")]
    if tank.take:
        motion += _take_items(tank.take, tank.swimmers)
    elif not (settings.perform or settings.performed):
        motion += [Control("school"), Button("Another ballet", settings.reseeded())]

    performing: list[PanelItem] = [Control("perform")]
    if settings.perform:
        performing.append(Note("While the song plays, hold the button and lead a jellyfish. Rewind for the next."))
    if settings.performed:
        performing.append(Button("Remove the last", replace(settings, performed=settings.performed[:-1])))
        performing.append(Button("Remove them all", replace(settings, performed=())))
    if school:
        performing.append(SaveMarkers("Save as CSV..."))
    bubbles = Control("bubbles", limits=(0, max(MOST_ON_SLIDER, settings.bubbles)))
    look: list[PanelItem] = [Control("species"), bubbles, Control("capture")]
    live, water = Section("Live mocap", [LiveControls()]), Section("Water", look)
    if settings.live != "off":
        return [live, water]
    return [Section("Motion", motion), Section("Performing", performing), water, live]


def lanes(settings: JellyfishSettings, tank: Tank, school: list[Swimmer]) -> list[Lane]:
    result: list[Lane] = []
    if settings.live != "off":
        return result
    if tank.take:
        span = np.array([[tank.take.timing.offset, tank.take.timing.finish]])
        result.append(Lane("Take", [(span, INKS[0])], "Where the take lies in the song"))
    if settings.perform or settings.performed:
        own = school[len(school) - len(settings.performed) :]
        layers = [(each.appears + np.array([[0, len(each.ticks) / RATE - 1]]), PERFORMED_INK) for each in own]
        result.append(Lane("Performed", layers, "Where you led a jellyfish"))
    elif not tank.take:
        spans = np.array([(passage.start, passage.end) for passage in tank.hearing.passages])
        captions = [(start, end, figure) for (start, end), figure in zip(spans, tank.figures, strict=True)]
        layers = [(spans[parity::2], ink) for parity, ink in enumerate(INKS)]
        result.append(Lane("Figures", layers, "The formation in each section of the song", captions))
    return result


def _take_items(take: TakeFacts, swimmers: list[Swimmer]) -> list[PanelItem]:
    timing = take.timing
    return [
        Ticks("sensors", take.names, tuple(swimmer.name for swimmer in swimmers)),
        Control("offset"),
        *timing.trim_controls(take.duration),
        *(Control(name) for name in ("fit", "repeat", "smoothing", "up")),
        Control("motion_fps", automatic=take.stated_fps),
        Note(f"Read with {take.up.upper()} up." + f" Plays at {timing.rate:.0%} of its speed." * (timing.rate != 1)),
    ]
