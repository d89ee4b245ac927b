"""Ratings of transitions from weights that are known, and a fair test of weights on ratings."""

import numpy as np

from scenes.walker.metric.cost import UNIFORM_WEIGHTS, concordance, fit_weights
from scenes.walker.metric.ratings import JOINTS, Ratings, read_ratings

_KNOWN = {"pelvis": 0.5, "back": 0.5, "neck": 0.3, "shoulder": 0.8, "elbow": 0.05, "wrist": 0.3, "hip": 1, "knee": 0.1}
KNOWN_WEIGHTS = np.array([_KNOWN.get(name, 0) for name in JOINTS])
KNOWN_WEIGHTS /= KNOWN_WEIGHTS.mean()


def rate_by_weights(weights, differences, noise=0.0):
    """Ratings in which the costlier half is bad. `noise` is the rater's, as a fraction of the cost."""
    costs = differences @ weights * np.exp(np.random.default_rng(0).normal(0, noise, len(differences)))
    return Ratings(differences, costs > np.median(costs), np.ones(len(costs)))


def synthetic_ratings(finder, count, seed):
    return rate_by_weights(KNOWN_WEIGHTS, finder.find_informative(count, seed).differences, noise=0.05)


def cross_validate(ratings, folds=4, rounds=10):
    """The concordance of each held-out fold under fitted and under uniform weights, as (folds * rounds, 2)."""
    random, scores = np.random.default_rng(0), []
    for _ in range(rounds):
        parts = np.lexsort([random.random(len(ratings)), ratings.is_bad]).argsort() % folds
        for part in range(folds):
            weights = fit_weights(ratings[parts != part])
            scores.append([concordance(ratings[parts == part], each) for each in (weights, UNIFORM_WEIGHTS)])
    return np.array(scores)


def misplaced_weight(weights, true=KNOWN_WEIGHTS):
    """The fraction of the whole weight that is on the wrong joints."""
    return np.abs(weights - true).mean() / 2


def parse_ratings(*lines):
    return read_ratings(lines, with_examples=False)
