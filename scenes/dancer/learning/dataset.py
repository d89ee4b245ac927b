"""Builds the training set: for each pair, the audio features and the motion features of each phase of its song."""

import logging
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy

from scenes.dancer.footage.filtering import extract_dancer, summarise_track
from scenes.dancer.footage.keypoints import read_keypoints
from scenes.dancer.footage.overlay import write_overlay
from scenes.dancer.footage.pose_estimation import estimate_poses
from scenes.dancer.footage.poses import PoseTrack
from scenes.dancer.interpreter import by_rule
from scenes.dancer.learning.audio_features import MELS, TEMPO_COLUMN, extract_audio_features
from scenes.dancer.learning.motion_features import FEATURE_COUNT, extract_motion_features, front_view, valid_counts
from scenes.dancer.learning.pairs import OVERLAY_ENDING, TrainingPair
from scenes.dancer.phrases import find_phrases
from viewer.errors import DownloadNeeded, UserError, file_error
from viewer.file_kinds import VIDEO_SUFFIXES
from viewer.math.filters import gaussian_smooth
from viewer.motion.library import MAX_TAKE_SECONDS
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.music.beats import read_beats
from viewer.music.corrections import load_saved_beats
from viewer.music.listening import has_clear_beat, with_found_beats
from viewer.music.song import Song, load_song
from viewer.progress import Progress, no_progress

log = logging.getLogger(__name__)

MIN_VALID_COUNTS = 4  # in a phase, for it to be used
SAME_SONG_CORRELATION = 0.96  # of two songs' pitch profiles at one tempo, above which they count as one song


@dataclass(frozen=True, eq=False)
class Examples:
    """The training examples from one pair, one for each usable phase. Arrays are (phases, PHASE_COUNTS, ...)."""

    spectra: np.ndarray  # as in `AudioFeatures`, in float16
    beat_features: np.ndarray
    rule_targets: np.ndarray  # (..., joints) what the rule-based interpreter gives, as a baseline
    targets: np.ndarray  # (..., FEATURE_COUNT) motion features
    is_valid: np.ndarray  # True where the targets were measured on kept frames
    label: str = ""  # the dance type

    def __len__(self) -> int:
        return len(self.is_valid)


@dataclass(frozen=True)
class DatasetLoader:
    """Reads the files of pairs into `Examples`."""

    keypoint_fps: float
    mocap_fps: float | None  # in place of the files' own
    pose_model: Path | None
    overlay_folder: Path | None

    def load(self, pairs: Sequence[TrainingPair], progress: Progress) -> Generator[str, None, list[Examples]]:
        """Yields a line about each pair, and returns the examples. An unusable pair is skipped, unless it was named."""
        dataset, problems = [], []
        for number, pair in enumerate(pairs, 1):
            try:
                dataset.append((yield from self._load_pair(pair, number, _numbered(progress, number, len(pairs)))))
            except UserError as error:
                if pair.is_named:
                    raise
                problems.append(error)
        if not dataset:
            raise UserError(f"No pair can be used. {problems[0]}" if len(pairs) > 1 else str(problems[0]))
        for problem in problems:
            log.warning(f"Skipped {problem}")
        return dataset

    def _load_pair(self, pair: TrainingPair, number: int, progress: Progress) -> Generator[str, None, Examples]:
        """Checks the beats before the far slower poses, unless an overlay is wanted even of a pair that is refused."""
        song = load_song(pair.song, progress)
        if not self.overlay_folder:
            song = _with_beats(song, pair, progress)
        track = self._load_track(pair, number, progress)
        summary = summarise_track(track)
        yield f"{pair.dance}{f' ({pair.label})' if pair.label else ''}: {summary}"
        if not track.kept.any():
            raise file_error(pair.dance, f"no dancing person is seen: {summary}. Film one whole body, dancing.")
        if self.overlay_folder:
            song = _with_beats(song, pair, progress)
        if not len(examples := build_examples(track, song, pair.label, progress)):
            raise file_error(pair.dance, "too little of it is unbroken dance: not four beats in a row. Leave it out.")
        return examples

    def _load_track(self, pair: TrainingPair, number: int, progress: Progress) -> PoseTrack:
        if (suffix := pair.files[0].suffix.lower()) not in VIDEO_SUFFIXES:
            progress(f"Reading {pair.dance.name}", 0)
            if suffix == ".json":
                return extract_dancer(read_keypoints(pair.files, self.keypoint_fps))
            return load_mocap_track(pair.dance, self.mocap_fps)
        try:
            detections = estimate_poses(pair.dance, self.pose_model, progress)
        except DownloadNeeded as needed:
            needed.download(progress)
            detections = estimate_poses(pair.dance, self.pose_model, progress)
        if folder := self.overlay_folder:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise file_error(folder, f"cannot be made ({error.strerror}). Choose another folder.") from None
            write_overlay(pair.dance, detections, folder / f"{number} {pair.dance.stem}{OVERLAY_ENDING}", progress)
        return extract_dancer(detections)


