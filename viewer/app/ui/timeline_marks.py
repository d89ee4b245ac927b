"""The timeline's still parts, as rectangles: waveform, beats and lanes. They change only with the view."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, MUTED, WELL, faded
from viewer.music.beats import Beats
from viewer.music.sound import OUTLINE_RATE, Sound
from viewer.scene.frame import Ink
from viewer.scene.panel import Lane

RULER_HEIGHT, WAVE_HEIGHT, LANE_HEIGHT, TALL_LANE_HEIGHT = 16, 40, 13, 20
BAR_WIDTH = 3  # points for each bar of the waveform
CLOSEST_MARKS = 7  # points between beat marks
PEAK_INK: Ink = (0.17, 0.23, 0.32, 1)
LEVEL_INK: Ink = (0.36, 0.48, 0.63, 1)

Mark = tuple[float, float, float, float, Ink]  # left, top, right, bottom


@dataclass(frozen=True)
class Scale:
    """Which stretch of the song lies across which part of the window."""

    area: Area
    start: float
    end: float

    def x_of(self, time: float) -> float:
        return float(self.xs_of(np.asarray(time)))

    def xs_of(self, times: np.ndarray) -> np.ndarray:
        return self.area.x + (times - self.start) / (self.end - self.start) * self.area.width

    def time_at(self, x: float) -> float:
        return self.start + (x - self.area.x) / self.area.width * (self.end - self.start)

    def lane_top(self, lanes_above: list[Lane]) -> float:
        return self.area.y + height_with(lanes_above)


def height_with(lanes: list[Lane]) -> float:
    return RULER_HEIGHT + WAVE_HEIGHT + 3 + sum(TALL_LANE_HEIGHT if lane.is_tall else LANE_HEIGHT for lane in lanes)


def still_marks(scale: Scale, sound: Sound | None, beats: Beats, lanes: list[Lane]) -> Iterator[Mark]:
    area, top = scale.area, scale.area.y + RULER_HEIGHT
    yield area.x, top, area.right, top + WAVE_HEIGHT, WELL
    if sound is not None:
        yield from _waveform(scale, sound, top + WAVE_HEIGHT / 2)
    yield from _beat_marks(scale, beats, top)
    for index, lane in enumerate(lanes):
        lane_top, lane_bottom = scale.lane_top(lanes[:index]), scale.lane_top(lanes[: index + 1]) - 4
        yield area.x, lane_top, area.right, lane_bottom, WELL
        for spans, ink in lane.layers:
            yield from ((left, lane_top, right, lane_bottom, ink) for left, right in _merged(scale, spans))
        if lane.curve is not None:
            yield from _curve(scale, *lane.curve, (lane_top + lane_bottom) / 2, (lane_bottom - lane_top) / 2)


def _curve(scale: Scale, times: np.ndarray, values: np.ndarray, middle: float, reach: float) -> Iterator[Mark]:
    """Bars from the middle to the lowest and the highest value in each."""
    xs = np.arange(scale.area.x, scale.area.right + 1, 2)
    edges = np.minimum(np.searchsorted(times, [scale.time_at(x) for x in xs]), len(times) - 1)
    lows, highs = (np.clip(pick.reduceat(values, edges)[:-1], -1, 1).tolist() for pick in (np.minimum, np.maximum))
    for x, low, high in zip(xs.tolist(), lows, highs, strict=False):
        yield x, middle - reach * max(high, 0) - 0.5, x + 2, middle - reach * min(low, 0) + 0.5, LEVEL_INK


def _waveform(scale: Scale, sound: Sound, middle: float) -> Iterator[Mark]:
    xs = np.arange(scale.area.x, scale.area.right + 1, BAR_WIDTH)
    edges = [round(scale.time_at(x) * OUTLINE_RATE) for x in xs]
    gain = (WAVE_HEIGHT / 2 - 2) / max(float(sound.outline[:, 0].max()), 0.05)
    for x, first, last in zip(xs.tolist(), edges, edges[1:], strict=False):
        if len(piece := sound.outline[first : max(last, first + 1)]):
            for level, ink in ((piece[:, 0].max(), PEAK_INK), (1.5 * piece[:, 1].mean(), LEVEL_INK)):
                half = min(max(float(level) * gain, 0.5), WAVE_HEIGHT / 2)
                yield x, middle - half, x + BAR_WIDTH - 1, middle + half, ink


def _beat_marks(scale: Scale, beats: Beats, top: float) -> Iterator[Mark]:
    """Every beat where there is room, or else the downbeats, or else some of those."""
    shown = (beats.times >= scale.start) & (beats.times <= scale.end)
    downbeats = shown & (beats.positions == 1)
    room = scale.area.width / CLOSEST_MARKS
    if shown.sum() <= room:
        for x in scale.xs_of(beats.times[shown & ~downbeats]).round().tolist():
            yield x, top, x + 1, top + 5, faded(MUTED, 0.9)
    every = 2 ** int(np.ceil(np.log2(max(downbeats.sum() / room, 1))))
    for x in scale.xs_of(beats.times[downbeats & ((beats.bars - 1) % every == 0)]).round().tolist():
        yield x, top, x + 1, top + 7, faded(ACCENT, 0.9)
        yield x, top + 7, x + 1, top + WAVE_HEIGHT, faded(ACCENT, 0.14)


def _merged(scale: Scale, spans: np.ndarray) -> list[list[float]]:
    """Left and right edges, at least a point apart, with spans that touch joined into one."""
    area = scale.area
    spans = spans[(spans[:, 1] > scale.start) & (spans[:, 0] < scale.end)]
    edges = np.clip(scale.xs_of(spans) - area.x, 0, area.width).round().astype(int)
    changes = np.zeros(int(area.width) + 4)
    np.add.at(changes, edges[:, 0], 1)
    np.add.at(changes, np.maximum(edges[:, 1], edges[:, 0] + 1), -1)
    return (area.x + np.flatnonzero(np.diff(changes.cumsum() > 0, prepend=False)).reshape(-1, 2)).tolist()
