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

# Costs, for each count:
FEATURE_WEIGHTS = np.array([0.3, *[0.015] * 8, 0.06], np.float32)  # for each squared standard deviation off target
DRIVE_COST = 4.5  # for each squared unit between the music's drive and the one that a take suits
ENERGY_COST = 5.0  # for each squared unit between the energy that is asked for and a keyframed move's
EXPRESSION_REWARDS = (1.6, 2.8)  # for each unit of a mark's expression, at no energy and at full energy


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
        features, expressions = database.normalised_features[indices], database.marks["expression"][indices]
        # The weighted squared distance, less the targets' own term, which is the same for every mark.
        costs = np.square(features) @ FEATURE_WEIGHTS - 2 * (targets * FEATURE_WEIGHTS) @ features.T
        energies = np.clip((targets[:, :1] - MIN_INTENSITY) / (MAX_INTENSITY - MIN_INTENSITY), 0, 1)
        costs -= np.interp(energies, (0, 1), EXPRESSION_REWARDS).astype(np.float32) * expressions
        take_drives, take_energies = np.array([(take.drive, take.energy) for take in database.takes]).T
        energy_errors = np.nan_to_num(np.square(take_energies - energies.mean()))
        take_costs = DRIVE_COST * np.square(take_drives - _felt_drive(phrase)) + ENERGY_COST * energy_errors
        return costs + take_costs.astype(np.float32)[database.marks["take"][indices]]


def _felt_drive(phrase: Phrase) -> float:
    """How driving a phrase feels, from 0 to 1. Drums count for most, but a brisk, loud passage drives without them."""
    briskness = np.interp(60 / np.median(np.diff(phrase.times)), BRISK_TEMPOS, (0, 0.3))
    return float(
        max(phrase.drive.mean(), min(phrase.drive.mean() + briskness, 0.7)) * (0.7 + 0.3 * phrase.energies.mean())
    )


def as_guide(interpreter: Interpreter | Guide) -> Guide:
    return interpreter if isinstance(interpreter, Guide) else FeatureGuide(interpreter)