def build_examples(track: PoseTrack, song: Song, label: str = "", progress: Progress = no_progress) -> Examples:
    """Extracts the features of a track and of its song, and keeps the phases that have enough valid counts."""
    phrases = find_phrases(song, progress)
    assert song.sound is not None
    audio = extract_audio_features(song.sound.samples(), phrases)
    starts, ends = np.concatenate([np.column_stack([phrase.times[:-1], phrase.times[1:]]) for phrase in phrases]).T
    rule_targets = audio.to_phases(np.concatenate([by_rule(phrase)[:, 1:-1] for phrase in phrases]))
    targets = audio.to_phases(extract_motion_features(track, starts, ends).reshape(-1, FEATURE_COUNT))
    is_valid = audio.to_phases(valid_counts(track, starts, ends))
    keep = is_valid.sum(axis=1) >= MIN_VALID_COUNTS
    spectra, beat_features = audio.spectra[keep].astype(np.float16), audio.beat_features[keep]
    return Examples(spectra, beat_features, rule_targets[keep], targets[keep], is_valid[keep], label)


def load_mocap_track(path: Path, fps: float | None) -> PoseTrack:
    """The front view of a take's first humanoid. It is not cleaned, since that would shift it against its song."""
    take = load_take(path, fps=fps)
    if take.clip.duration > MAX_TAKE_SECONDS:
        raise file_error(path, f"it lasts over {MAX_TAKE_SECONDS // 60} minutes. Check its frame rate, or split it.")
    if not (humanoids := take.humanoids()):
        raise file_error(path, "its skeleton is no humanoid's. Leave it out.")
    clip = retarget(*humanoids[0])
    return front_view(clip.world_positions(), clip.fps)


def group_by_song(dataset: Sequence[Examples]) -> np.ndarray:
    """(pairs,) group numbers, equal for pairs that sound alike, so that two videos of a song are held out together."""
    profiles = np.array([pair.spectra[..., MELS:].mean(axis=(0, 1, 2), dtype=float) for pair in dataset]).T
    profiles -= gaussian_smooth(profiles, 2)  # leaves the notes, without the response of the room and the microphone
    profiles /= np.linalg.norm(profiles, axis=0) + 1e-9
    log_tempos = np.array([np.median(pair.beat_features[..., TEMPO_COLUMN]) for pair in dataset])
    is_alike = (profiles.T @ profiles > SAME_SONG_CORRELATION) & (np.abs(log_tempos[:, None] - log_tempos) < 0.02)
    return scipy.sparse.csgraph.connected_components(is_alike)[1]


def _with_beats(song: Song, pair: TrainingPair, progress: Progress) -> Song:
    """Adds the pair's beats, or else the user's corrections, or else tracked ones. Unclear beats are refused."""
    if len(known := read_beats(pair.beats) if pair.beats else load_saved_beats(song)):
        song = replace(song, beats=known)
    elif not has_clear_beat(song := with_found_beats(song, progress, warn=False)):
        remedy = f"If it has one, list it in {song.title}.beats."
        raise file_error(pair.dance, f"no beat can be heard in its sound. {remedy}")
    if len(song.beats) < 2:
        raise file_error(pair.beats or pair.dance, "one beat is no grid. List them all.")
    return song


def _numbered(progress: Progress, number: int, count: int) -> Progress:
    return lambda step, done: progress(f"{number} of {count}: {step}", done)
