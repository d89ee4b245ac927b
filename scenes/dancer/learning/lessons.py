"""A pair as the network learns from it: what was heard in each phase, and what was danced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy

from scenes.dancer.counts import count_song
from scenes.dancer.footage.track import Track
from scenes.dancer.interpreter import by_rule
from scenes.dancer.learning.features import are_seen, from_the_front, measure
from scenes.dancer.learning.hearing import MELS, hear
from scenes.dancer.learning.network import OUTPUTS
from viewer.errors import file_error
from viewer.math.filters import gaussian_smooth
from viewer.motion.library import MAX_TAKE_SECONDS
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.music.beats import read_beats
from viewer.music.kept_beats import kept_beats
from viewer.music.listening import has_clear_beat, with_found_beats
from viewer.music.song import Song
from viewer.progress import Progress, unwatched

FEWEST_SEEN = 4  # counts of a phase, for it to be used
SAME_SONG = 0.96  # the correlation of two songs' pitches, at one tempo, above which they are taken for one


@dataclass(frozen=True, eq=False)
class Lesson:
    """Each array has (phases, PHASE) as its first axes."""

    sound: np.ndarray
    beats: np.ndarray
    ruled: np.ndarray  # what `by_rule` asks of each joint
    features: np.ndarray  # (..., OUTPUTS)
    is_seen: np.ndarray  # where the features hold
    label: str = ""

    @classmethod
    def of(cls, track: Track, song: Song, label: str = "", progress: Progress = unwatched) -> "Lesson":
        phrases = count_song(song, progress)
        assert song.sound is not None
        hearing = hear(song.sound.samples(), phrases)
        starts, ends = np.concatenate([np.column_stack([each.times[:-1], each.times[1:]]) for each in phrases]).T
        ruled = np.concatenate([by_rule(phrase)[:, 1:-1] for phrase in phrases])
        danced = (ruled, measure(track, starts, ends).reshape(-1, OUTPUTS), are_seen(track, starts, ends))
        arrays = (hearing.sound.astype(np.float16), hearing.beats, *map(hearing.in_phases, danced))
        sound, beats, ruled, features, is_seen = (values[arrays[-1].sum(axis=1) >= FEWEST_SEEN] for values in arrays)
        return cls(sound, beats, ruled, features, is_seen, label)

    def __len__(self) -> int:
        return len(self.is_seen)


def with_beats(song: Song, beats: Path | None, dance: Path, progress: Progress) -> Song:
    """Those given, or else corrected on the timeline, or else heard. Beats that are a guess would teach nothing."""
    if len(known := read_beats(beats) if beats else kept_beats(song)):
        song = replace(song, beats=known)
    elif not has_clear_beat(song := with_found_beats(song, progress, warn=False)):
        raise file_error(dance, f"no beat can be heard in its sound. If it has one, list it in {song.title}.beats.")
    if len(song.beats) < 2:
        raise file_error(beats or dance, "one beat is no grid. List them all.")
    return song


def mocap_track(path: Path, fps: float | None) -> Track:
    """Of its first humanoid. It is not cleaned as a library's takes are, since that would shift it against its song."""
    take = load_take(path, fps=fps)
    if take.clip.duration > MAX_TAKE_SECONDS:
        raise file_error(path, f"it lasts over {MAX_TAKE_SECONDS // 60} minutes. Check its frame rate, or split it.")
    if not (humanoids := take.humanoids()):
        raise file_error(path, "its skeleton is no humanoid's. Leave it out.")
    clip = retarget(*humanoids[0])
    return from_the_front(clip.world_positions(), clip.fps)


def song_numbers(lessons: Sequence[Lesson]) -> np.ndarray:
    """(lessons,) the same for those that sound alike, as two videos of one song do. They are held out together."""
    pitches = np.array([lesson.sound[..., MELS:].mean(axis=(0, 1, 2), dtype=float) for lesson in lessons]).T
    pitches -= gaussian_smooth(pitches, 2)  # which leaves the notes, and not the room or the microphone
    pitches /= np.linalg.norm(pitches, axis=0) + 1e-9
    tempos = np.array([np.median(lesson.beats[..., -3]) for lesson in lessons])  # octaves
    alike = (pitches.T @ pitches > SAME_SONG) & (np.abs(tempos[:, None] - tempos) < 0.02)
    return scipy.sparse.csgraph.connected_components(alike)[1]
