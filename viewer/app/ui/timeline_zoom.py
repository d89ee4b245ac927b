"""The part of the song that the timeline shows: zooming, scrolling, and following the playhead."""

import math

MIN_SPAN = 0.5  # seconds in view
ZOOM_PER_NOTCH = 0.75  # the factor on those for each notch of the wheel
MIN_JUMP = 1.0  # seconds that the playhead moves in one frame, beyond which it has jumped and is not just playing


class TimelineZoom:
    """The song times from `start` to `end`. They page on with the playhead, unless the user has scrolled it away."""

    def __init__(self) -> None:
        self.start, self.duration = 0.0, 1.0
        self.is_following = True
        self._span = math.inf  # for the whole of any song
        self._playhead = 0.0

    @property
    def span(self) -> float:
        return min(self._span, self.duration)

    @property
    def end(self) -> float:
        return self.start + self.span

    def update(self, duration: float, playhead: float, is_held: bool) -> None:
        """Call this once a frame. While the user aims at something the view `is_held`, and does not page."""
        self.duration = max(duration, 1e-3)
        self.is_following |= self._shows(playhead) or abs(playhead - self._playhead) > MIN_JUMP
        self._playhead = playhead
        pages = self.is_following and not (is_held or self._shows(playhead))
        self._set_start(playhead - 0.1 * self.span if pages else self.start)

    def scroll_to(self, start: float) -> None:
        self._set_start(start)
        self.is_following = self._shows(self._playhead)

    def zoom_about(self, time: float, notches: float) -> None:
        """Zooms in, or for negative `notches` out. `time` stays where it is in the view, or comes to its middle."""
        place = (time - self.start) / self.span if self._shows(time) else 0.5
        self._set_span(self.span * ZOOM_PER_NOTCH**notches)
        self.scroll_to(time - place * self.span)

    def show(self, start: float, end: float) -> None:
        self._set_span(end - start)
        self.scroll_to(start)

    def reveal(self, start: float, end: float) -> None:
        """Scrolls these song times to the middle, unless they are in view."""
        if not (self._shows(start) and self._shows(end)):
            self.scroll_to((start + end - self.span) / 2)

    def _shows(self, time: float) -> bool:
        return self.start - 1e-6 <= time <= self.end + 1e-6

    def _set_start(self, start: float) -> None:
        self.start = min(max(start, 0), self.duration - self.span)

    def _set_span(self, span: float) -> None:
        self._span = max(span, MIN_SPAN) if span < self.duration else math.inf
