"""Lays the user's edits over a planned dance, quickly enough for the window to do so with no worker.

Sections and re-rolls are matched again, and then the pins and the edited steps cover the result. The outcome depends
on the edits alone: what is remembered here only saves time.
"""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

import numpy as np

from scenes.dancer.assembly import Assembly, Timeline, assemble, runs_of
from scenes.dancer.choreography import Choreographer
from scenes.dancer.database import IndexedTake
from scenes.dancer.edits import DanceStep, Edits, SectionEdit
from scenes.dancer.matching import NO_MARK, Segment, start_counts
from scenes.dancer.phrases import count_times, phrase_at
from scenes.dancer.placement import (
    PlacedSegment,
    fit_to_counts,
    place_edit,
    place_plan,
    planned_path,
    step_of,
    with_ends,
)
from viewer.errors import quote
from viewer.progress import Progress, no_progress

log = logging.getLogger(__name__)

REJECTED_VERSIONS = 4  # of a phrase, that a re-roll avoids


class DanceEditor:
    """One planned dance, and the means to make any edited version of it. It is picklable if the choreographer is."""

    def __init__(
        self,
        choreographer: Choreographer,
        load_other_takes: Callable[[Collection[str]], Iterable[IndexedTake]],
        progress: Progress = no_progress,
    ) -> None:
        """Plans the dance and assembles it. `load_other_takes` finds those that edits name and the database lacks."""
        self.choreographer, self._load_other_takes = choreographer, load_other_takes
        self.database, self.phrases = choreographer.database, choreographer.phrases
        self.styles = sorted({take.style for take in self.database.takes if not take.role} - {""})
        self.times = count_times(self.phrases)
        edges = np.cumsum([0, *map(len, self.phrases)]).tolist()
        self.phrase_counts = [range(start, stop) for start, stop in pairwise(edges)]

        segments = [segment for phrase in choreographer.plan(progress) for segment in phrase]
        placed = place_plan(self.database, segments, self.times)
        self._path = planned_path(placed, self.database.marks)
        self.plan: Timeline = [segment for segment in placed for _ in segment.counts]
        self._planned = self._latest = assemble(self.plan, self.times, progress=progress)

        self._takes: dict[str, IndexedTake | None] = {take.name: take for take in self.database.takes}
        self._fitted: dict[DanceStep, tuple[DanceStep, range]] = {}
        self._placed: dict[DanceStep, PlacedSegment] = {}
        self._matches: dict[tuple[object, ...], list[DanceStep]] = {}

    def arrange(self, edits: Edits, progress: Progress = no_progress) -> Timeline:
        """The plan, with the edits laid over it."""
        sections = {self.section_of(phrase_at(self.phrases, edit.time)): edit for edit in edits.sections}
        steps = [step for phrases, edit in sections.items() for step in self._match_section(phrases, edit)]
        rerolls = Counter(phrase_at(self.phrases, time) for time in edits.rerolls)
        for done, (phrase, rolls) in enumerate(rerolls.items()):
            progress("Re-rolling", done / len(rerolls))
            steps += self._reroll(phrase, rolls, sections.get(self.section_of(phrase)))
        self._find_takes({step.take for step in (*edits.pins, *edits.steps)})
        return self.cover(self.plan, [*steps, *with_ends(edits.pins, self.times), *edits.steps])

    def assemble(self, timeline: Timeline, progress: Progress = no_progress) -> Assembly:
        """The motion of a timeline. Only what differs from both the plan and the last one takes any time."""
        if timeline != self._latest.timeline:
            self._latest = assemble(timeline, self.times, [self._planned, self._latest], progress)
        return self._latest

    def cover(self, timeline: Timeline, steps: Iterable[DanceStep]) -> Timeline:
        """A copy of the timeline, with each step in turn in place of what was on its counts."""
        covered = list(timeline)
        for step in steps:
            if segment := self.place(step):
                counts = self.counts_of(step)
                covered[counts.start : counts.stop] = [segment] * len(counts)
        return covered

    def place(self, step: DanceStep) -> PlacedSegment | None:
        """A step's segment, unless its take is missing or the song is over. Any part of the plan stays as it is."""
        fitted, counts = self._fit(step)
        if not (counts and (take := self._takes.get(step.take))):
            return None
        if fitted not in self._placed:
            planned = self.plan[counts.start]
            if counts.stop <= planned.counts.stop and planned.step_on(counts, self.times) == fitted:
                self._placed[fitted] = planned
            else:
                self._placed[fitted] = place_edit(fitted, counts, take, self.database, self._path)
        return self._placed[fitted]

    def counts_of(self, step: DanceStep) -> range:
        """The counts of the song on which a step falls."""
        return self._fit(step)[1]

    def phrases_of(self, step: DanceStep) -> range:
        """The indices of the phrases in which a step has counts."""
        if not (counts := self.counts_of(step)):
            return range(0)
        first, last = (phrase_at(self.phrases, self.times[count]) for count in (counts[0], counts[-1]))
        return range(first, last + 1)

    def match(
        self,
        counts: range,
        timeline: Timeline,
        edit: SectionEdit | None,
        roll: int = 0,
        rejected: Sequence[Timeline] = (),
    ) -> list[DanceStep]:
        """New steps for some `counts` of one phrase, to suit the rest of the timeline and the `edit` of their section.

        They differ, where they can, from what the `rejected` timelines have there. Each `roll` gives others.
        """
        danced = marks_on(timeline)
        danced[counts] = NO_MARK
        style, energy = (self._style_named(edit.style), edit.energy) if edit else ("", None)
        unwanted = [_segments_on(each, counts) for each in rejected]
        segments = self.choreographer.match_again(counts, danced, style, energy, roll, unwanted)
        starts = np.add(counts.start, start_counts(segments))
        return [step_of(self.database, *each, self.times) for each in zip(segments, starts, strict=True)]

    def take_of(self, step: DanceStep) -> IndexedTake:
        """The take of a step that is danced, or is in the database."""
        take = self._takes[step.take]
        assert take is not None
        return take

    def section_of(self, phrase: int) -> range:
        """The indices of the phrases in the same section as this one."""
        indices = [index for index, other in enumerate(self.phrases) if other.section == self.phrases[phrase].section]
        return range(indices[0], indices[-1] + 1)

    def _fit(self, step: DanceStep) -> tuple[DanceStep, range]:
        if step not in self._fitted:
            self._fitted[step] = fit_to_counts(step, self.times)
        return self._fitted[step]

    def _match_section(self, phrases: range, edit: SectionEdit | None) -> list[DanceStep]:
        if edit is None:
            return []
        if (key := (phrases, edit)) not in self._matches:
            if edit.style and not self._style_named(edit.style):
                log.warning(f"A section is set to {quote(edit.style)}, which is not among the styles to dance from.")
            steps: list[DanceStep] = []
            for phrase in phrases:
                steps += self.match(self.phrase_counts[phrase], self.cover(self.plan, steps), edit)
            self._matches[key] = steps
        return self._matches[key]

    def _reroll(self, phrase: int, rolls: int, edit: SectionEdit | None) -> list[DanceStep]:
        """The steps of a phrase after so many `rolls`, each of which avoids the few before."""
        timeline = self.cover(self.plan, self._match_section(self.section_of(phrase), edit))
        versions = [timeline]
        for roll in range(1, rolls + 1):
            if (key := (phrase, roll, edit)) not in self._matches:
                self._matches[key] = self.match(self.phrase_counts[phrase], timeline, edit, roll, versions)
            versions = [self.cover(timeline, self._matches[key]), *versions][:REJECTED_VERSIONS]
        return self._matches[phrase, rolls, edit]

    def _style_named(self, typed: str) -> str:
        """A style as the database spells it, or "" if it has none of that name."""
        return {style.casefold(): style for style in self.styles}.get(typed.casefold(), "")

    def _find_takes(self, names: set[str]) -> None:
        """Adds any of these takes that are new to `_takes`. One that is missing is None there, and is reported once."""
        if unknown := names - self._takes.keys():
            found = {take.name: take for take in self._load_other_takes(unknown)}
            self._takes |= {name: found.get(name) for name in unknown}
            if missing := sorted(unknown - found.keys()):
                log.warning(f"The take {quote(missing[0])} is not in this library, so its counts are danced afresh.")


def marks_on(timeline: Timeline) -> np.ndarray:
    """The index in the database (counts,) of the mark on each count, or `NO_MARK` where an edit uses none."""
    return np.array([_mark_on(segment, count) for count, segment in enumerate(timeline)])


def _mark_on(segment: PlacedSegment, count: int) -> int:
    first = segment.take_counts.mark
    return first if first == NO_MARK else first + count - segment.counts.start


def _segments_on(timeline: Timeline, counts: range) -> list[Segment]:
    """What a timeline has on some counts, in so far as it is in the database."""
    segments = [Segment(_mark_on(segment, own.start), len(own)) for segment, own in runs_of(timeline, counts)]
    return [segment for segment in segments if segment.first != NO_MARK]
