"""The whole pipeline, from a song to a finished dance."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenes.dancer.assembly import assemble
from scenes.dancer.choreography import Choreographer
from scenes.dancer.counts import Phrase, count_song, count_times
from scenes.dancer.guide import Comparison, Guide, as_guide
from scenes.dancer.interpreter import Interpreter, by_rule
from scenes.dancer.pins import Step, describe, resolve
from scenes.dancer.repertoire import Repertoire, gather_takes
from scenes.dancer.warp import Warp
from viewer.motion.clip import Clip
from viewer.motion.humanoid import PackedClip
from viewer.music.song import Song
from viewer.progress import Progress, no_progress

DEFAULT_ACCENT = 0.5


@dataclass(frozen=True, eq=False)
class Dance:
    motion: PackedClip  # aligned to the beats, with no accent
    warp: Warp
    recorded: np.ndarray  # (frames,) the warp's recorded time in each frame of `motion`
    phrases: list[Phrase]
    steps: list[list[Step]]  # of each phrase
    style: str  # as the library spells it, or "" for all
    styles: list[str]  # all that the library has
    comparison: Comparison | None = None

    def at(self, times: np.ndarray, accent: float = DEFAULT_ACCENT, fps: float | None = None) -> Clip:
        """The poses at song `times` (count,), as the frames of a clip."""
        return self.motion.at(self.warp.accented(times, accent), fps)

    def unwarped_time(self, time: float, phrase: int) -> float:
        """The song time of the pose that is reached at `time` if the segments run at their own speed from `phrase`."""
        start = max(float(self.phrases[phrase].times[0]), 0)
        reached = self.recorded[min(round(start * self.motion.fps), len(self.recorded) - 1)] + time - start
        after = int(np.clip(np.searchsorted(self.recorded, reached), 1, len(self.recorded) - 1))
        return float(np.interp(reached, self.recorded[after - 1 : after + 1], (after - 1, after))) / self.motion.fps


def choreograph(
    song: Song,
    *,
    library: Path | None = None,
    style: str = "",
    seed: int = 0,
    interpreter: Interpreter | Guide = by_rule,
    library_fps: float | None = None,
    rerolls: Sequence[float] = (),
    pins: Sequence[Step] = (),
    progress: Progress = no_progress,
) -> Dance:
    """`rerolls` holds a song time for each time that the phrase there was re-rolled."""
    takes, style, styles = gather_takes(library, style, {pin.take for pin in pins}, library_fps, progress)
    guide = as_guide(interpreter)
    phrases = count_song(song, progress, guide.lasts)
    times, rerolled = count_times(phrases), Counter(phrase_at(phrases, time) for time in rerolls)
    repertoire = guide.rehearse(Repertoire.of(takes, np.diff(times), style), phrases, rerolled, progress)

    pinned = resolve(pins, repertoire, [phrase.times for phrase in phrases])
    plan = Choreographer(repertoire, phrases, guide, seed).plan(rerolled, pinned, progress)

    segments = [segment for own in plan for segment in own]
    seconds = np.concatenate([np.diff(repertoire.marks["time"][each.first :][: each.length + 1]) for each in segments])
    warp = Warp(times, np.append(0, seconds.cumsum()), np.concatenate([*(phrase.strengths for phrase in phrases), [1]]))
    starts = iter(times[np.cumsum([0, *(segment.length for segment in segments)])])
    steps = [[describe(repertoire, segment, next(starts)) for segment in own] for own in plan]
    motion = assemble(repertoire, segments, warp, progress)
    recorded = warp.recorded_at(np.arange(len(motion)) / motion.fps)
    danced = np.concatenate([segment.first + np.arange(segment.length) for segment in segments])
    return Dance(motion, warp, recorded, phrases, steps, style, styles, guide.compared(repertoire, phrases, danced))


def phrase_at(phrases: Sequence[Phrase], time: float) -> int:
    return bisect_right(phrases, time + 1e-6, lo=1, key=lambda phrase: phrase.times[0]) - 1
