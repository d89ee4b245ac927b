"""How well each count of the motion database fits each count of a phrase, whatever kind of motion is asked for."""

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.phrases import Phrase

MAX_ACCELERATION = 85.0  # metres a second squared, of any joint; the default accent may raise it by two thirds
MAX_LOG_SPEED = 0.3  # of playback, beyond which motion soon looks hurried
MIN_LIMB_SPEED = 1.1  # radians a second that still look like dancing
MAX_HAND_DEPTH = 0.03  # metres inside the body, from which assembly can push a hand out
KEYFRAMED_FLAW_WEIGHT = 0.3  # the holds and soft beats of a keyframed move are intended, so they cost less

# Costs for each count:
TEMPO_COST = 5.0  # for each squared unit of the logarithm of the playback speed
ACCELERATION_COST = 1.5  # for twice `MAX_ACCELERATION`, at the playback speed
STILLNESS_COST = 3.0  # for limbs that do not move at all
HAND_DEPTH_COST = 25.0  # for each metre beyond `MAX_HAND_DEPTH`
MISSED_BEAT_COST = 2.0  # for no motion beat at all, on a strong beat of the music
OFF_BAR_COST = 2.0  # for a take's downbeat on a weak count
OFF_COUNT_COST = 1.5  # for a take's "one" on any other count
HALF_TIME_COST = 2.6  # for letting every other beat of a quick song go by, at full energy
DOUBLE_TIME_COST = 2.5  # for stepping between the beats of any other song


def fit_costs(database: MotionDatabase, phrase: Phrase) -> np.ndarray:
    """The costs (counts, marks) of tempo, of flaws in the motion, and of missing the music's beats, bars and eights."""
    marks, music = database.marks, [np.diff(phrase.times), phrase.strengths, phrase.weights, phrase.energies]
    periods, strengths, bar_weights, energies = np.array(music, np.float32)[..., None]
    log_speeds = np.log(marks["seconds"]) - np.log(periods)
    costs = TEMPO_COST * np.square(log_speeds) * (1 + np.square(np.maximum(log_speeds, 0) / MAX_LOG_SPEED))

    overloads = marks["acceleration"] / MAX_ACCELERATION * np.square(marks["seconds"] / periods)
    flaws = MISSED_BEAT_COST * (0.6 + 0.4 * strengths) * (1 - marks["beat_strength"])
    flaws += ACCELERATION_COST * np.maximum(overloads - 1, 0)
    flaws += STILLNESS_COST * np.maximum(1 - marks["features"][:, 1:-1].mean(axis=1) / MIN_LIMB_SPEED, 0)
    flaws += HAND_DEPTH_COST * np.maximum(marks["hand_depth"] - MAX_HAND_DEPTH, 0)
    costs += flaws * np.where(marks["period"] == 0, np.float32(KEYFRAMED_FLAW_WEIGHT), 1)

    confidences, is_plain = marks["bar_confidence"].copy(), np.isnan(marks["offbeat"])
    is_off_count = (phrase.numbers.astype(np.int8)[:, None] - marks["phase"]) % marks["cycle"] != 0
    costs += OFF_BAR_COST * confidences * np.square(marks["bar_weight"] - bar_weights)
    costs += OFF_COUNT_COST * np.square(confidences) * is_off_count
    costs += HALF_TIME_COST * energies * is_plain if phrase.is_half_time else DOUBLE_TIME_COST * ~is_plain
    return np.where(marks["is_hold"], 0, costs)
