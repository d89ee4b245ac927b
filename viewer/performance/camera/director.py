"""The director, who plans and frames a performance's shots, and the film: that plan with the user's edits over it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from viewer.motion.clip import WorldPose
from viewer.motion.face import FaceTrack
from viewer.music.beats import Beats
from viewer.music.structure import SongStructure
from viewer.performance.camera.blocking import Blocking, sample_blocking
from viewer.performance.camera.coverage import Featured, Performance
from viewer.performance.camera.framing import (
    SAMPLE_RATE,
    CameraPath,
    focus_on_faces,
    frame_shot,
    keyed_path,
    sample_times,
)
from viewer.performance.camera.live import LiveOperator
from viewer.performance.camera.planning import Planner
from viewer.performance.camera.rhythm import Rhythm, find_rhythm
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.camera.shots import FULL, MIN_SHOT, WHOLE_BODY_SIZES, Shot
from viewer.performance.performer import Head, Performer
from viewer.scene.camera import Camera, picture_aspect
from viewer.scene.camera_track import CameraTrack
from viewer.scene.frame import DepthOfField

OVERVIEW_POSES, MIN_OVERVIEW_RATE = 6000, 1.3  # of all the performers in the whole song; samples a second
MIN_DURATION = 0.01  # seconds, so that even a still has a shot
KEPT_SHOTS = 64  # whose framing is cached


class Director:
    """Plans and frames the shots of one performance. It works only when asked, and is kept across the user's edits.

    `beats` are the song's own, which may have gaps or be empty. With no `performers` it plans from the music alone, for
    `Film.live_camera`. `stand_ins` move nearly as the performers do and are quicker to pose, so they serve for all but
    the framing of one performer.
    """

    def __init__(
        self,
        performers: Sequence[Performer],
        structure: SongStructure,
        beats: Beats,
        voice: FaceTrack | None,
        duration: float,
        seed: int,
        featured: Featured | None = None,
        stand_ins: Sequence[Performer] = (),
    ) -> None:
        self.performers, self._stand_ins = performers, stand_ins or performers
        self.duration = max(duration, MIN_DURATION)
        self.live_operator = LiveOperator()
        self._structure, self._beats, self._voice = structure, beats, voice
        self._seed, self._featured = seed, featured
        self.subject_blocking = lru_cache(KEPT_SHOTS)(self._subject_blocking)
        self.path = lru_cache(KEPT_SHOTS)(self._path)

    def edit(self, settings: CameraSettings, track: CameraTrack | None = None) -> "Film":
        """The film for these settings. A `track`, in stage space, takes the place of all the shots."""
        return Film(self, settings, track)

    @cached_property
    def rhythm(self) -> Rhythm:
        return find_rhythm(self._structure, self._beats, self.duration)

    @cached_property
    def planner(self) -> Planner:
        performance = Performance(self.rhythm, len(self.performers), self._blocking, self._voice, self._featured)
        return Planner(performance, self._seed)

    @cached_property
    def plan(self) -> list[Shot]:
        """The director's own shots, which fill the song."""
        return self.planner.plan()

    @cached_property
    def overview(self) -> Blocking:
        """Everyone's blocking through the whole song. The more poses that would take, the sparser it is."""
        rate = np.clip(OVERVIEW_POSES / (len(self.performers) * self.duration), MIN_OVERVIEW_RATE, SAMPLE_RATE)
        return sample_blocking(self._stand_ins, np.linspace(0, self.duration, int(self.duration * rate) + 2))

    def _blocking(self, subject: int | None, times: np.ndarray) -> Blocking:
        if subject is None and len(self.performers) > 1:
            return self.overview.at(times)
        return sample_blocking([self._stand_ins[subject or 0]], times)

    def _subject_blocking(self, shot: Shot) -> Blocking:
        if (performer := self._sole_subject(shot)) is None:
            return self.overview.at(sample_times(shot, len(self.performers)))
        return sample_blocking([performer], sample_times(shot, 1))

    def _sole_subject(self, shot: Shot) -> Performer | None:
        """The performer whom a shot is of, or None for a group. If that one has left the cast, it is the lead."""
        count, subject = len(self.performers), shot.subject or 0
        return None if shot.subject is None and count > 1 else self.performers[subject if subject < count else 0]

    def _path(self, shot: Shot, upright: bool) -> CameraPath:
        if shot.keys:
            return keyed_path(shot.keys)
        return frame_shot(shot, self.subject_blocking(shot), upright, self.duration)


class ReframingDirector(Director):
    """Keeps another director's shots, and frames them again where the motion was edited: in `spans` (count, 2)."""

    def __init__(
        self, original: Director, performers: Sequence[Performer], stand_ins: Sequence[Performer], spans: np.ndarray
    ) -> None:
        structure, beats, voice = original._structure, original._beats, original._voice
        super().__init__(performers, structure, beats, voice, original.duration, original._seed, stand_ins=stand_ins)
        self._original, self._spans = original, spans

    @cached_property
    def planner(self) -> Planner:
        return self._original.planner

    @cached_property
    def plan(self) -> list[Shot]:
        return self._original.plan

    @cached_property
    def overview(self) -> Blocking:
        return self._original.overview.resampled(self._stand_ins, self._spans)

    def _subject_blocking(self, shot: Shot) -> Blocking:
        if (performer := self._sole_subject(shot)) is None:
            return super()._subject_blocking(shot)
        return self._original.subject_blocking(shot).resampled([performer], self._spans)


