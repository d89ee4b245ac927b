"""Finds the excerpts of takes that best match a video, by a Viterbi search over every library frame from every view.

The queries are the video's descriptors. A state is a view, which is a yaw of the take, and a frame of the
`DescriptorTable`. An excerpt keeps one view, advances one to three frames a query, and ends only on a count.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from scenes.dancer.following import descriptors
from scenes.dancer.following.descriptors import GAP, NO_TAKE, SWAP_PENALTY, DescriptorTable, match_costs
from viewer.math.ground import wrap_angle
from viewer.storage.kernels import inner_kernel, kernel

QUERY_FPS = descriptors.TABLE_FPS // 2  # so a take at its recorded speed advances two frames a query
VIEWS = 16  # a power of two

# Costs, on the scale of `match_costs`, which are summed over the queries:
OFF_TEMPO_COST = 0.05  # for advancing one frame, or three
TRANSITION_COST, YAW_JUMP_COST = 0.9, 0.5  # for a new excerpt, and for each radian that the body's yaw jumps there
BACK_VIEW_PENALTY = 1.15 * SWAP_PENALTY  # added in squares; an estimator may take a whole front view for a back view
REJECTED_COST, GAP_COST, _UNREACHABLE = 3.0, 1e3, 1e9

_BLOCK = 1024  # frames that stay in the processor's cache
_YAWS = np.arange(VIEWS, dtype=np.float32) * (2 * np.pi / VIEWS)
# Between each two facings:
_TRANSITION_COSTS = TRANSITION_COST + YAW_JUMP_COST * np.abs(wrap_angle(_YAWS[:, None] - _YAWS))


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A part of one take, aligned with consecutive counts of the video."""

    counts: range
    frames: np.ndarray  # of the `DescriptorTable`, one for each query in those counts
    yaw: float  # by which the take is turned to look like the video


class ExcerptSearch:
    """The search over one `DescriptorTable`. A facing is the body's yaw in a view, rounded to one of `VIEWS` bins."""

    def __init__(self, table: DescriptorTable) -> None:
        self._table, yaws = table, table.frames["yaw"]
        self._by_axis = np.ascontiguousarray(table.descriptors.T)
        views = (descriptors.project_descriptors(table.descriptors, yaw) for yaw in _YAWS)
        self._squares = np.array([np.square(view).sum(axis=(1, 2)) for view in views])  # the views' squared lengths
        self._squares += BACK_VIEW_PENALTY**2 * np.maximum(-np.cos(yaws + _YAWS[:, None]), 0)
        self._facings = ((yaws / _YAWS[1]).round() % VIEWS).astype(np.uint8)  # in view 0

    def find_excerpts(
        self, queries: np.ndarray, weights: np.ndarray, edges: np.ndarray, is_rejected: np.ndarray,
        on_count: Callable[[int], None],
    ) -> list[Excerpt]:  # fmt: skip
        """The cheapest sequence of excerpts for the counts between `edges`, which index `queries` and their `weights`.

        Frames for which `is_rejected` is True are a last resort. `on_count` is called as each count starts. Only the
        best path to each facing is kept for a count, so that memory does not grow with the video.
        """
        penalties = REJECTED_COST * is_rejected + GAP_COST * (self._table.frames["take"] == NO_TAKE)
        penalties = penalties.astype(np.float32)
        costs = np.full(self._squares.shape, _UNREACHABLE, np.float32)
        starts = np.zeros(costs.shape, np.int32)  # the count on which each state's excerpt began
        best_costs, history = np.zeros(VIEWS, np.float32), []
        for count, (first, end) in enumerate(pairwise(edges)):
            on_count(count)
            in_count = queries[first:end]
            terms = _distance_terms(np.concatenate([in_count, descriptors.swap_sides(in_count)]), self._by_axis)
            entry_costs = (best_costs + _TRANSITION_COSTS).min(axis=1).astype(np.float32)
            best_costs, best_states = _advance_count(
                costs, starts, count, entry_costs, self._facings, terms, self._squares, weights[first:end], penalties
            )
            history.append((best_costs, best_states, starts.ravel()[best_states]))

        excerpts, end, exit_costs = list[Excerpt](), len(history), np.zeros(VIEWS)
        while end:  # backtracks, an excerpt at a time
            best_costs, best_states, best_starts = history[end - 1]
            facing = (best_costs + exit_costs).argmin()
            view, last_frame = divmod(int(best_states[facing]), len(self._table))
            counts, span = range(best_starts[facing], end), slice(edges[best_starts[facing]], edges[end])
            frames = self._align(last_frame, queries[span], weights[span], _YAWS[view], penalties)
            yaw = self._refine_yaw(frames, queries[span], weights[span], _YAWS[view])
            excerpts.append(Excerpt(counts, frames, yaw))
            end, exit_costs = counts.start, _TRANSITION_COSTS[(self._facings[frames[0]] + view) % VIEWS]
        return excerpts[::-1]

    def _align(
        self, last_frame: int, queries: np.ndarray, weights: np.ndarray, yaw: float, penalties: np.ndarray
    ) -> np.ndarray:
        """The frames of the best excerpt that ends on `last_frame`, by dynamic time warping."""
        window = slice(max(last_frame - GAP * (len(queries) + 1), 0), last_frame + 1)
        projected = descriptors.project_descriptors(self._table.descriptors[window], yaw)
        costs, steps = np.zeros(len(projected)), []
        for query, weight in zip(queries, weights, strict=True):
            padded = np.pad(costs, (GAP, 0), constant_values=_UNREACHABLE)
            by_step = np.array([padded[2:-1] + OFF_TEMPO_COST, padded[1:-2], padded[:-3] + OFF_TEMPO_COST])
            costs = by_step.min(axis=0) + weight * match_costs(projected, query) + penalties[window]
            steps.append(by_step.argmin(axis=0).astype(np.int8) + 1)
        frames = [last_frame]
        for step in steps[:0:-1]:
            frames.append(frames[-1] - int(step[frames[-1] - window.start]))
        return np.array(frames[::-1])

    def _refine_yaw(self, frames: np.ndarray, queries: np.ndarray, weights: np.ndarray, yaw: float) -> float:
        """The yaw that matches best, between the views on either side of `yaw`."""
        yaws = yaw + np.linspace(-1, 1, 17) * _YAWS[1]
        projected = descriptors.project_descriptors(self._table.descriptors[frames], yaws[:, None])
        return float(yaws[(match_costs(projected, queries) @ weights).argmin()])


