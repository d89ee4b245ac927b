"""The plan of a dance: what is danced in each part of the song, before any of it is assembled."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.dancer import choreography
from scenes.dancer.choreography import Choreographer
from scenes.dancer.database import MotionDatabase, load_indexed_takes
from scenes.dancer.interpreter import as_guide, by_rule
from scenes.dancer.matching import marks_of, start_counts
from scenes.dancer.phrases import count_times, find_phrases
from tests.support.files import MOTION, needs_real_takes
from tests.support.music import built_in_song, steady_beats, write_groove
from viewer.music.song import load_song
from viewer.progress import no_progress


@cache
def indexed_takes(library):
    return load_indexed_takes(library, "", (), None, no_progress)[0]


class Plan:
    def __init__(self, song, seed=0, library=None):
        self.phrases = find_phrases(song, no_progress)
        self.database = MotionDatabase.of(indexed_takes(library), np.diff(count_times(self.phrases)))
        self.choreographer = Choreographer(self.database, self.phrases, as_guide(by_rule), seed)
        self.segments = self.choreographer.plan()
        self.danced = marks_of([segment for segments in self.segments for segment in segments])
        self.marks = self.database.marks[self.danced]
        self.labels = np.array([phrase.section.label for phrase in self.phrases for _ in range(len(phrase))])

    def takes_of(self, danced):
        return [self.database.takes[take] for take in self.database.marks["take"][danced]]

    @property
    def takes(self):
        """The take on each count."""
        return self.takes_of(self.danced)


@cache
def built_in_plan(seed=0, library=None):
    """It has a count for each beat, and the chorus starts in bars 16 and 44, and the break in bar 32."""
    return Plan(built_in_song(), seed, library)


def groove_plan(folder, beats, gains=1.0):
    return Plan(replace(load_song(write_groove(folder / "a.wav", beats, gains)), beats=beats))


@pytest.fixture(params=[0, 1])
def plan(request):
    return built_in_plan(request.param)


def test_each_role_is_danced_in_its_place_and_nowhere_else(plan):
    roles = np.array([take.role for take in plan.takes])
    assert [roles[4 * bar] for bar in (0, 16, 32, 44, 64)] == ["opening", "hit", "freeze", "hit", "ending"]
    assert (roles[4 * 64 :] == "ending").all() and len({take.name for take in plan.takes[4 * 64 :]}) == 1
    assert np.count_nonzero(np.diff(roles != "", prepend=False)) == 9
    assert (plan.marks["since_pose"][[4 * 32, 4 * 64]] == 0).all()


def test_combinations_are_danced_whole_from_the_count_of_one(plan):
    is_combination = np.array([not take.basic and not take.role for take in plan.takes]) & (plan.marks["cycle"] == 8)
    assert is_combination.mean() > 0.6
    assert (plan.marks["phase"] == np.arange(len(plan.marks)) % 8)[is_combination].all()


def test_no_single_step_is_danced_even_in_the_break(plan):
    assert not any(take.basic for take in plan.takes)


def test_the_chorus_returns_with_its_signature_and_little_else_repeats(plan):
    first, again = (slice(4 * bar, 4 * bar + 32) for bar in (16, 44))
    assert (plan.danced[first] == plan.danced[again]).all()
    assert sum(take.signature for take in plan.takes[first]) >= 16
    assert not any(take.signature for take in plan.takes[: first.start])
    assert len(set(plan.danced)) > 0.75 * len(plan.danced)


def test_verses_hold_back(plan):
    energies = np.array([take.energy for take in plan.takes])
    assert energies[plan.labels == "chorus"].mean() > energies[plan.labels == "verse"].mean() + 0.25


def test_a_move_is_answered_on_the_other_side(plan):
    eights = plan.marks[: len(plan.marks) // 16 * 16 : 8].reshape(-1, 2)
    assert ((np.ptp(eights["take"], axis=1) == 0) & (eights["mirrored"].sum(axis=1) == 1)).sum() >= 3


def test_the_song_keeps_to_one_style_with_another_for_contrast(plan):
    (_, main), (_, second), *_ = Counter(take.style for take in plan.takes).most_common()
    assert main > len(plan.takes) / 2 and second >= 16


def test_the_style_suits_the_tempo(tmp_path):
    slow, brisk = (groove_plan(tmp_path, steady_beats(tempo, 30)) for tempo in (92, 148))
    assert np.median(slow.marks["seconds"]) > 1.2 * np.median(brisk.marks["seconds"])


def test_the_dancer_freezes_while_the_band_stops(tmp_path):
    beats = steady_beats(120, 40, start=0)
    plan = groove_plan(tmp_path, beats, np.where(np.isin(range(len(beats)), (29, 30, 31)), 0, 1))
    assert [take.role for take in plan.takes[28:32]] == ["freeze"] * 4
    assert plan.marks["since_pose"][28] == 0 and plan.takes[32].role != "freeze"


def test_a_pickup_is_danced_before_the_first_eight(tmp_path):
    beats = steady_beats(120, 30, start=1.0)
    plan = groove_plan(tmp_path, beats)
    assert plan.phrases[0].numbers[:11].tolist() == [-2, -1, *range(8), 0]
    assert plan.takes[2].role == "opening" and plan.marks["phase"][2] == 0


def test_a_quick_song_is_counted_in_half_time_and_danced_in_double(tmp_path):
    plan = groove_plan(tmp_path, steady_beats(180, 30))
    assert all(phrase.is_half_time for phrase in plan.phrases)
    assert np.isfinite(plan.marks["offbeat"]).mean() > 0.7


def test_a_quick_waltz_has_one_step_a_bar_and_none_between_its_beats(tmp_path):
    plan = groove_plan(tmp_path, steady_beats(180, 30, 3))
    assert all(phrase.beats_per_count == 3 for phrase in plan.phrases)
    assert np.isnan(plan.marks["offbeat"]).all()


@pytest.mark.parametrize("seconds", [1, 3, 8])
def test_a_very_short_song_is_danced_on_every_count(seconds, tmp_path):
    plan = groove_plan(tmp_path, steady_beats(120, seconds))
    assert len(plan.danced) == len(plan.labels) and not plan.marks["is_hold"].any()


def test_matching_again_fills_just_those_counts_in_the_style_and_at_the_energy_asked_for():
    plan = built_in_plan()
    match = plan.choreographer.match_again
    for counts in (range(32, 48), range(35, 38), range(47, 48)):
        found = match(counts, plan.danced, "idol")
        assert {take.style for take in plan.takes_of(marks_of(found))} == {"idol"}
        assert start_counts(found)[-1] + found[-1].length == len(counts)
        assert found == match(counts, plan.danced, "idol")
    low, high = (plan.takes_of(marks_of(match(range(32, 48), plan.danced, energy=energy))) for energy in (0.1, 1))
    assert np.mean([take.energy for take in high]) > np.mean([take.energy for take in low]) + 0.25


def test_a_library_too_large_to_cost_whole_still_gets_its_style_and_its_reprise(monkeypatch):
    monkeypatch.setattr(choreography, "MAX_MARKS", 1000)
    plan = Plan(built_in_song())
    assert (plan.danced[64:96] == plan.danced[176:208]).all()
    assert {take.style for take in plan.takes[64:80]} == {plan.choreographer.directions[4].style}


@needs_real_takes
def test_mocap_is_danced_in_long_runs_of_its_bolder_passages_and_ends_in_a_hold():
    plan = built_in_plan(library=MOTION / "dance")
    assert (np.diff(plan.danced) != 1).mean() < 1 / 7
    assert plan.marks["expression"].mean() > np.percentile(plan.database.marks["expression"], 70)
    assert plan.marks["imbalance"].max() < 0.25
    assert plan.marks["is_hold"][4 * 64 :].all() and not plan.marks["is_hold"][: 4 * 32].any()
