"""Where clicks on the tab and the looping keys take the playhead."""

from scenes.guitar.piece import Piece
from scenes.guitar.staff import FIRST_ROW, ROW, TOP, Staff
from viewer.scene.protocol import Cue


def clicked(piece: Piece, staff: Staff, place: tuple[float, float], now: Cue) -> Cue | None:
    """A note is gone to, and a bar's number loops that bar."""
    across, down = place
    if down < TOP:
        return None
    if down < FIRST_ROW - ROW / 2:
        bar = _bar_at(piece, staff.time_at(across + 0.025, now.time))
        return Cue(bar[0], bar)
    time = staff.nearest(across, down, now.time).time
    return Cue(time, now.loop if now.loop and now.loop[0] - 1e-4 <= time < now.loop[1] else None)


def looped(piece: Piece, key: str, now: Cue) -> Cue:
    """K loops the bar at the playhead. [ and ] move one end of the loop to it."""
    start, end = _bar_at(piece, now.time)
    first, last = now.loop or (start, end)
    return Cue(now.time, (min(first, start) if key == "]" else start, max(last, end) if key == "[" else end))


def _bar_at(piece: Piece, time: float) -> tuple[float, float]:
    index, edges = piece.bar_index(time + 1e-4), [*piece.bar_times.tolist(), max(piece.duration, piece.beats.times[-1])]
    return edges[index], edges[index + 1]
