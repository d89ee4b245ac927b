"""Lighting cues follow the beat and the sections, and change smoothly between them."""

import numpy as np
import pytest

from tests.support.stages import song_of
from viewer.music.structure import steady_structure
from viewer.performance.stages.cues import FADE, NEVER, cue_at
from viewer.performance.stages.palettes import PALETTES

PALETTE = PALETTES["neon"]


def cue(song, time, pulse=1.0):
    return cue_at(song, time, PALETTE, pulse)


def test_a_pulse_jumps_on_the_beat_to_no_more_than_its_depth_and_dies_away():
    song = song_of([1.0])
    assert cue(song, 2.0).pulse == pytest.approx(1) and cue(song, 2.0, 0.2).pulse == pytest.approx(0.2)
    assert cue(song, 1.99).pulse < 0.1 and cue(song, 2.0, 0).pulse == 0
    assert cue(song, -1).pulse == 0 and cue(song, 20).pulse < 1e-6


def test_a_repeated_section_has_the_same_colours_and_another_kind_has_others():
    song = song_of([0.4, 0.9, 0.4], kinds=[0, 1, 0])
    first, chorus, repeat = (cue(song, time).accent for time in (4, 12, 20))
    assert first == pytest.approx(repeat) and np.abs(first - chorus).max() > 0.3


def test_choruses_open_up_even_in_a_song_that_is_loud_throughout_and_ends_in_silence():
    song = song_of([0.7, 0.7, 0.92, 0.92, 0.7, 0.7, 0.92, 0.92, 0.92, 0.0])
    assert cue(song, 12).intensity < 0.3 and cue(song, 20).intensity > 0.9


def test_a_chorus_lands_when_the_song_rises_and_not_when_it_stays_loud():
    song = song_of([0.9, 0.3, 0.9, 0.9, 0.3, 0.9])
    assert [cue(song, time).since_chorus for time in (1, 15, 17, 25, 41)] == pytest.approx([NEVER, NEVER, 1, 9, 1])


def test_silence_is_lit_steadily_at_half_intensity():
    cues = [cue(steady_structure(30), time) for time in np.arange(-2, 40, 0.37)]
    assert {(each.intensity, each.pulse, each.since_chorus) for each in cues} == {(0.5, 0, NEVER)}


@pytest.mark.parametrize("seed", range(4))
def test_all_but_the_pulse_changes_smoothly_before_during_and_after_any_song(seed):
    random, step = np.random.default_rng(seed), 0.04
    tempo = random.uniform(90, 220)
    song = song_of(random.random(3), tempo, random.integers(0, 9, 3).tolist())
    cues = [cue(song, time) for time in np.arange(-1, song.ends[-1] + 1, step)]
    levels = np.array(
        [[*each.wash, *each.accent, each.energy, each.intensity, each.look(np.eye(2)[0])] for each in cues]
    )
    assert levels.min() >= 0 and levels.max() <= 1
    assert np.abs(np.diff(levels, axis=0)).max() <= 1.5 * step / FADE  # the steepest slope of a smoothstep
    assert np.diff([each.beats for each in cues]) == pytest.approx(step * tempo / 60)
