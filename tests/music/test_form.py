"""The names of sections, stops, and the last hit."""

from typing import get_args

import numpy as np
import pytest

from tests.support.music import built_in_song
from viewer.music.form import SectionLabel, find_last_hit, find_stops, label_sections
from viewer.music.listening import song_structure

POSITIONS = np.arange(64) % 4 + 1


def test_the_built_in_song_is_heard_as_it_was_written():
    song = built_in_song()
    structure = song_structure(song.sound, song.beats)
    written = ["intro", "verse", "build", "chorus", "verse", "break", "build", "chorus", "outro", "outro"]
    assert [section.label for section in structure.sections] == written
    assert (structure.stops, structure.last_hit) == ([], 64 * 4)


@pytest.mark.parametrize("seed", range(20))
def test_any_song_has_a_chorus_and_its_parts_are_in_a_possible_order(seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 12)
    labels = label_sections(random.random(count), random.choice([16, 32, 64], count), random.integers(0, 4, count))
    assert len(labels) == count and set(labels) <= set(get_args(SectionLabel))
    assert "chorus" in labels and "intro" not in labels[1:]
    assert all(labels[index + 1] == "chorus" for index, label in enumerate(labels) if label == "build")
    assert all(labels[index + 1 :][:1] in ([], ["outro"]) for index, label in enumerate(labels) if label == "outro")


def test_a_quieter_repeat_of_the_chorus_is_a_chorus_and_a_verse_as_loud_is_not():
    energies, kinds = np.array([0.78, 0.78, 0.78, 0.9]), np.array([0, 1, 0, 1])
    assert label_sections(energies, np.full(4, 64), kinds) == ["verse", "chorus", "verse", "chorus"]


def test_the_quieter_half_of_a_short_song_is_no_outro():
    assert label_sections(np.array([0.9, 0.6, 0.1]), np.array([48, 32, 8]), np.arange(3))[1:] == ["verse", "outro"]


def test_a_stop_runs_from_the_last_struck_beat_until_the_band_is_back():
    levels = np.zeros(64)
    levels[29:32] = -20
    assert find_stops(levels) == [range(28, 32)]


def test_gaps_in_every_bar_and_a_long_quiet_passage_are_no_stops():
    assert find_stops(np.where(POSITIONS % 2, 0, -20.0)) == []
    assert find_stops(np.repeat([0.0, -20, 0], 20)) == []


def test_the_last_hit_is_the_one_that_rings_out():
    beats = np.arange(64)
    assert find_last_hit(POSITIONS, np.minimum(0, 4.0 * (54 - beats)), 6.0 * (beats <= 54)) == 54


def test_a_song_that_is_cut_off_or_ends_softly_is_danced_to_its_last_bar():
    assert find_last_hit(POSITIONS, np.zeros(64), np.full(64, 6.0)) == 60
    assert find_last_hit(POSITIONS, np.repeat([0.0, -6], 32), np.repeat([6.0, 0], 32)) == 60
