"""Guides the choreography by a learned model: a mark costs more the less likely the model finds it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy

from scenes.dancer.counting import ARMS, LEGS
from scenes.dancer.database import MotionDatabase
from scenes.dancer.interpreter import Comparison, Guide
from scenes.dancer.learning import motion_features
from scenes.dancer.learning.audio_features import extract_audio_features
from scenes.dancer.learning.model import MIN_USEFUL_GAIN, LearnedModel, predict, read_model
from scenes.dancer.learning.motion_features import FEATURE_COUNT, FEATURE_SHAPE, OPPOSITE_LIMBS, front_view, mean_speeds
from scenes.dancer.phrases import Phrase, find_phrases
from viewer.music.song import Song
from viewer.progress import no_progress

EXTRA_STD = 0.35  # added in squares to every deviation, since no library has exactly the predicted motion
# Costs, for each count:
FEATURE_COST = 15.0  # if every feature is one standard deviation off; it must outweigh the choreographer's own taste
OTHER_TYPE_COST = 3.0  # in a style that is one of the model's dance types and has probability 0
MAX_COST = 20.0  # so that an ending still wins, however far the library is from the model


def load_interpreter(path: Path, song: Song) -> Guide:
    """Loads a model from `beatstage learn`, as the `interpreter` of `choreograph` for that song."""
    return LearnedGuide(read_model(path), song)


class LearnedGuide(Guide):
    """A model's predictions for every count of one song, as costs for the choreographer."""

    prefers_combinations = False  # which mix arms and legs, so that they blur what the model asks for

    def __init__(self, model: LearnedModel, song: Song) -> None:
        phrases = find_phrases(song, no_progress)
        assert song.sound is not None
        audio = extract_audio_features(song.sound.samples(), phrases)
        prediction = predict(model.weights, audio.spectra, audio.beat_features)
        self._model, self._count_starts = model, np.concatenate([phrase.times[:-1] for phrase in phrases])
        self._mixture = [values[audio.mask] for values in (prediction.log_weights, prediction.means, prediction.stds)]
        self._mean_features = prediction.mean()[audio.mask].reshape(-1, *FEATURE_SHAPE)
        logits = prediction.type_logits[np.nonzero(audio.mask)[0]]  # (counts, dance types)
        self._type_probabilities = scipy.special.softmax(logits, axis=1) if model.dance_types else logits
        self._cached_features: dict[MotionDatabase, np.ndarray] = {}  # of the last database

    def costs(self, database: MotionDatabase, phrase: Phrase, indices: np.ndarray) -> np.ndarray:
        counts, features = self._counts_in(phrase), self._mark_features(database)[indices].reshape(-1, FEATURE_COUNT)
        log_weights, means, stds = (values[counts] for values in self._mixture)
        precisions = FEATURE_COST / FEATURE_COUNT / (np.square(stds) + EXTRA_STD**2)
        component_costs = precisions @ np.square(features).T - 2 * (precisions * means) @ features.T
        component_costs += (precisions * np.square(means)).sum(axis=-1, keepdims=True) - log_weights[..., None]
        costs = -np.logaddexp.reduce(-component_costs, axis=1)

        names = map(str.casefold, self._model.dance_types)
        probabilities = dict(zip(names, self._type_probabilities[counts].mean(axis=0), strict=True))
        if any(take.style.casefold() in probabilities for take in database.takes):
            mismatches = np.array([1 - probabilities.get(take.style.casefold(), 0) for take in database.takes])
            costs += OTHER_TYPE_COST * mismatches[database.marks["take"][indices]]
        return np.minimum(costs - costs.min(axis=1, keepdims=True), MAX_COST)

    def compare(self, database: MotionDatabase, phrases: Sequence[Phrase], danced: np.ndarray) -> Comparison:
        """Plots the predicted speeds of the arms and the legs against the danced ones."""
        predicted, actual = mean_speeds(self._mean_features), mean_speeds(self._mark_features(database)[danced])
        curves = {}
        for name, limbs in (("arms", ARMS), ("legs", LEGS)):
            curves[f"{name}, radians a count"] = (predicted[:, limbs].mean(axis=1), actual[:, limbs].mean(axis=1))
        return Comparison(self._count_starts, curves, [self._phrase_note(phrase) for phrase in phrases])

    def _phrase_note(self, phrase: Phrase) -> str:
        model = self._model
        if model.gain < MIN_USEFUL_GAIN:
            return f"Its {model.pair_count} pairs taught it nothing about music, so it asks for their average motion."
        note = f"Learned from {model.pair_count} pairs, and {model.gain:.0%} better than their average."
        if model.dance_types:
            probabilities = self._type_probabilities[self._counts_in(phrase)].mean(axis=0)
            note += f" It hears {model.dance_types[probabilities.argmax()]} here ({probabilities.max():.0%})."
        return note

    def _counts_in(self, phrase: Phrase) -> np.ndarray:
        return np.minimum(np.searchsorted(self._count_starts, phrase.times[:-1]), len(self._count_starts) - 1)

    def _mark_features(self, database: MotionDatabase) -> np.ndarray:
        if database not in self._cached_features:
            self._cached_features = {database: _extract_mark_features(database)}
        return self._cached_features[database]


def _extract_mark_features(database: MotionDatabase) -> np.ndarray:
    """The motion features (marks, *FEATURE_SHAPE) of every count in the database, seen from the front."""
    marks, features = database.marks, np.empty((len(database.marks), *FEATURE_SHAPE), np.float32)
    for number, take in enumerate(database.takes):
        clip, in_take = take.load(), np.flatnonzero(marks["take"] == number)
        track = front_view(clip.at(np.arange(len(clip)) / clip.fps).world_positions(), clip.fps)
        spans, inverse = np.unique(marks[in_take][["time", "seconds"]], return_inverse=True)  # mirrors share a span
        starts, ends = spans["time"], spans["time"] + spans["seconds"]
        features[in_take] = motion_features.extract_motion_features(track, starts, ends)[inverse]
    return np.where(marks["mirrored"][:, None, None], features[:, OPPOSITE_LIMBS], features)
