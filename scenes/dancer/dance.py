"""The pipeline from a song to a finished dance, by phase-based motion matching.

1. `phrases` divides the song into phrases of counts.
2. `database` gathers the takes, each of which `marks` has indexed count by count.
3. `interpreter` turns each phrase of music into the motion features that it calls for.
4. `choreography` plans the song, and `matching` finds the segments of takes that fill each phrase.
5. `assembly` warps those segments onto the counts, and blends them into one clip.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenes.dancer.assembly import TimeWarp, assemble
from scenes.dancer.choreography import Choreographer, DanceStep, resolve_pins
from scenes.dancer.database import MotionDatabase, load_indexed_takes
from scenes.dancer.interpreter import Comparison, Guide, Interpreter, as_guide, by_rule
from scenes.dancer.matching import marks_of, start_counts
from scenes.dancer.phrases import Phrase, count_times, find_phrases, phrase_at
from viewer.motion.clip import Clip
from viewer.motion.humanoid import PackedClip
from viewer.music.song import Song
from viewer.progress import Progress, no_progress

DEFAULT_ACCENT = 0.5


@dataclass(frozen=True, eq=False)
class Dance:
    """A finished dance to a whole song, on the humanoid skeleton."""

    motion: PackedClip  # in song time: aligned to the beats, with no accent
    warp: TimeWarp
    source_times: np.ndarray  # (frames,) the warp's source time in each frame of `motion`
    phrases: list[Phrase]
    steps: list[list[DanceStep]]  # of each phrase
    style: str  # as the library spells it, or "" for all
    styles: list[str]  # all that the library has
    comparison: Comparison | None = None

    def at(self, times: np.ndarray, accent: float = DEFAULT_ACCENT, fps: float | None = None) -> Clip:
        """The poses at song `times` (count,), as the frames of a clip. `accent` is from 0 to 1."""
        return self.motion.at(self.warp.apply_accent(times, accent), fps)

    def unwarped_time(self, time: float, phrase: int) -> float:
        """The time in `motion` of the pose reached at `time`, if the takes play at their own speed from `phrase` on."""
        source_times, start = self.source_times, max(float(self.phrases[phrase].times[0]), 0)
        source_time = source_times[min(round(start * self.motion.fps), len(source_times) - 1)] + time - start
        after = int(np.clip(np.searchsorted(source_times, source_time), 1, len(source_times) - 1))
        return float(np.interp(source_time, source_times[after - 1 : after + 1], (after - 1, after))) / self.motion.fps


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
    """
    takes, style, styles = load_indexed_takes(library, style, {pin.take for pin in pins}, library_fps, progress)
    guide = as_guide(interpreter)
    phrases = find_phrases(song, progress, guide.min_duration)
    times, reroll_counts = count_times(phrases), Counter(phrase_at(phrases, time) for time in rerolls)
    database = guide.prepare(MotionDatabase.of(takes, np.diff(times), style), phrases, reroll_counts, progress)

    pinned = resolve_pins(pins, database, phrases)
    plan = Choreographer(database, phrases, guide, seed).plan(reroll_counts, pinned, progress)

    segments = [segment for phrase_segments in plan for segment in phrase_segments]
    warp = TimeWarp.of(database, segments, phrases)
    motion = assemble(database, segments, warp, progress)

    source_times = warp.source_time_at(np.arange(len(motion)) / motion.fps)
    start_times = iter(times[start_counts(segments)])
    steps = [[DanceStep.of(database, segment, next(start_times)) for segment in each] for each in plan]
    comparison = guide.compare(database, phrases, marks_of(segments))
    return Dance(motion, warp, source_times, phrases, steps, style, styles, comparison)
