"""Selecting the spans of the timeline's lanes, and the edits to them that the pointer, the keys and a browser share."""

from typing import NamedTuple

from viewer.app.host import SceneHost
from viewer.app.ui.timeline_zoom import TimelineZoom
from viewer.scene.events import Selection
from viewer.scene.panel import Lane
from viewer.scene.protocol import Scene

INSET = 0.05  # seconds into a span at which it is selected. Whatever replaces it, however short, is then selected too.

Span = tuple[float, float]  # song times


class _Replacement(NamedTuple):
    """A span that an entry has replaced, on its lane as that was, and the scene that came of it."""

    lane: Lane
    span: Span
    result: Scene | None


class SpanActions:
    """The actions on spans. Each edit is one step of undo, and selects its result.

    With nothing selected, keys act at the playhead.
    """

    def __init__(self, host: SceneHost, zoom: TimelineZoom) -> None:
        self._host, self._zoom = host, zoom
        self._replaced: _Replacement | None = None  # the latest

    @property
    def arranged_lane(self) -> Lane | None:
        """The lane whose spans can be moved and trimmed."""
        return next((lane for lane in self._lanes if lane.arrangement), None)

    @property
    def selected_lane(self) -> Lane | None:
        return self._lane_named(selection.lane) if (selection := self._host.selection) else None

    @property
    def selected_span(self) -> Span | None:
        return self._current_span(lane) if (lane := self.selected_lane) else None

    def select(self, lane: Lane, span: Span) -> None:
        self._host.selection, self._replaced = Selection(lane.label, span[0] + INSET), None

    def select_next(self, direction: int) -> None:
        """Selects the span before (-1) or after (1), and moves the playhead to its start."""
        if (lane := self.selected_lane or self.arranged_lane) and (span := self._current_span(lane)):
            beside = lane.caption_at(span[1] + INSET if direction > 0 else span[0] - INSET)
            span = beside[:2] if beside else span
            self.select(lane, span)
            self._host.transport.seek(span[0])
            self._zoom.reveal(*span)

    def replace_current(self, name: str, default_lane: str) -> None:
        """Puts a browser's entry in place of the selected span, or else of that at the playhead on a lane.

        Entries that are tried one after another all replace the first one's span, though one may have split it.
        """
        if self._host.selection and self._replaced and self._replaced.result is self._host.scene:
            self.replace(self._replaced.lane, self._replaced.span, name)
        elif (lane := self.selected_lane or self._lane_named(default_lane)) and (span := self._current_span(lane)):
            self.replace(lane, span, name)
            self._zoom.reveal(*span)

    def replace(self, lane: Lane, span: Span, name: str) -> None:
        assert lane.replace
        self._host.edit(lane.replace(name, span[0] + INSET))
        self.select(lane, span)
        self._replaced = _Replacement(lane, span, self._host.scene)

    def insert(self, lane: Lane, span: Span, name: str) -> None:
        assert lane.arrangement
        self._host.edit(lane.arrangement.insert(name, span[0]))
        self.select(lane, span)

    def retime(self, lane: Lane, span: Span, to: Span) -> None:
        """Moves a span if both its edges change, and trims it if one does. All are times of the lane's grid."""
        assert lane.arrangement
        if to[0] != span[0] and to[1] != span[1]:
            self._host.edit(lane.arrangement.move(span[0] + INSET, to[0]))
        elif to != span:
            self._host.edit(lane.arrangement.trim(span[0] + INSET, *to))
        self.select(lane, to)

    def nudge(self, direction: int) -> None:
        """Moves the current span a step of its grid earlier (-1) or later (1)."""
        if (lane := self._lane_to_retime) and (span := self._current_span(lane)):
            self.retime(lane, span, shifted(lane, span, direction, (True, True)))

    def trim_to_playhead(self, side: int) -> None:
        """Moves the current span's start (-1) or its end (1) to the step that is nearest to the playhead."""
        if (lane := self._lane_to_retime) and lane.arrangement and (span := self._current_span(lane)):
            edge, playhead = map(lane.arrangement.nearest_step, (span[side > 0], self._host.transport.time))
            self.retime(lane, span, shifted(lane, span, playhead - edge, (side < 0, side > 0)))

    @property
    def _lanes(self) -> list[Lane]:
        return self._host.scene.lanes if self._host.scene else []

    @property
    def _lane_to_retime(self) -> Lane | None:
        lane = self.selected_lane or self.arranged_lane
        return lane if lane and lane.arrangement else None

    def _lane_named(self, label: str) -> Lane | None:
        return next((lane for lane in self._lanes if lane.label == label and lane.replace), None)

    def _current_span(self, lane: Lane) -> Span | None:
        """The lane's span at the selection or the playhead. Beyond either end of the lane it is the nearest."""
        time = self._host.selection.time if self._host.selection else self._host.transport.time
        caption = lane.caption_at(min(max(time + 1e-6, lane.captions[0][0]), lane.captions[-1][0]))
        return caption and caption[:2]


def shifted(lane: Lane, span: Span, steps: int, edges: tuple[bool, bool]) -> Span:
    """A span whose start, end or both, as `edges` says, are that many steps later.

    It stays within its limits, and at least a step long.
    """
    assert lane.arrangement
    grid, (first, last) = lane.arrangement.grid, map(lane.arrangement.nearest_step, span)
    limits = (grid[0], grid[-1]) if all(edges) else lane.arrangement.limits(span[0] + INSET)
    low, high = map(lane.arrangement.nearest_step, limits)
    earliest = low - first if edges[0] else first + 1 - last
    latest = high - last if edges[1] else last - 1 - first
    if (steps := min(max(steps, earliest), latest)) == 0:
        return span
    return float(grid[first + steps]) if edges[0] else span[0], float(grid[last + steps]) if edges[1] else span[1]