@kernel
def _distance_terms(queries: np.ndarray, by_axis: np.ndarray) -> np.ndarray:
    """(3, queries, frames) terms of the squared distances: those multiplied by a view's cosine, by 1, and by its sine.

    `by_axis` is the table's descriptors, transposed. The product is so thin that BLAS would only wake its threads.
    """
    terms = np.zeros((3, len(queries), by_axis.shape[2]), np.float32)
    for query in range(len(queries)):
        terms[1, query] = np.square(queries[query]).sum()
    for start in range(0, by_axis.shape[2], _BLOCK):
        for axis, vector in np.ndindex(by_axis.shape[:2]):
            values = by_axis[axis, vector][start : start + _BLOCK]
            for query in range(len(queries)):
                total, factor = terms[axis, query][start:], np.float32(-2) * queries[query, vector, axis % 2]
                for i in range(len(values)):
                    total[i] += factor * values[i]
    return terms


@kernel
def _advance_count(
    costs: np.ndarray, starts: np.ndarray, count: int, entry_costs: np.ndarray, facings: np.ndarray,
    terms: np.ndarray, squares: np.ndarray, weights: np.ndarray, penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Advances `costs` and `starts` (VIEWS, frames) in place by one count. Gives each facing's best cost and state.

    `entry_costs` start a new excerpt, by facing. `terms` covers the count's queries, and then the same ones swapped.
    """
    best_costs, best_states = np.full(VIEWS, np.float32(_UNREACHABLE)), np.zeros(VIEWS, np.int64)
    frames = costs.shape[1]
    new_cost, new_start = np.full(frames, np.float32(_UNREACHABLE)), np.zeros(frames, np.int32)
    for view in range(VIEWS):
        cost, start, square = costs[view], starts[view], squares[view]
        cosine, sine = np.cos(_YAWS[view]), np.sin(_YAWS[view])
        for query in range(len(weights)):
            _best_predecessors(cost, start, new_cost[GAP:], new_start[GAP:])
            if query == 0:
                for i in range(frames):
                    entry = entry_costs[(facings[i] + view) & (VIEWS - 1)]
                    new_cost[i], new_start[i] = min(entry, new_cost[i]), count if entry < new_cost[i] else new_start[i]
            weight, swapped = weights[query], query + len(weights)
            x, y, z = terms[0, query], terms[1, query], terms[2, query]
            swapped_x, swapped_y, swapped_z = terms[0, swapped], terms[1, swapped], terms[2, swapped]
            for i in range(frames):
                if_swapped = cosine * swapped_x[i] + sine * swapped_z[i] + swapped_y[i] + np.float32(SWAP_PENALTY**2)
                squared = min(cosine * x[i] + sine * z[i] + y[i], if_swapped) + square[i]
                cost[i] = new_cost[i] + weight * np.sqrt(max(squared, np.float32(0))) + penalties[i]
            for i in range(frames):
                start[i] = new_start[i]
        for i in range(frames):
            facing = (facings[i] + view) & (VIEWS - 1)
            if cost[i] < best_costs[facing]:
                best_costs[facing], best_states[facing] = cost[i], view * frames + i
    return best_costs, best_states


@inner_kernel
def _best_predecessors(cost: np.ndarray, start: np.ndarray, new_cost: np.ndarray, new_start: np.ndarray) -> None:
    """Writes the best of the three steps into each frame. The `new_` arrays begin `GAP` frames after the others."""
    for i in range(len(new_cost)):
        fast, even, slow = cost[i], cost[i + 1], cost[i + 2]
        fast_start, even_start, slow_start = start[i], start[i + 1], start[i + 2]
        uneven, uneven_start = min(fast, slow) + np.float32(OFF_TEMPO_COST), fast_start if fast < slow else slow_start
        new_cost[i], new_start[i] = min(even, uneven), even_start if even <= uneven else uneven_start
