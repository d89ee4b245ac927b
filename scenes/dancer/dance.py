"""The pipeline from a song to a finished dance, by phase-based motion matching.

1. `phrases` divides the song into phrases of counts.
2. `database` gathers the takes, each of which `marks` has indexed count by count.
3. `interpreter` turns each phrase of music into the motion features that it calls for.
4. `choreography` plans the song, and `matching` finds the segments of takes that fill each phrase.
5. `editor` lays the user's `edits` over that plan, and `placement` puts each segment on the stage.
6. `assembly` warps the segments onto the counts, and `joins` them into one clip.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from scenes.dancer.assembly import DEFAULT_ACCENT, Timeline, TimeWarp, runs_of
from scenes.dancer.choreography import Choreographer
from scenes.dancer.database import IndexedTake, MotionDatabase, load_indexed_takes
from scenes.dancer.editor import DanceEditor, marks_on
from scenes.dancer.edits import DanceStep, Edits
from scenes.dancer.interpreter import Comparison, Guide, Interpreter, as_guide, by_rule
from scenes.dancer.phrases import Phrase, count_times, find_phrases, phrase_at
from scenes.dancer.placement import with_ends
from viewer.math.filters import true_runs
from viewer.motion.clip import Clip
from viewer.motion.humanoid import PackedClip
from viewer.music.song import Song
from viewer.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Dance:
    """A finished dance to a whole song, on the humanoid skeleton."""

    motion: PackedClip  # in song time: aligned to the beats, with no accent
    warp: TimeWarp
    phrases: Sequence[Phrase]
    steps: list[list[DanceStep]]  # of each phrase; a segment that runs on into the next is cut in two
    style: str  # as the library spells it, or "" for all
    styles: list[str]  # all that the library has
    comparison: Comparison | None  # of the guide's wishes with the unedited dance

    def at(self, times: np.ndarray, accent: float = DEFAULT_ACCENT, fps: float | None = None) -> Clip:
        """The poses at song `times` (count,), as the frames of a clip. `accent` is from 0 to 1."""
        return self.motion.at(self.warp.apply_accent(times, accent), fps)

    @cached_property
    def source_times(self) -> np.ndarray:
        """The warp's source time (frames,) in each frame of `motion`."""
        return self.warp.source_time_at(np.arange(len(self.motion)) / self.motion.fps)

    def unwarped_time(self, time: float, phrase: int) -> float:
        """The time in `motion` of the pose reached at `time`, if the takes play at their own speed from `phrase` on."""
        source_times, start = self.source_times, max(float(self.phrases[phrase].times[0]), 0)
        source_time = source_times[min(round(start * self.motion.fps), len(source_times) - 1)] + time - start
        after = int(np.clip(np.searchsorted(source_times, source_time), 1, len(source_times) - 1))
        return float(np.interp(source_time, source_times[after - 1 : after + 1], (after - 1, after))) / self.motion.fps


@dataclass(frozen=True, eq=False)
class EditableDance(Dance):
    """A dance that knows its edits, and can quickly give the same dance with others."""

    editor: DanceEditor
    unedited: Dance
    edits: Edits
    timeline: Timeline

    def with_edits(self, edits: Edits, progress: Progress = no_progress) -> Self:
        """The unedited dance with `edits`, in place of any that this one has."""
        if edits == self.edits:
            return self
        timeline = self.editor.arrange(edits, progress)
        return replace(self, **_perform(self.editor, timeline, progress), edits=edits, timeline=timeline)

    @cached_property
    def segments(self) -> list[DanceStep]:
        """The steps of the whole song, in order."""
        return [segment.step_on(counts, self.warp.times) for segment, counts in runs_of(self.timeline)]

    def segment_at(self, time: float) -> DanceStep:
        """The one of `segments` at a song time. Beyond either end it is the nearest."""
        return next((step for step in self.segments if step.until > time + 1e-3), self.segments[-1])

    def style_of(self, segment: DanceStep) -> str:
        return self.editor.take_of(segment).style

    def is_edited(self, segment: DanceStep) -> bool:
        """Whether one of `segments` is other than the choreographer had it."""
        return bool(self._is_changed[self.editor.counts_of(segment)].any())

    @cached_property
    def edited_spans(self) -> list[tuple[float, float]]:
        """The song times between which the motion is not the unedited dance's: each edit, and the join into it."""
        is_changed = self._is_changed | np.append(self._is_changed[1:], False)
        spans = self.warp.times[true_runs(is_changed)] + (0, 1 / self.motion.fps)
        return [(start, end) for start, end in spans.tolist()]

    @cached_property
    def pins(self) -> list[DanceStep]:
        return with_ends(self.edits.pins, self.warp.times)

    @cached_property
    def pinned_phrases(self) -> set[int]:
        return {phrase for pin in self.pins for phrase in self.editor.phrases_of(pin)}

    @cached_property
    def edited_phrases(self) -> set[int]:
        """The indices of the phrases that the user has changed. A pin alone changes nothing."""
        changed = {index for index, counts in enumerate(self.editor.phrase_counts) if self._is_changed[counts].any()}
        changed |= {phrase_at(self.phrases, time) for time in self.edits.rerolls}  # a video's are in the plan
        return (changed - self.pinned_phrases).union(*map(self.editor.phrases_of, self.edits.steps))

    @property
    def section_styles(self) -> list[str]:
        """The styles that a section may be given."""
        return self.editor.styles

    @cached_property
    def _is_changed(self) -> np.ndarray:
        return np.array([own is not planned for own, planned in zip(self.timeline, self.editor.plan, strict=True)])


