"""From the network's odds to beats: the likeliest path through tempo and time, then through bars."""

import numpy as np
import scipy

from viewer.music.beats import Beats
from viewer.music.spectrum import FRAME_RATE

TICK_RATE = 2 * FRAME_RATE
PERIODS = np.arange(25, 116)  # ticks from one beat to the next: 240 down to 52 bpm
STIFFNESS = 22.0  # the cost of a change of period, for each unit of its logarithm
EAGERNESS = 1.4  # added to the log odds of each beat, since dropping to half tempo is the worse mistake
METRES = {2: 0.12, 3: 0.03, 4: 0.0, 5: 0.06}  # beats in a bar, and the cost of each beat in such bars
BAR_BREAK = 9.0  # the cost of a bar that is cut short, or of a change of metre


def follow_pulse(odds: np.ndarray, period: float | None = None) -> np.ndarray:
    """Beat times from the log odds of a beat in each frame, within a tenth of `period` seconds if that is given."""
    periods = (
        PERIODS if period is None else np.arange(round(0.9 * period * TICK_RATE), round(1.1 * period * TICK_RATE) + 1)
    )
    ticks = np.arange(2 * len(odds) - 1)
    evidence = np.interp(ticks / 2, np.arange(len(odds)), odds) + EAGERNESS
    # The missed beats of a lull cost by the second, so the tempo carries on through it rather than slowing.
    missed, heard = np.minimum(evidence, 0), np.maximum(evidence, 0)
    slope, longest, shortest = STIFFNESS * np.log(periods), periods[-1], periods[0]
    columns = np.arange(len(periods))
    # scores[longest + t, p]: the best path whose latest beat is at tick t, one period p after the beat before.
    scores, onward = np.zeros((2, longest + len(ticks), len(periods)), np.float32)
    for start in range(0, len(ticks), shortest):  # no beat in a block can follow another in it
        block = ticks[start : start + shortest]
        best = onward[longest + block[:, None] - periods, columns]
        best = best + heard[block, None] + missed[block, None] * (periods / 50)
        faster = np.maximum.accumulate((best - slope)[:, ::-1], axis=1)[:, ::-1] + slope
        slower = np.maximum.accumulate(best + slope, axis=1) - slope
        scores[longest + block], onward[longest + block] = best, np.maximum(faster, slower)

    is_last = np.arange(longest)[::-1, None] < periods
    row, column = np.unravel_index(np.where(is_last, scores[-longest:], -np.inf).argmax(), is_last.shape)
    tick, found = len(ticks) - longest + int(row), []
    while tick >= 0:
        found.append(tick)
        tick -= periods[column]
        column = (scores[max(longest + tick, 0)] - np.abs(slope - slope[column])).argmax()
    return _steadied(np.array(found[::-1]) / TICK_RATE)


def _steadied(times: np.ndarray) -> np.ndarray:
    """Takes out the jitter of whole ticks, and leaves any larger rubato."""
    if len(times) < 3:
        return times
    mirrored = np.pad(times, 8, mode="reflect", reflect_type="odd")
    return np.maximum(times + np.clip(scipy.ndimage.gaussian_filter1d(mirrored, 2)[8:-8] - times, -0.01, 0.01), 0)


def count_bars(times: np.ndarray, odds: np.ndarray) -> Beats:
    """Gives each beat its place in the bar, from the network's two log odds (frames, 2)."""
    beat, downbeat = (
        np.interp(times * FRAME_RATE, np.arange(len(odds)), scipy.special.expit(column)) for column in odds.T
    )
    share = np.clip((downbeat + 0.01) / (beat + 0.04), 0.02, 0.98)
    places = np.concatenate([np.arange(metre) + 1 for metre in METRES])
    metres = np.repeat(list(METRES), list(METRES))
    follows = (metres[:, None] == metres) & (places[:, None] % metres + 1 == places)
    steps = np.where(follows, 0, np.where(places == 1, -BAR_BREAK, -np.inf))  # (from, to)
    fits = np.log(np.where(places == 1, share[:, None], 1 - share[:, None])) - [METRES[metre] for metre in metres]

    score, origins = np.zeros(len(places)), []
    for fit in fits:
        ways = score[:, None] + steps
        origins.append(ways.argmax(axis=0))
        score = ways.max(axis=0) + fit
    states = [score.argmax()]
    for origin in origins[:0:-1]:
        states.append(origin[states[-1]])
    return Beats(times, places[states[::-1]][: len(times)])
