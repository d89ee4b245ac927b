"""The results of cross-validation against two baselines, as a printed table and as a plot."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from scenes.dancer.learning.model import MIN_USEFUL_GAIN
from scenes.dancer.learning.motion_features import FEATURE_SHAPE
from viewer.storage.atomic import atomic_write

SPLIT_COLOURS = {"Songs being learned": "#7a8699", "Held-out songs": "#e07b1a"}


@dataclass(frozen=True, eq=False)
class ValidationMetrics:
    """How well the motion features are predicted, over every valid count of every song while it was held out."""

    model_mse: float
    mean_mse: float  # of always predicting the training set's mean
    rule_mse: float  # of `rule_baseline`
    type_accuracy: float  # over the labelled phases, or NaN if there are none
    majority_accuracy: float  # of always naming the commonest dance type
    checkpoints: np.ndarray  # the training steps at which the curves are measured
    mse_curves: np.ndarray  # (checkpoints, 2) on the training songs, and on the held-out ones
    nll_curves: np.ndarray  # likewise, the negative log likelihood for each feature
    best_step: int

    def gain(self, mse: float) -> float:
        """The fraction by which `mse` is below the mean predictor's."""
        return 1 - mse / self.mean_mse if self.mean_mse > 1e-6 else 0.0

    def report(self) -> list[str]:
        """The lines of the table, with advice if the model does not beat a baseline."""
        errors = {"This model": self.model_mse, "Mean predictor": self.mean_mse, "Rule-based default": self.rule_mse}
        lines = [f"{'On held-out songs':22}{'Squared error':>14}{'Below the mean':>16}"]
        lines += [f"{name:22}{mse:14.4f}{self.gain(mse):16.0%}" for name, mse in errors.items()]
        if not np.isnan(self.type_accuracy):
            majority = f"naming the commonest gives {self.majority_accuracy:.0%}"
            lines.append(f"The dance type is right in {self.type_accuracy:.0%} of phases; {majority}.")
        if self.gain(self.model_mse) < MIN_USEFUL_GAIN:
            lines.append("These pairs taught nothing: on new songs the model does no better than their average motion.")
            lines.append("Check that each dance is in time with its song, or add more of one style.")
        elif self.model_mse > self.rule_mse:
            lines.append("The rule-based default foretells these dances better than the model. Add more pairs.")
        return lines


def rule_baseline(rule_targets: np.ndarray, targets: np.ndarray, new_rule_targets: np.ndarray) -> np.ndarray:
    """Predicts motion features from the rule-based interpreter's `new_rule_targets` (counts, joints).

    The rule gives only deviations from the usual, so the training `targets` are regressed on its `rule_targets`, by
    least squares with slopes that are not negative.
    """
    centre = rule_targets.mean(axis=0)
    known, new = (np.repeat(values - centre, FEATURE_SHAPE[1], axis=1) for values in (rule_targets, new_rule_targets))
    slopes = (known * targets).sum(axis=0) / (np.square(known).sum(axis=0) + 1e-6)
    return targets.mean(axis=0) + new * np.maximum(slopes, 0)


def write_loss_plot(path: Path, metrics: ValidationMetrics) -> None:
    """Writes a PNG of the learning curves, with the baselines and the step at which training stops."""
    figure = Figure((10, 3.8), layout="constrained")
    nll_axes, mse_axes = figure.subplots(1, 2)
    plots = (nll_axes, metrics.nll_curves, "Negative log likelihood"), (mse_axes, metrics.mse_curves, "Squared error")
    for axes, curves, title in plots:
        for curve, (label, colour) in zip(curves.T, SPLIT_COLOURS.items(), strict=True):
            axes.plot(metrics.checkpoints, curve, color=colour, label=label, linewidth=2)
        axes.axvline(metrics.best_step, color="#c9ced6", label="Training stops", zorder=0)
        axes.set(title=title, xlabel="Step")
        axes.spines[["top", "right"]].set_visible(False)
    mse_axes.axhline(metrics.mean_mse, color="#222", linestyle="--", linewidth=1, label="Mean predictor")
    mse_axes.axhline(metrics.rule_mse, color="#2a6fdb", linestyle=":", label="Rule-based default")
    mse_axes.set_ylim(bottom=0)
    figure.legend(*mse_axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    with atomic_write(path) as draft:
        figure.savefig(draft, format="png", dpi=110)
