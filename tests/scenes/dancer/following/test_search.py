"""The Viterbi search, on random descriptors."""

import numpy as np
import pytest

from scenes.dancer.following.descriptors import GAP, NO_TAKE, DescriptorTable, project_descriptors
from scenes.dancer.following.search import OFF_TEMPO_COST, TRANSITION_COST, VIEWS, ExcerptSearch


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_excerpts_hidden_in_noise(seed):
    random = np.random.default_rng(seed)
    frames = np.zeros(2500, [("take", "i4"), ("yaw", "f4")])
    frames["take"][:GAP], frames["yaw"] = NO_TAKE, random.uniform(-9, 9, len(frames))
    descriptors = random.normal(0, TRANSITION_COST + OFF_TEMPO_COST, (len(frames), 22, 3)).astype(np.float32)
    paths = [random.integers(GAP, 2400) + random.integers(1, 4, length).cumsum() for length in (10, 15)]
    yaws = random.integers(0, VIEWS, 2) * 2 * np.pi / VIEWS + 0.1
    queries = np.concatenate(
        [project_descriptors(descriptors[path], yaw) for path, yaw in zip(paths, yaws, strict=True)]
    )
    weights, is_rejected = np.ones(25, np.float32), np.zeros(len(frames), bool)

    search = ExcerptSearch(DescriptorTable(frames, descriptors))
    excerpts = search.find_excerpts(queries, weights, np.arange(0, 26, 5), is_rejected, lambda count: None)
    assert [(excerpt.counts, excerpt.frames.tolist()) for excerpt in excerpts] == [
        (range(2), paths[0].tolist()),
        (range(2, 5), paths[1].tolist()),
    ]
    assert [excerpt.yaw for excerpt in excerpts] == pytest.approx(yaws, abs=0.03)
