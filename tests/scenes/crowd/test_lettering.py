"""The points that spell a word."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from scenes.crowd.lettering import word_points
from scenes.crowd.settings import CrowdSettings
from viewer.errors import UserError


@pytest.mark.parametrize("word", ["ABCDEFGHIJKL", "MNOPQRSTUVWX", "YZ0123456789", "Café ♥?!", "it's 1+1-2."])
def test_letters_leave_room_to_stand_and_have_no_gaps(word):
    points = word_points(word)
    assert pdist(points).min() > 0.9
    assert np.median(KDTree(points).query(points, 2)[0][:, 1]) < 1.5


@pytest.mark.parametrize(("words", "reason"), [("日本", "cannot spell '日'"), ("Supercalifragile", "12"), (",", "0 w")])
def test_words_that_cannot_be_spelt_are_refused(words, reason):
    with pytest.raises(UserError, match=reason):
        CrowdSettings(words=words)