class Segment(NamedTuple):
    """The part of a shot that shows in the film. An edit beside it may hide the rest, which leaves its move alone."""

    start: float
    end: float
    shot: Shot
    edit: int | None = None  # for one of the user's shots, its index in the settings


@dataclass(frozen=True, eq=False)
class Film:
    """The camera at any song time."""

    director: Director
    settings: CameraSettings
    track: CameraTrack | None
    is_widened: bool = False

    @cached_property
    def widened(self) -> "Film":
        """The same film with full shots in place of the closer ones, for judging the motion. Keyed views stay."""
        return replace(self, is_widened=True)

    @cached_property
    def segments(self) -> list[Segment]:
        """The shots as they show, in order and with no gaps."""
        if not self.settings.cuts:
            return [Segment(0, self.director.duration, Shot(0, self.director.duration))]
        segments = [Segment(shot.start, shot.end, shot) for shot in self.director.plan]
        end = segments[-1].end
        for index, shot in enumerate(self.settings.edited_shots()):
            if shot.start <= max(end - MIN_SHOT, 0):
                shot = replace(shot, end=min(shot.end, end))
                _overwrite(segments, Segment(shot.start, shot.end, shot, index))
        return _without_flashes(segments)

    def index_at(self, time: float) -> int:
        """The index of the segment that shows at a song time."""
        return max(bisect_right(self.segments, time + 1e-6, key=lambda segment: segment.start) - 1, 0)

    def camera(self, time: float, upright: bool = False) -> Camera:
        """The camera for a wide picture, or for one that is taller than it is wide."""
        if self.track:
            return self.track.camera(time)
        return self.director.path(self._shot_at(time), upright).camera(time)

    def depth_of_field(self, time: float, upright: bool = False) -> DepthOfField | None:
        """The focus and the blur that go with `camera`."""
        blocking = self.director.overview if self.track else self.director.subject_blocking(self._shot_at(time))
        return focus_on_faces(self.camera(time, upright), blocking.at(np.array([time])), picture_aspect(upright))

    def live_camera(
        self, time: float, clock: float, pose: WorldPose, heads: Sequence[Head], upright: bool = False
    ) -> tuple[Camera, DepthOfField | None]:
        """The camera and its focus for one or more live performers in `pose` (performers, bones), as they are drawn.

        `time` picks the shot: it is the song's, or the clock's where there is no song, and starts again after the end.
        `clock` is real time, over which the poses are smoothed.
        """
        time %= self.director.duration
        blocking = Blocking.from_pose(np.zeros(1), WorldPose(pose.rotations[None], pose.positions[None]), heads)
        if self.track or (segment := self.segments[self.index_at(time)]).shot.keys:
            camera = self.camera(time, upright)
        else:
            operator, is_planned = self.director.live_operator, segment.edit is None
            camera, blocking = operator.frame(segment.shot, time, clock, blocking, upright, may_widen=is_planned)
        return camera, focus_on_faces(camera, blocking, picture_aspect(upright))

    def _shot_at(self, time: float) -> Shot:
        shot = self.segments[self.index_at(time)].shot
        return replace(shot, size=FULL) if self.is_widened and shot.size not in WHOLE_BODY_SIZES else shot


def _overwrite(segments: list[Segment], new: Segment) -> None:
    """Puts a segment among the others, and trims or removes those under it."""
    first = bisect_right(segments, new.start, key=lambda segment: segment.end)
    stop = bisect_left(segments, new.end, key=lambda segment: segment.start)
    pieces = segments[first]._replace(end=new.start), new, segments[stop - 1]._replace(start=new.end)
    segments[first:stop] = [piece for piece in pieces if piece.end > piece.start]


def _without_flashes(segments: list[Segment]) -> list[Segment]:
    """Gives any sliver that an edit has left of a shot to that edit. A new seed leaves these, as it moves the cuts."""
    kept: list[Segment] = []
    start = 0.0
    for segment in segments:
        shot, is_short = segment.shot, segment.end - segment.start < MIN_SHOT - 1e-6
        if is_short and segment.start > shot.start and kept:
            kept[-1] = _extended(kept[-1], kept[-1].start, segment.end)
        elif is_short and segment.end < shot.end:
            continue
        else:
            kept.append(_extended(segment, start, segment.end))
        start = kept[-1].end
    return kept


def _extended(segment: Segment, start: float, end: float) -> Segment:
    if (start, end) == (segment.start, segment.end):
        return segment
    shot = replace(segment.shot, start=min(start, segment.shot.start), end=max(end, segment.shot.end))
    return Segment(start, end, shot, segment.edit)
