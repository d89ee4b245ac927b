"""The scene's slow work, which turns a ballet or a take into swimmers, and what is cached from one edit to the next."""

import sys
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from scenes.jellyfish.ballet import compose_ballet
from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.swimming import POSITION, TICK_RATE, MusicCues, Pulses, Swimmer, find_cues, swim, tick_count
from scenes.jellyfish.tracks import LiveSchool, choose_sensors, follow_sensors, performance_path
from viewer.kit.mocap import TakeTiming
from viewer.motion.take import load_take
from viewer.music.song import Song
from viewer.playback.replay import Replay
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_file

PERFORMED_RADII = (0.72, 0.6, 0.52, 0.64, 0.56)  # of the bells that the pointer leads, used in turn, in metres


@dataclass(frozen=True)
class SensorTakeInfo:
    """What the panel shows of the take that the jellyfish follow."""

    names: tuple[str, ...]  # of all its markers or joints
    duration: float
    stated_fps: float
    up: str
    timing: TakeTiming


@dataclass(eq=False)
class JellyfishBuild:
    """The result of `build`. It outlives edits, so it also caches what they would otherwise compute again."""

    cues: MusicCues
    swimmers: list[Swimmer]  # of the take, or else of the ballet
    formations: list[str]  # of the ballet, for each section
    take: SensorTakeInfo | None = None
    _performed: dict[tuple[str, int], Swimmer] = field(default_factory=dict)  # by performance and index in the school
    _last_replay: tuple[list[Swimmer], int, Replay, np.ndarray] | None = None  # with its school, count and sizes
    _live: LiveSchool | None = None

    def school(self, settings: JellyfishSettings) -> list[Swimmer]:
        """All the jellyfish that swim. Performed ones join a take's, but replace the ballet."""
        school = list(self.swimmers) if self.take or not (settings.perform or settings.performed) else []
        keys = [(line, index) for index, line in enumerate(settings.performed, len(school))]
        self._performed = {key: self._performed.get(key) or self.performed_swimmer(*key) for key in keys}
        return [*school, *self._performed.values()]

    def performed_swimmer(self, performance: str, index: int) -> Swimmer:
        """The jellyfish that follows a performance, as the one of that index in the school."""
        (start_time, path), radius = performance_path(performance), PERFORMED_RADII[index % len(PERFORMED_RADII)]
        return swim(f"jellyfish {index + 1}", radius, Pulses.from_cues(self.cues, index, radius), path, start_time)

    def live_school(self, bubble_count: int, seed: int) -> LiveSchool:
        """The school that follows live performers. It starts afresh only if the number of bubbles changes."""
        if self._live is None or self._live.bubble_count != bubble_count:
            self._live = LiveSchool(self.cues, bubble_count, seed)
        return self._live

    def bubble_replay(self, school: list[Swimmer], count: int, seed: int) -> tuple[Replay, np.ndarray]:
        """The bubbles' replay and their sizes. The last replay is reused up to the time at which the school differs."""
        from scenes.jellyfish.bubbles import Bubbles  # numba is slow to import

        old_school, old_count, old_replay, sizes = self._last_replay or ([], -1, None, None)
        if old_replay and sizes is not None and (old_school, old_count) == (school, count):
            return old_replay, sizes
        bubbles = Bubbles(count, bubble_leaders(school, self.cues.duration))
        if old_replay and old_count == count:
            change_time = min((swimmer.start_time for swimmer in {*school} ^ {*old_school}), default=0)
            replay = old_replay.branch(bubbles, int(change_time * TICK_RATE) - 1)
        else:
            replay = Replay(bubbles, seed)
        self._last_replay = school, count, replay, bubbles.sizes
        return replay, bubbles.sizes


def build_jellyfish(settings: JellyfishSettings, song: Song, progress: Progress) -> JellyfishBuild:
    """Makes swimmers of the take if there is one, and otherwise of a ballet."""
    if settings.motion:
        built = _from_take(settings.motion, settings, song, progress)
    else:
        cues = find_cues(song, song.duration, progress)
        built = JellyfishBuild(cues, *compose_ballet(cues, settings.school, settings.seed, progress))
    progress("Blowing bubbles", 0)
    _compile_bubbles(built.cues)
    return built


def bubble_leaders(school: list[Swimmer], duration: float) -> np.ndarray:
    """The school as `Bubbles` takes it, (ticks, jellyfish, 8): position, velocity, bell radius and opacity."""
    times = np.arange(tick_count(duration)) / TICK_RATE
    leaders = np.empty((len(times), len(school), 8), np.float32)
    for swimmer, leader in zip(school, leaders.swapaxes(0, 1), strict=True):
        leader[:, :3] = swimmer.sample(times)[:, POSITION]
        leader[:, 3:6] = np.gradient(leader[:, :3], axis=0) * TICK_RATE
        leader[:, 6], leader[:, 7] = swimmer.radius, swimmer.opacity(times)
    return leaders


def _from_take(path: Path, settings: JellyfishSettings, song: Song, progress: Progress) -> JellyfishBuild:
    progress(f"Reading {path.name}", 0)
    take = load_take(path, up=settings.up, fps=None if settings.motion_fps == "auto" else settings.motion_fps)
    timing = TakeTiming.of(take, settings.offset, settings.trim_start, settings.trim_end, song.duration * settings.fit)
    duration, sensors = max(song.duration, timing.song_end), choose_sensors(take, settings.sensors)
    swimmers = follow_sensors(take, sensors, timing, duration, settings.smoothing, settings.repeat)
    cues = find_cues(song, duration, progress)
    swimmers = [replace(each, pulses=Pulses.from_cues(cues, index, each.radius)) for index, each in enumerate(swimmers)]
    info = SensorTakeInfo(take.clip.skeleton.names, take.clip.duration, take.stated_fps, take.up, timing)
    return JellyfishBuild(cues, swimmers, [], info)


def _compile_bubbles(cues: MusicCues) -> None:
    """Compiles the bubbles' kernels in the worker, where that stalls no window.

    An empty file in the cache records that it has been done, which saves loading numba to find out.
    """
    key = cache_key(__name__, "compiled", version("numba"), sys.version)
    cached_file(key, lambda _: JellyfishBuild(cues, [], []).bubble_replay([], 1, 0), Path.stat)
