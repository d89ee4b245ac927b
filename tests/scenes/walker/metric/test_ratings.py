"""Ratings as text."""

import numpy as np
import pytest

from scenes.walker.metric.ratings import JOINTS, MAX_RATINGS, add_rating
from tests.support.walker.ratings import parse_ratings
from viewer.errors import UserError


def test_a_rating_is_read_back_and_a_second_of_the_same_cut_replaces_it():
    first, second = np.random.default_rng(0).uniform(0, 90, (2, len(JOINTS)))
    ratings = parse_ratings(*add_rating(add_rating(add_rating((), first**2, True), second**2, True), first**2, False))
    assert ratings.is_bad.tolist() == [True, False]
    assert np.sqrt(ratings.differences) == pytest.approx(np.array([second, first]), abs=0.05)


@pytest.mark.parametrize("line", ["Bad  knee = 40\tHIP=31.5 ", "bad: hip 31.5°, knee 40°", "bad; hip: 31.5; knee: 4e1"])
def test_a_rating_as_people_type_it_is_the_same(line):
    assert np.array_equal(parse_ratings(line).differences, parse_ratings("bad hip=31.5 knee=40").differences)
    assert parse_ratings(line).is_bad.all()


@pytest.mark.parametrize(
    "line",
    ["", "good", "fine hip=3", "bad tail=3", "bad hip", "bad hip=-1", "bad hip=nan", "bad hip=3,5", "bad hip=1 hip=2"],
)
def test_a_bad_rating_is_refused_with_the_right_form(line):
    with pytest.raises(UserError, match=r"is no rating.*JOINT=DEGREES"):
        parse_ratings(line)


def test_too_many_ratings_are_refused():
    with pytest.raises(UserError, match="2,000 ratings"):
        parse_ratings(*["good hip=1"] * (MAX_RATINGS + 1))
