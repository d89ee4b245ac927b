"""The words in the picture's corner: how the crowd is getting on, and a legend for what is painted."""

import numpy as np

from scenes.crowd import markings
from scenes.crowd.production import Production
from scenes.crowd.settings import CrowdSettings
from viewer.scene.frame import Box, Colour, Disc, Label, Shape

INK, PAPER = (0.12, 0.14, 0.18, 1), (0.97, 0.96, 0.93, 0.86)
CORNER, MARGIN, LINE = (0.0, 1.0), 22, 22  # the last two in points
LETTER = 0.45  # of its size, the width of an average letter


def captions(production: Production, settings: CrowdSettings, followed: int | None, time: float) -> list[Shape]:
    if not settings.captions:
        return []
    legend = [("Roadmap", markings.ROADMAP)] * settings.roadmap
    legend += [("Paths, in each one's colour", markings.HAND)] * settings.paths
    legend += [("Waypoints", markings.WAYPOINTS)] * settings.waypoints
    legend += [("Forward motion", markings.FORWARD), ("Backward motion", markings.BACKWARD)] * settings.motions
    title, status = production.scenario.title[:60], _status(production, followed, time)
    is_traced = followed is None and (settings.paths or settings.waypoints or settings.motions)
    if is_traced and len(production.plan.planned) > markings.MOST_TRACED:
        status += f"; {markings.MOST_TRACED} people traced"
    width = max(len(title) * 19, len(status) * 15, *(len(name) * 15 + 40 for name, _ in legend)) * LETTER
    top = -MARGIN - LINE * (len(legend) + 2) - 4
    shapes: list[Shape] = [
        Box(CORNER, CORNER, PAPER, 6, 10, offsets=((MARGIN, top), (MARGIN + width, -MARGIN - 4))),
        Label(title, CORNER, 19, INK, offset=(MARGIN, top), font="bold"),
        Label(status, CORNER, 15, INK, offset=(MARGIN, top + LINE + 2)),
    ]
    for row, (name, colour) in enumerate(legend, 2):
        down = top + row * LINE + 2
        shapes.append(Disc(CORNER, 5, _displayed(colour), (MARGIN + 5, down + 8)))
        shapes.append(Label(name, CORNER, 15, INK, offset=(MARGIN + 18, down)))
    return shapes


def _status(production: Production, followed: int | None, time: float) -> str:
    schedule, people = production.schedule, len(production.scenario.people)
    if not production.is_whole:
        return f"{len(production.plan.planned):,} of {people:,} people planned"
    if followed is None:
        return f"{np.sum(schedule.arrivals <= time):,} of {len(schedule.arrivals):,} goals reached"
    goal, who = schedule.current(time)[followed], production.scenario.called(followed)
    arrival, (opens, closes) = schedule.arrivals[goal], schedule.windows[goal]
    news = (
        f"{'arrives' if time < arrival else 'arrived'} at {arrival:.1f} s" if arrival < np.inf else "cannot get through"
    )
    return f"P{who[1:50]} {news}" + f", due from {opens:.1f} to {closes:.1f}" * bool(np.isfinite(opens))


def _displayed(colour: Colour) -> tuple[float, float, float, float]:
    red, green, blue = np.sqrt(colour).tolist()
    return red, green, blue, 1
