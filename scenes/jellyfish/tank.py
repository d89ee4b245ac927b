"""The slow work of the scene, and what it keeps from one edit to the next."""

import sys
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np

from scenes.jellyfish.ballet import compose
from scenes.jellyfish.following import Following
from scenes.jellyfish.hearing import Hearing, hear
from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.strokes import path_of
from scenes.jellyfish.swimming import Pulses, Swimmer, swim
from scenes.jellyfish.tracks import choose_sensors, lay_tracks
from scenes.jellyfish.water import RATE, ticks_in
from viewer.motion.take import load_take
from viewer.music.song import Song
from viewer.playback.replay import Replay
from viewer.progress import Progress
from viewer.scene.timing import Timing
from viewer.storage.cache import cache_key, cached

PERFORMED_RADII = (0.72, 0.6, 0.52, 0.64, 0.56)  # metres


@dataclass(frozen=True)
class TakeFacts:
    names: tuple[str, ...]  # of all its markers or joints
    duration: float
    stated_fps: float
    up: str
    timing: Timing


@dataclass(eq=False)
class Tank:
    hearing: Hearing
    swimmers: list[Swimmer]  # of the take, or else of the ballet
    figures: list[str]  # of the ballet, for each passage
    take: TakeFacts | None = None
    _performed: dict[tuple[str, int], Swimmer] = field(default_factory=dict)
    _latest: tuple[list[Swimmer], int, Replay, np.ndarray] | None = None
    _following: Following | None = None

    def following(self, bubbles: int, seed: int) -> Following:
        if self._following is None or self._following.count != bubbles:
            self._following = Following(self.hearing, bubbles, seed)
        return self._following

    def school(self, settings: JellyfishSettings) -> list[Swimmer]:
        """Performing joins a take, but takes the place of the ballet."""
        school = list(self.swimmers) if self.take or not (settings.perform or settings.performed) else []
        keys = [(line, index) for index, line in enumerate(settings.performed, len(school))]
        self._performed = {key: self._performed.get(key) or self.performer(*key) for key in keys}
        return [*school, *self._performed.values()]

    def performer(self, line: str, index: int) -> Swimmer:
        (start, path), radius = path_of(line), PERFORMED_RADII[index % len(PERFORMED_RADII)]
        return swim(f"jellyfish {index + 1}", radius, Pulses.of(self.hearing, index, radius), path, start)

    def bubbles(self, school: list[Swimmer], count: int, seed: int) -> tuple[Replay, np.ndarray]:
        """Their replay and their sizes. The last one is kept, as far as it still holds."""
        from scenes.jellyfish.bubbles import Bubbles  # numba is slow to import

        old_school, old_count, old, sizes = self._latest or ([], -1, None, None)
        if old and sizes is not None and (old_school, old_count) == (school, count):
            return old, sizes
        bubbles = Bubbles(count, leaders_of(school, self.hearing.duration))
        if old and old_count == count:
            changed = min((each.appears for each in {*school} ^ {*old_school}), default=0)
            replay = old.continued_as(bubbles, int(changed * RATE) - 1)
        else:
            replay = Replay(bubbles, seed)
        self._latest = school, count, replay, bubbles.sizes
        return replay, bubbles.sizes


def fill_tank(settings: JellyfishSettings, song: Song, progress: Progress) -> Tank:
    tank = _with_take(settings, song, progress) if settings.motion else _with_ballet(settings, song, progress)
    progress("Blowing bubbles", 0)
    _compile_bubbles(tank.hearing)
    return tank


def _compile_bubbles(hearing: Hearing) -> None:
    """Here, where it stalls no window. A mark in the cache saves loading numba only to find that it has been done."""
    mark = cache_key(__name__, "compiled", version("numba"), sys.version)
    cached(mark, lambda _: Tank(hearing, [], []).bubbles([], 1, 0), Path.stat)


def _with_ballet(settings: JellyfishSettings, song: Song, progress: Progress) -> Tank:
    hearing = hear(song, song.duration, progress)
    ballet = compose(hearing, settings.school, settings.seed, progress)
    swimmers = [
        swim(f"jellyfish {index + 1}", radius, Pulses.of(hearing, index, radius), ballet.paths[:, index], surges=True)
        for index, radius in enumerate(ballet.radii.tolist())
    ]
    return Tank(hearing, swimmers, ballet.figures)


def _with_take(settings: JellyfishSettings, song: Song, progress: Progress) -> Tank:
    assert settings.motion is not None
    progress(f"Reading {settings.motion.name}", 0)
    take = load_take(
        settings.motion, up=settings.up, fps=None if settings.motion_fps == "auto" else settings.motion_fps
    )
    timing = Timing.of(take, settings.offset, settings.trim_start, settings.trim_end, song.duration * settings.fit)
    duration, sensors = max(song.duration, timing.finish), choose_sensors(take, settings.sensors)
    tracks = lay_tracks(take, sensors, timing, duration, settings.smoothing, settings.repeat)
    hearing = hear(song, duration, progress)
    swimmers = [
        swim(track.name, track.radius, Pulses.of(hearing, index, track.radius), track.path, track.appears)
        for index, track in enumerate(tracks)
    ]
    facts = TakeFacts(take.clip.skeleton.names, take.clip.duration, take.stated_fps, take.up, timing)
    return Tank(hearing, swimmers, [], facts)


def leaders_of(school: list[Swimmer], duration: float) -> np.ndarray:
    """(ticks, jellyfish, 8) for the bubbles."""
    times = np.arange(ticks_in(duration)) / RATE
    leaders = np.empty((len(times), len(school), 8), np.float32)
    for swimmer, own in zip(school, leaders.swapaxes(0, 1), strict=True):
        own[:, :3] = swimmer.sample(times)[:, :3]
        own[:, 3:6], own[:, 6], own[:, 7] = (
            np.gradient(own[:, :3], axis=0) * RATE,
            swimmer.radius,
            swimmer.presence(times),
        )
    return leaders
