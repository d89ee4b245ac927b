"""The ways in which a user corrects beats."""

from collections.abc import Callable, Sequence

import numpy as np

from viewer.errors import UserError
from viewer.music.beats import Beats

Correction = Callable[[Beats], Beats]

TEMPO_RANGE = (20, 480)  # beats a minute
FEWEST_TAPS = 4
TAP_ERROR = 0.07  # seconds by which a person's taps are commonly early or late


def within(beats: Beats, span: tuple[float, float], correction: Correction) -> Beats:
    """Corrects the beats in `span` alone."""
    before, after = beats.times < span[0], beats.times > span[1]
    inside = correction(_picked(beats, ~before & ~after))
    room = inside.period / 2 if len(inside) > 1 else 0.1
    low = max(span[0], beats.times[before].max(initial=-np.inf) + room)
    high = min(span[1], beats.times[after].min(initial=np.inf) - room)
    parts = [
        _picked(beats, before),
        _picked(inside, (inside.times >= low) & (inside.times <= high)),
        _picked(beats, after),
    ]
    result = Beats(np.concatenate([part.times for part in parts]), np.concatenate([part.positions for part in parts]))
    if len(result) < 2:
        raise UserError("That would leave fewer than two beats. Tap along to make some.")
    return result


def shifted(beats: Beats, seconds: float) -> Beats:
    return Beats(beats.times + seconds, beats.positions)


def on_the_offbeat(beats: Beats) -> Beats:
    """Half a beat later."""
    return Beats(_at_counts(beats, np.arange(len(beats)) + 0.5), beats.positions)


def halved(beats: Beats) -> Beats:
    """Every other beat, keeping the first downbeat."""
    first = _first_downbeat(beats)
    return _in_bars(_at_counts(beats, np.arange(first % 2, len(beats), 2)), first // 2, beats.per_bar)


def doubled(beats: Beats) -> Beats:
    return _in_bars(_at_counts(beats, np.arange(0, len(beats), 0.5)), 2 * _first_downbeat(beats), beats.per_bar)


def with_downbeat(beats: Beats, time: float, per_bar: int) -> Beats:
    """Bars of `per_bar` beats, one of which starts on the beat nearest to `time`."""
    _require(beats)
    return _in_bars(beats.times, int(np.abs(beats.times - time).argmin()), per_bar)


def tapped(beats: Beats, taps: Sequence[float], odds: np.ndarray, duration: float) -> Beats:
    """Beats at the taps' tempo and phase, the first tap a downbeat. They follow the song's `odds` where they can."""
    from viewer.music.pulse import follow_pulse

    gaps = np.diff(taps)
    counts = np.append(0, np.maximum(np.round(gaps / max(float(np.median(gaps)), 1e-3)), 1).cumsum())  # some are missed
    period, start = np.polyfit(counts, taps, 1)
    _check_tempo(period)
    times = np.arange(start % period, duration, period)
    if len(odds) and len(heard := follow_pulse(odds[:, 0], period)) > 1:
        places = np.exp(2j * np.pi * np.interp(taps, heard, np.arange(len(heard)))).mean()
        if abs(places) > 0.7:
            phase = np.angle(places) / (2 * np.pi)
            nearest = round(2 * phase) / 2
            phase = nearest if abs(phase - nearest) * period < TAP_ERROR else phase
            times = _at_counts(Beats(heard, np.ones(len(heard), int)), np.arange(len(heard)) + phase % 1)
    return with_downbeat(Beats(times, np.ones(len(times), int)), taps[0], beats.per_bar)


def _picked(beats: Beats, which: np.ndarray) -> Beats:
    return Beats(beats.times[which], beats.positions[which])


def _at_counts(beats: Beats, counts: np.ndarray) -> np.ndarray:
    _require(beats)
    return np.interp(counts, np.arange(len(beats) + 1), [*beats.times, 2 * beats.times[-1] - beats.times[-2]])


def _first_downbeat(beats: Beats) -> int:
    _require(beats)
    return int((beats.positions == 1).argmax())


def _in_bars(times: np.ndarray, downbeat: int, per_bar: int) -> Beats:
    beats = Beats(times, (np.arange(len(times)) - downbeat) % per_bar + 1)
    _require(beats)
    _check_tempo(beats.period)
    return beats


def _require(beats: Beats) -> None:
    if len(beats) < 2:
        raise UserError("There are too few beats here to correct. Tap along, or loop a longer part.")


def _check_tempo(period: float) -> None:
    slowest, fastest = TEMPO_RANGE
    if not 60 / fastest <= period <= 60 / slowest:
        raise UserError(f"The tempo must stay between {slowest} and {fastest} beats a minute.")
