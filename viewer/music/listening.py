"""Analyses a song: its beats, spectrogram, structure and loudness. The slow results are cached."""

import logging
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy

from viewer.music.bar_tracking import track_bars, track_beats
from viewer.music.beat_tracking import MIN_LEVEL, beat_activations
from viewer.music.beats import NO_BEATS, Beats, extend_beats
from viewer.music.song import Song
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE, Sound
from viewer.music.spectrogram import FRAME_RATE, Spectrogram, compute_spectrogram
from viewer.music.structure import STEADY_TEMPO, SongStructure, find_structure
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays, cached_file

log = logging.getLogger(__name__)

MIN_CLEAR_PROBABILITY = 0.6  # that the network must give a quarter of the beats, or else they are called a guess
SILENCE_THRESHOLD = 0.004  # as a fraction of the level of the song's loud parts
ENDING_LEVEL = 0.04  # likewise, below which the music has ended
ENDING_DURATION = 2.2  # seconds that a performance goes on after that, for a bow
TARGET_LUFS = -20.0  # low enough that a quiet recording can reach it without clipping
MAX_GAIN_DB = 20.0
EXCERPT_FRAMES, MAX_EXCERPTS = 3 * SAMPLE_RATE, 40  # a long song is measured on evenly spaced excerpts


def with_found_beats(song: Song, progress: Progress = no_progress, warn: bool = True) -> Song:
    """Returns the song with its beats tracked, or with none if it is silent. It can `warn` that they are a guess."""
    if (sound := song.sound) is None:
        return song

    def track() -> dict[str, np.ndarray]:
        spectrogram = song_spectrogram(sound, progress)
        progress("Finding the beats", 0)
        activations = beat_activations(spectrogram)
        beats = _decode_audible_beats(spectrogram, activations)
        return {"activations": activations, "times": beats.times, "positions": beats.positions}

    arrays = cached_arrays(cache_key(__name__, "beats", sound.file.name), track)
    song = replace(song, beats=Beats(arrays["times"], arrays["positions"]), activations=arrays["activations"])
    if warn and len(song.beats) and not has_clear_beat(song):
        log.warning(f"{song.title} has no clear beat, so its beats are a guess. Tap along, or give them with --beats.")
    return song


def has_clear_beat(song: Song) -> bool:
    """Whether the network is confident of the beats that `with_found_beats` gave the song."""
    probabilities = scipy.special.expit(song.activations[(song.beats.times * FRAME_RATE).round().astype(int), 0])
    return len(probabilities) > 0 and bool(np.percentile(probabilities, 75) >= MIN_CLEAR_PROBABILITY)


def song_structure(sound: Sound, beats: Beats, progress: Progress = no_progress, min_end: float = 0.0) -> SongStructure:
    """The structure of a song from time 0 to just after its last sound, or through `min_end` seconds if that is later.

    Its beats are extended to cover all of that, at `STEADY_TEMPO` if there are none.
    """
    spectrogram = song_spectrogram(sound, progress)
    beats = beats if len(beats) >= 2 else Beats.from_tempo(2, STEADY_TEMPO, 4)
    end = min((audible_span(spectrogram, ENDING_LEVEL) or (0, np.inf))[1] + ENDING_DURATION, sound.duration)
    if min_end:
        end = max(end, min(min_end, sound.duration) + beats.period / 2)
    return find_structure(spectrogram, extend_beats(beats, end))


def song_spectrogram(sound: Sound, progress: Progress = no_progress) -> Spectrogram:
    """The spectrogram of a whole sound, through the cache."""
    key = cache_key(__name__, "spectrogram", sound.file.name)
    return Spectrogram(**cached_arrays(key, lambda: vars(compute_spectrogram(sound.samples(), progress))))


def audible_span(spectrogram: Spectrogram, threshold: float = SILENCE_THRESHOLD) -> tuple[float, float] | None:
    """The first and last times at which the level is over `threshold` times that of the loud parts. None if silent."""
    levels = spectrogram.bands.mean(axis=1)
    audible = np.flatnonzero(levels > max(threshold * np.percentile(levels, 95), 3 * MIN_LEVEL)) / FRAME_RATE
    return (audible[0], audible[-1]) if len(audible) else None


def _decode_audible_beats(spectrogram: Spectrogram, activations: np.ndarray) -> Beats:
    """Decodes beats and bars, without the beats that fall in leading or trailing silence."""
    if not (span := audible_span(spectrogram)):
        return NO_BEATS
    times = track_beats(spectrogram, activations)
    return track_bars(spectrogram, times[(times > span[0] - 0.07) & (times < span[1])], activations)


def normalisation_gain(sound: Sound) -> float:
    """The linear gain that brings a sound's loudness (ITU-R BS.1770) as near `TARGET_LUFS` as its peak allows."""

    def write(target: Path) -> None:
        import pyloudnorm

        samples = sound.samples()
        if len(samples) > EXCERPT_FRAMES * MAX_EXCERPTS:
            starts = np.linspace(0, len(samples) - EXCERPT_FRAMES, MAX_EXCERPTS).astype(int)
            samples = np.concatenate([samples[start : start + EXCERPT_FRAMES] for start in starts])
        padded = np.pad(samples, [(0, max(SAMPLE_RATE - len(samples), 0)), (0, 0)]) / FULL_SCALE
        target.write_text(str(pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(padded)))

    lufs = cached_file(cache_key(__name__, "loudness", sound.file.name), write, lambda entry: float(entry.read_text()))
    if not math.isfinite(lufs):
        return 1.0
    return min(10 ** (min(TARGET_LUFS - lufs, MAX_GAIN_DB) / 20), 1 / float(sound.envelope[:, 0].max()))
