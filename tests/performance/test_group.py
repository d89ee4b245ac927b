"""Groups that dance a routine of built-in moves to a made-up song structure."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from tests.support.footwork import POP, jolt, sliding
from tests.support.moves import posed_routine
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.math.ground import ground_steps
from viewer.motion.humanoid import BODY_BONES, BONE, TOES, PackedClip, mirror_rotations
from viewer.motion.root_motion import transform_root
from viewer.music.beats import Beats
from viewer.music.structure import SongSection, SongStructure, steady_structure
from viewer.performance.formations import FORMATIONS
from viewer.performance.group import Group, GroupSettings, formation_lane, group_items
from viewer.performance.staging import DEVICES
from viewer.scene.panel import Note

KINDS, ENERGIES = (0, 1, 0, 2, 1), (0.4, 0.9, 0.4, 0.2, 0.9)  # of five sections of 24 s
ENDS = [BONE[name] for name in ("hips", "head", "leftMiddleDistal", "rightMiddleDistal", "leftToes", "rightToes")]


@cache
def structure():
    beats, phrases = Beats.from_tempo(240, 120, 4), [range(start, start + 16) for start in range(0, 240, 16)]
    sections = [SongSection(range(3 * i, 3 * i + 3), ENERGIES[i], kind) for i, kind in enumerate(KINDS)]
    half = np.full(240, 0.5)
    return SongStructure(beats, beats.times + 0.5, half, np.repeat(ENERGIES, 48), half, half, phrases, sections)


@cache
def dance():
    moves = ["step_touch", "point", "wings", "knees", "grapevine", "sway", "two_step", "kick_step", "rock", "heels"]
    return PackedClip.of(posed_routine(moves * 6, 120, 60))


@cache
def group_of(count, **settings):
    return Group(dance().at, count, GroupSettings(**settings), structure(), seed=0)


def positions(group, start, end):
    """Every joint (frames, performers, bones, 3) at 60 fps."""
    times = np.arange(start, end, 1 / 60)
    return np.stack([group.clip(performer, times).world_positions() for performer in range(group.count)], axis=1)


def closest_approach(joints):
    """The least distance between the hips, heads, fingertips and toes of two performers."""
    ends, (a, b) = joints[::4, :, ENDS], np.triu_indices(joints.shape[1], 1)
    return quat.length(ends[:, a, :, None] - ends[:, b, None]).min()


def passage_with(device, count=5):
    group = group_of(count, formation="wedge", staging=(f"36={device}",))
    return group, group.passage_at(36)


def test_one_performer_is_exactly_the_motion():
    times = np.linspace(-1, 125, 50)
    clip, source = group_of(1).clip(0, times), dance().at(times)
    np.testing.assert_array_equal(clip.rotations, source.rotations)
    np.testing.assert_array_equal(clip.translations, source.translations)
    assert group_of(1).featured(10) is None


@pytest.mark.parametrize("count", [2, 5, 12, 25])
def test_each_section_starts_in_a_new_formation_and_a_returning_one_recalls_its_own(count):
    verse, chorus, second_verse, bridge, last_chorus = (group_of(count).passage_at(24 * i).formation for i in range(5))
    assert verse == second_verse != chorus == last_chorus == "wedge"
    assert bridge != verse or count == 2


def test_devices_suit_the_music_and_can_be_switched_off():
    passages = group_of(5).passages
    energies = {it.device: ENERGIES[int(it.arrival // 24)] for it in passages[1:] if it.device != "unison"}
    assert energies.keys() == {"canon", "mirror", "solo"}
    assert energies["solo"] < energies["mirror"]
    assert {passage.device for passage in group_of(5, unison=True).passages} == {"unison"}


def test_a_named_formation_stays_put_and_its_lead_is_the_motion():
    group, times = group_of(4, formation="rows"), np.arange(0, 120, 0.7)
    assert len(group.passages) == 1
    np.testing.assert_array_equal(group.clip(0, times).translations, dance().at(times).translations)


@pytest.mark.parametrize(("count", "transitions"), [(3, slice(1, None)), (8, slice(1, 6))])
def test_transitions_have_no_collisions_slides_or_pops(count, transitions):
    group = group_of(count)
    for passage in group.passages[transitions]:
        joints = positions(group, passage.start - 0.3, passage.arrival + 0.3)
        assert closest_approach(joints) > 0.1
        assert sliding(joints[:, :, TOES]) < 0.01
        assert jolt(joints[:, :, BODY_BONES]) < POP
        assert joints[:, :, TOES, 1].min() > 0.01


def test_nobody_travels_faster_than_a_slow_walk():
    group = group_of(8, unison=True)
    hips = np.stack([group.rough_clip(it, np.arange(0, 120, 0.5)).translations[:, 0] for it in range(8)], axis=1)
    assert 0.3 < (ground_steps(hips - hips[:, :1]) / 0.5).max() < 0.8


def test_a_canon_ripples_outwards_by_half_beats():
    group, passage = passage_with("canon")
    assert sorted(passage.delays) == [0, 0.25, 0.25, 0.5, 0.5]
    np.testing.assert_allclose(group.clips_at(36).rotations, dance().at(36 - passage.delays).rotations)


def test_one_side_mirrors_the_other():
    group, passage = passage_with("mirror", 4)
    source, shown = dance().at(36 - passage.delays).rotations, group.clips_at(36).rotations
    assert (passage.is_mirrored == (passage.places.imag > 0)).all()
    np.testing.assert_allclose(shown, np.where(passage.is_mirrored[:, None, None], mirror_rotations(source), source))


def test_the_others_mark_time_in_a_solo():
    group, passage = passage_with("solo")
    joints = positions(group, 33, 37)
    speeds = quat.length(np.diff(joints[:, :, BONE["leftHand"]], axis=0)).mean(axis=0) * 60
    assert [group.featured(time) for time in (28, 36, 44)] == [None, passage.soloist, None]
    assert (np.delete(speeds, passage.soloist) < 0.5 * speeds[passage.soloist]).all()
    assert speeds.min() > 0.1
    assert sliding(joints[:, :, TOES]) < 0.01
    assert jolt(joints[:, :, BODY_BONES]) < POP


def test_a_pose_is_the_same_however_it_is_asked_for():
    played, sought = (Group(dance().at, 3, GroupSettings(), structure(), 0) for _ in range(2))
    time = played.passages[1].arrival - 1
    for earlier in np.arange(played.passages[1].start - 1, time, 0.5):
        played.clips_at(earlier)
    clips = [sought.clip(performer, np.array([100.0, time])) for performer in range(3)]
    np.testing.assert_allclose(played.clips_at(time).rotations, [clip.rotations[1] for clip in clips], atol=1e-6)
    rough, exact = (get(2, np.array([time])).translations[0, 0] for get in (sought.rough_clip, sought.clip))
    assert quat.length(rough - exact) < 0.2


def test_a_group_keeps_clear_and_in_bounds_on_a_take_that_travels():
    def travelling(times):
        return transform_root(dance().at(times), 0.0, 4 * np.exp(0.2j * times))

    group, times = Group(travelling, 5, GroupSettings(), structure(), 0), np.arange(0, 120, 0.05)
    joints = np.stack([group.rough_clip(performer, times).world_positions() for performer in range(5)], axis=1)
    low, high = group.ground_bounds()
    assert len({passage.formation for passage in group.passages}) > 2
    assert closest_approach(joints) > 0.1
    assert (np.clip(joints[:, :, 0], low, high) - joints[:, :, 0])[..., [0, 2]] == pytest.approx(0, abs=0.5)


def test_nobody_moves_once_the_take_has_stopped():
    group = Group(lambda times: dance().at(np.minimum(times, 30)), 5, GroupSettings(), structure(), 0)
    assert 0 < group.passages[-1].arrival < 30


def test_long_arms_get_more_room():
    usual, wide = (Group(dance().at, 2, GroupSettings(formation="line"), structure(), 0, reach) for reach in (0, 1.4))
    assert [abs(it.passages[0].places[1]) for it in (usual, wide)] == pytest.approx([1.9, 2.9], abs=0.05)


@pytest.mark.parametrize("duration", [0.1, 3, 70])
def test_a_group_needs_no_song(duration):
    settings = GroupSettings(staging=("0=solo", "500=canon", "900=ring"))
    group = Group(dance().at, 3, settings, steady_structure(duration), 0)
    assert all(np.isfinite(group.clips_at(time).translations).all() for time in (-5, 0, duration, duration + 50))
    assert formation_lane(group, settings).captions[0][2].startswith("Canon" if duration < 10 else "Solo, dancer 1")


@pytest.mark.parametrize("seed", range(12))
def test_passages_follow_each_other_for_any_song_and_any_cues(seed):
    random = np.random.default_rng(seed)
    edges = np.cumsum([0, *random.choice([1, 3, 8, 16, 16], 10)]).tolist()
    beats, values = Beats.from_tempo(edges[-1], random.uniform(50, 200), 3 + seed % 2), random.random(edges[-1])
    sections = [SongSection(range(first, first + 2), 0.5, int(random.integers(3))) for first in range(0, 10, 2)]
    phrases = [range(*pair) for pair in pairwise(edges)]
    song = SongStructure(beats, beats.times + beats.period, values, values, values, values, phrases, sections)
    names = random.choice([*FORMATIONS, *DEVICES], 6)
    settings = GroupSettings(staging=tuple(f"{random.uniform(0, song.ends[-1])}={name}" for name in names))
    group = Group(dance().at, int(random.integers(2, 8)), settings, song, seed)
    assert (np.diff([time for it in group.passages[1:] for time in (it.start, it.arrival)]) >= 0).all()
    for passage in group.passages[1:]:
        times = np.add.outer([passage.start, passage.arrival], [-1e-4, 1e-4])
        before, after = group.clip(1, times.ravel()).world_positions().reshape(2, 2, -1, 3).swapaxes(0, 1)
        np.testing.assert_allclose(before, after, atol=0.005)


def test_the_lane_s_menu_cues_a_section_or_a_phrase_and_takes_it_back():
    menu = formation_lane(group_of(5), GroupSettings()).menu(80)
    settings = menu["This section: arc"]()
    settings = formation_lane(group_of(5), settings).menu(80)["This phrase: canon"]()
    group = group_of(5, staging=settings.staging)
    assert (group.passage_at(84).formation, group.passage_at(84).device) == ("arc", "canon")
    assert "Canon, arc" in [caption for _, _, caption in formation_lane(group, settings).captions]
    assert formation_lane(group, settings).menu(90)["This section: auto"]().staging == ("84.00=canon",)


def test_the_panel_tells_of_a_cue_that_cannot_be_met():
    settings = GroupSettings(dancers=25, staging=("30=line",))
    assert Note("No room or time for the line at 30 s.") in group_items(
        group_of(25, staging=settings.staging), settings, 0
    )


def test_cues_are_read_as_people_type_them():
    assert GroupSettings(staging=(" 12,5 = Canon ",)).cues() == [(12.5, "canon")]


@pytest.mark.parametrize("text", ["", "canon", "12", "12=waltz", "-1=solo", "nan=solo", "inf=ring", "1:30=solo"])
def test_a_cue_that_cannot_be_read_is_refused(text):
    with pytest.raises(UserError, match="as 32=canon"):
        GroupSettings(staging=(text,))
