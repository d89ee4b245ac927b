"""Finds a song's beats."""

import logging
from dataclasses import replace

import numpy as np
import scipy

from viewer.music.beats import NO_BEATS, Beats
from viewer.music.network import QUIETEST, beat_odds
from viewer.music.pulse import count_bars, follow_pulse
from viewer.music.song import Song
from viewer.music.sound import Sound
from viewer.music.spectrum import FRAME_RATE, Spectrum, spectrum_of
from viewer.progress import Progress, unwatched
from viewer.storage.cache import cache_key, cached_arrays

log = logging.getLogger(__name__)

CLEAR = 0.6  # the chance that the network gives the surer beats of a song whose pulse can be heard
FAINT = 0.004  # of the song's loud parts; beats before or after all that is louder are dropped


def with_found_beats(song: Song, progress: Progress = unwatched, warn: bool = True) -> Song:
    """The song with the beats that can be heard in it: none if it is silent. It may `warn` that they are a guess."""
    if (sound := song.sound) is None:
        return song

    def listen() -> dict[str, np.ndarray]:
        spectrum = song_spectrum(sound, progress)
        progress("Finding the beats", 0)
        odds = beat_odds(spectrum)
        beats = _find_beats(spectrum, odds)
        return {"odds": odds, "times": beats.times, "positions": beats.positions}

    found = cached_arrays(cache_key(__name__, "beats", sound.file.name), listen)
    song = replace(song, beats=Beats(found["times"], found["positions"]), odds=found["odds"])
    if warn and len(song.beats) and not has_clear_beat(song):
        log.warning(f"{song.title} has no clear beat, so its beats are a guess. Tap along, or give them with --beats.")
    return song


def has_clear_beat(song: Song) -> bool:
    """For a song whose beats were found."""
    chances = scipy.special.expit(song.odds[(song.beats.times * FRAME_RATE).round().astype(int), 0])
    return len(chances) > 0 and bool(np.percentile(chances, 75) >= CLEAR)


def song_spectrum(sound: Sound, progress: Progress = unwatched) -> Spectrum:
    key = cache_key(__name__, "spectrum", sound.file.name)
    return Spectrum(**cached_arrays(key, lambda: vars(spectrum_of(sound.samples(), progress))))


def audible_span(spectrum: Spectrum, faintest: float = FAINT) -> tuple[float, float] | None:
    """Seconds from the first sound to the last, unless all is silent."""
    loudness = spectrum.bands.mean(axis=1)
    audible = np.flatnonzero(loudness > max(faintest * np.percentile(loudness, 95), 3 * QUIETEST)) / FRAME_RATE
    return (audible[0], audible[-1]) if len(audible) else None


def _find_beats(spectrum: Spectrum, odds: np.ndarray) -> Beats:
    if not (audible := audible_span(spectrum)):
        return NO_BEATS
    times = follow_pulse(odds[:, 0])
    return count_bars(times[(times > audible[0] - 0.07) & (times < audible[-1])], odds)