def choreograph(
    song: Song,
    *,
    library: Path | None = None,
    style: str = "",
    seed: int = 0,
    interpreter: Interpreter | Guide = by_rule,
    library_fps: float | None = None,
    rerolls: Sequence[float] = (),
    pins: Sequence[DanceStep] = (),
    progress: Progress = no_progress,
) -> Dance:
    """Makes a dance to `song` from the takes in `library`, or from the built-in moves. It is the same for one `seed`.

    `rerolls` has a song time for each time that the phrase there was re-rolled, and `pins` the steps that must stay.
    The result holds no interpreter, so it can always be pickled.
    """
    edits = Edits(rerolls=tuple(rerolls), pins=tuple(pins))
    dance = choreograph_editable(song, library, library_fps, style, seed, as_guide(interpreter), edits, progress)
    return Dance(*(getattr(dance, field.name) for field in fields(Dance)))


def choreograph_editable(
    song: Song,
    library: Path | None,
    library_fps: float | None,
    style: str,
    seed: int,
    guide: Guide,
    edits: Edits,
    progress: Progress,
) -> EditableDance:
    """As `choreograph`, with any `edits`. Only a followed video's guide sees them: it searches again for a re-roll."""
    takes, style, styles = load_indexed_takes(library, style, (), library_fps, progress)
    phrases = find_phrases(song, progress, guide.min_duration)
    rerolls = Counter(phrase_at(phrases, time) for time in edits.rerolls)
    database = guide.prepare(MotionDatabase.of(takes, np.diff(count_times(phrases)), style), phrases, rerolls, progress)

    load_other_takes = partial(_load_other_takes, library, style, library_fps)
    editor = DanceEditor(Choreographer(database, phrases, guide, seed), load_other_takes, progress)
    comparison = guide.compare(database, phrases, marks_on(editor.plan))
    planned = _perform(editor, editor.plan, no_progress)
    unedited = Dance(**planned, phrases=phrases, style=style, styles=styles, comparison=comparison)
    dance = EditableDance(**vars(unedited), editor=editor, unedited=unedited, edits=Edits(), timeline=editor.plan)
    return dance.with_edits(edits, progress)


def _perform(editor: DanceEditor, timeline: Timeline, progress: Progress) -> dict[str, Any]:
    """The fields of a `Dance` that depend on its timeline."""
    steps = [
        [segment.step_on(own, editor.times) for segment, own in runs_of(timeline, counts)]
        for counts in editor.phrase_counts
    ]
    assembly = editor.assemble(timeline, progress)
    return {"motion": assembly.motion, "warp": TimeWarp.of(assembly, editor.phrases), "steps": steps}


def _load_other_takes(library: Path | None, style: str, fps: float | None, names: Collection[str]) -> list[IndexedTake]:
    """Takes that include those with these `names`, which the choice of a `style` has kept out of the database."""
    return load_indexed_takes(library, style, names, fps, no_progress)[0] if style else []
