"""The audio-motion interpreter: from a phrase of music to the motion that it calls for.

An `Interpreter` is a plain function that gives target motion features. Matching sees it as a `Guide`, which gives a
cost for every mark. A learned model and a followed video are guides too.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.phrases import Phrase
from viewer.progress import Progress

Interpreter = Callable[[Phrase], np.ndarray]
"""Gives target features (counts, FEATURES), in standard deviations from what is usual in the library."""

MIN_INTENSITY, MAX_INTENSITY = -1.3, 1.2  # standard deviations that the rule asks for, in silence and at full energy
BRISK_TEMPOS = (115, 150)  # counts a minute, between which the tempo comes to add drive

# Costs and rewards, for each count:
FEATURE_WEIGHTS = np.array([0.3, *[0.015] * 8, 0.06], np.float32)  # for each squared standard deviation off target
ENERGY_COST = 14.0  # for each squared unit between the energy that is asked for and a keyframed move's
# For each squared unit between the music's drive and the one that a take suits, which for mocap is a guess.
MOCAP_DRIVE_COST, KEYFRAMED_DRIVE_COST = 2.7, 8.0
# For each unit of a mark's expression, at full energy. A keyframed move has been picked by its author already.
MOCAP_EXPRESSION_REWARD, KEYFRAMED_EXPRESSION_REWARD = 4.2, 1.6


def by_rule(phrase: Phrase) -> np.ndarray:
    """The default interpreter. Loud, busy music is danced big, and drums add bounce.

    The bass goes to the legs, and the rest of the sound to the arms.
    """
    energy = (phrase.energies + phrase.energies.mean()) / 2
    intensity = MIN_INTENSITY + (MAX_INTENSITY - MIN_INTENSITY) * energy**1.3 * (0.6 + 0.4 * phrase.drive)
    leg_bias = phrase.bass - 0.5
    arms, legs = intensity - leg_bias, intensity + leg_bias
    return np.column_stack([intensity, *[arms] * 4, *[legs] * 4, intensity + 1.2 * (phrase.drive - 0.6)])


@dataclass(frozen=True, eq=False)
class Comparison:
    """What a guide asked for against what the dance delivers, for the panel to plot."""

    times: np.ndarray  # (counts,) of the song
    curves: Mapping[str, tuple[np.ndarray, np.ndarray]]  # (counts,) asked and delivered, by their name and unit
    notes: Sequence[str]  # one for each phrase


class Guide(ABC):
    """Tells matching how well each mark suits each count of the song."""

    min_duration = 0.0  # seconds of the song that are danced even if they are silent
    prefers_combinations = True  # to single steps, of the built-in moves

    def prepare(
        self, database: MotionDatabase, phrases: Sequence[Phrase], rerolls: Counter[int], progress: Progress
    ) -> MotionDatabase:
        """The database to match from, to which it may add marks. It is called first. `rerolls` is by phrase."""
        return database

    @abstractmethod
    def costs(self, database: MotionDatabase, phrase: Phrase, indices: np.ndarray) -> np.ndarray:
        """The cost (counts, indices) of dancing each of the marks with those `indices` on each count of the phrase."""

    def compare(self, database: MotionDatabase, phrases: Sequence[Phrase], danced: np.ndarray) -> Comparison | None:
        """How closely the dance follows it, if it can say. `danced` (counts,) is the mark chosen for each count."""
        return None


@dataclass(frozen=True)
class FeatureGuide(Guide):
    """Prefers marks whose features are near an interpreter's targets, in takes that suit the music's drive.

    It also prefers those that use the whole body, and the more so the more motion the interpreter asks for.
    """

    interpreter: Interpreter

    def costs(self, database: MotionDatabase, phrase: Phrase, indices: np.ndarray) -> np.ndarray:
        targets = np.asarray(self.interpreter(phrase), np.float32).reshape(len(phrase), -1)
        features, takes = database.normalised_features[indices], database.marks["take"][indices]
        # The weighted squared distance, less the targets' own term, which is the same for every mark.
        costs = np.square(features) @ FEATURE_WEIGHTS - 2 * (targets * FEATURE_WEIGHTS) @ features.T
        energy = float(np.interp(targets[:, 0].mean(), (MIN_INTENSITY, MAX_INTENSITY), (0, 1)))
        is_keyframed, drives, energies = np.array([(it.is_keyframed, it.drive, it.energy) for it in database.takes]).T
        drive_costs = np.where(is_keyframed, KEYFRAMED_DRIVE_COST, MOCAP_DRIVE_COST)
        take_costs = drive_costs * (drives - _felt_drive(phrase)) ** 2
        take_costs += ENERGY_COST * np.nan_to_num(energies - energy) ** 2
        boldness = np.interp(energy, (0, 0.25, 1), (0, 0.8, 1))  # a lull wants none
        rewards = np.where(is_keyframed, KEYFRAMED_EXPRESSION_REWARD, MOCAP_EXPRESSION_REWARD) * boldness
        return costs + (take_costs[takes] - rewards[takes] * database.marks["expression"][indices]).astype(np.float32)


def _felt_drive(phrase: Phrase) -> float:
    """How driving a phrase feels, from 0 to 1. Drums count for most, but a brisk, loud passage drives without them."""
    drums, tempo = phrase.drive.mean(), 60 / np.median(np.diff(phrase.times))
    with_tempo = min(drums + np.interp(tempo, BRISK_TEMPOS, (0, 0.2)), 0.7)
    return float(max(drums, with_tempo) * (0.7 + 0.3 * phrase.energies.mean()))


def as_guide(interpreter: Interpreter | Guide) -> Guide:
    return interpreter if isinstance(interpreter, Guide) else FeatureGuide(interpreter)
