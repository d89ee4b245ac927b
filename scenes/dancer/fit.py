"""How well each count of the motion database fits each count of a phrase, whatever kind of motion is asked for."""

import numpy as np

from scenes.dancer.phrases import Phrase

MAX_ACCELERATION = 85.0  # metres a second squared of any joint, beyond which mocap is likely to be noise
POP_ACCELERATION = 160.0  # likewise, beyond which even a keyed hit has to be blurred
MAX_LOG_SPEED = 0.3  # of playback, beyond which motion soon looks hurried or slowed
SLOW_PERIODS = (0.65, 0.8)  # seconds a count, between which drums come to invite a step on the half count
MIN_LIMB_SPEED = 1.1  # radians a second that still look like dancing
MAX_HAND_DEPTH = 0.03  # metres inside the body, from which assembly can push a hand out
MAX_IMBALANCE = 0.14  # metres that a dancer manages alone
KEYFRAMED_FLAW_WEIGHT = 0.4  # the holds and slides of a keyframed move are intended, so they cost less

# Costs for each count:
TEMPO_COST = 5.0  # for each squared unit of the logarithm of the playback speed
ACCELERATION_COST = 1.5  # for twice `MAX_ACCELERATION`, at the playback speed
POP_COST = 3.0  # for twice `POP_ACCELERATION`
STILLNESS_COST = 3.0  # for limbs that do not move at all
HAND_DEPTH_COST = 25.0  # for each metre beyond `MAX_HAND_DEPTH`
IMBALANCE_COST = 60.0  # for each metre beyond `MAX_IMBALANCE`
SLIDING_COST = 9.0  # for feet that slide throughout
MISSED_BEAT_COST = 9.0  # for mocap with no motion beat at all, on a strong beat of the music
MISSED_QUICK_BEAT_COST = 3.6  # likewise in a quick song, whose beats go by too fast for one to be missed much
SOFT_BEAT_COST = 1.5  # likewise for a keyframed move, whose soft beats are intended
SOFT_QUICK_BEAT_COST = 7.0  # likewise in a quick song, where a soft beat is lost altogether
OFF_BAR_COST = 2.0  # for a take's downbeat on a weak count
OFF_COUNT_COST = 1.5  # for a take's "one" on any other count
HALF_TIME_COST = 3.4  # for letting every other beat of a quick song go by, at a moderate energy
DOUBLE_TIME_COST = 2.5  # for stepping between the beats of any other song
CROSS_RHYTHM_COST = 12.0  # for stepping twice in a count of three beats


def fit_costs(marks: np.ndarray, phrase: Phrase) -> np.ndarray:
    """The costs (counts, marks) of tempo, of flaws in the motion, and of missing the music's beats, bars and eights."""
    period, is_plain = float(np.median(np.diff(phrase.times))), np.isnan(marks["offbeat"])
    speeds = marks["seconds"] / period
    tempo_costs = TEMPO_COST * np.log(speeds) ** 2 * (1 + (np.log(speeds) / MAX_LOG_SPEED) ** 2)

    accelerations = marks["acceleration"] * speeds**2
    faults = POP_COST * np.maximum(accelerations / POP_ACCELERATION - 1, 0)
    faults += HAND_DEPTH_COST * np.maximum(marks["hand_depth"] - MAX_HAND_DEPTH, 0)
    flaws = ACCELERATION_COST * np.maximum(accelerations / MAX_ACCELERATION - 1, 0)
    flaws += STILLNESS_COST * np.maximum(1 - marks["features"][:, 1:-1].mean(axis=1) / MIN_LIMB_SPEED, 0)
    flaws += IMBALANCE_COST * np.maximum(marks["imbalance"] - MAX_IMBALANCE, 0) + SLIDING_COST * marks["sliding"]
    is_keyframed = marks["period"] == 0
    flaw_weights = np.where(is_keyframed, KEYFRAMED_FLAW_WEIGHT, 1)

    # Each term is a factor for each count and one for each mark, so one product sums them all.
    ones, bar_costs = np.ones(len(phrase)), OFF_BAR_COST * marks["bar_confidence"]
    half_time = (0.4 + phrase.energies, HALF_TIME_COST * is_plain)
    double_time = (1 - phrase.drive * np.interp(period, SLOW_PERIODS, (0, 0.9)), DOUBLE_TIME_COST * ~is_plain)
    if phrase.is_half_time:
        beat_costs = np.where(is_keyframed, SOFT_QUICK_BEAT_COST, MISSED_QUICK_BEAT_COST)
    else:
        beat_costs = np.where(is_keyframed, SOFT_BEAT_COST, MISSED_BEAT_COST)
    terms = [
        (ones, tempo_costs + faults + flaw_weights * flaws),
        (0.6 + 0.4 * phrase.strengths, beat_costs * (1 - marks["beat_strength"])),
        half_time if phrase.is_half_time else double_time,
        (ones * (phrase.beats_per_count == 3), CROSS_RHYTHM_COST * ~is_plain),
        *((phrase.weights == weight, bar_costs * (marks["bar_weight"] - weight) ** 2) for weight in (0, 0.5, 1)),
    ]
    by_count, by_mark = (np.array(factors, np.float32) for factors in zip(*terms, strict=True))
    costs = by_count.T @ (by_mark * ~marks["is_hold"])
    is_off_count = (phrase.numbers.astype(np.int8)[:, None] - marks["phase"].copy()) % marks["cycle"].copy() != 0
    costs += is_off_count * (OFF_COUNT_COST * marks["bar_confidence"] ** 2 * ~marks["is_hold"])
    return costs
