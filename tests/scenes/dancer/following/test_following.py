"""Following pose tracks that were projected from the built-in moves."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.dancer.dance import choreograph
from scenes.dancer.following.descriptors import describe_track, descriptor_distances, vector_directions
from scenes.dancer.following.guide import VideoGuide
from scenes.dancer.following.pipeline import find_motion_beats
from scenes.dancer.footage.poses import OPPOSITE_JOINTS, FrameStatus, PoseTrack
from scenes.dancer.interpreter import Guide
from tests.support.following import matches_by_count
from tests.support.moves import posed_routine
from tests.support.music import steady_beats, write_silence
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.humanoid import mirror_positions
from viewer.motion.keyframes import built_in_moves
from viewer.motion.performing import perform_move
from viewer.music.song import load_song

FPS = 30
ROUTINE = ("point", "hitchhike mirrored", "point mirrored")  # of 4 s each, at their own tempo


@cache
def routine_positions(routine=ROUTINE, tempo=120):
    """The moves in turn, each just as the dancer has it."""
    parts = []
    for name, _, mirrored in (entry.partition(" ") for entry in routine):
        performed = perform_move(built_in_moves()[name], 60)
        counts = len(performed.count_frames) - 1
        frames = np.linspace(*performed.count_frames[[0, -1]], round(counts * 60 / tempo * FPS), endpoint=False)
        positions = performed.clip.pose_at(frames / 60).positions
        parts.append(mirror_positions(positions) if mirrored else positions)
    return np.concatenate(parts)


def project_routine(degrees=30, noise=0.02, **options):
    track = PoseTrack.project(routine_positions(**options), FPS, np.radians(degrees))
    return replace(track, points=track.points + np.random.default_rng(0).normal(0, noise, track.points.shape))


def drop_frames(track, start, end):
    statuses, points, frames = track.statuses.copy(), track.points.copy(), slice(round(start * FPS), round(end * FPS))
    statuses[frames], points[frames] = FrameStatus.HIDDEN, 0
    return replace(track, statuses=statuses, points=points)


@pytest.fixture
def follow(tmp_path):
    def dance(track, *fallback, seconds=None, style="disco", **options):
        """Follows the track to a song whose counts are unrelated to the dancer's."""
        song = load_song(write_silence(tmp_path / "song.wav", seconds or track.duration))
        song = replace(song, beats=steady_beats(131, song.duration, start=0.21))
        return choreograph(song, style=style, interpreter=VideoGuide(track, *fallback), **options)

    return dance


def descriptor_error(dance, track, lag=0.0):
    """The median descriptor distance between the track and the dance, seen from the front of the stage."""
    times = np.arange(0, track.duration, 1 / FPS)
    danced = PoseTrack.project(dance.at(times + lag).world_positions(), FPS)
    return np.median(descriptor_distances(*(describe_track(each, times) for each in (danced, track))))


@pytest.mark.parametrize(("degrees", "tempo"), [(30, 120), (-65, 104), (0, 140)])
def test_the_moves_are_found_from_any_angle_at_any_tempo_and_danced_in_step(follow, degrees, tempo):
    dance, track = follow(project_routine(degrees, tempo=tempo)), project_routine(degrees, 0, tempo=tempo)
    times, takes, mirrored, _ = matches_by_count(dance)
    move = np.clip(times * tempo / 60 // 8, 0, 2).astype(int)
    assert np.mean((takes == np.array(["point", "hitchhike", "point"])[move]) & (mirrored == (move > 0))) > 0.8
    assert descriptor_error(dance, track) < 0.12
    assert descriptor_error(dance, track) < 0.7 * min(descriptor_error(dance, track, lag) for lag in (-0.1, 0.1))


def test_a_stretch_with_left_and_right_mistaken_does_not_turn_the_dancer_round(follow):
    track = project_routine()
    track.points[FPS : 2 * FPS + 10] = track.points[FPS : 2 * FPS + 10, OPPOSITE_JOINTS]
    times, takes, mirrored, _ = matches_by_count(follow(track))
    assert set(zip(takes[times < 3.5], mirrored[times < 3.5], strict=True)) == {("point", False)}


def test_a_dancer_who_seems_to_face_away_throughout_is_mirrored_from_the_front(follow):
    times, takes, mirrored, _ = matches_by_count(follow(project_routine(170)))
    assert set(zip(takes[times < 3.5], mirrored[times < 3.5], strict=True)) == {("point", True)}


def test_the_choreographer_has_no_say(follow):
    track = project_routine(routine=("twist",) * 4)  # which the choreographer's own costs would break up
    one, other = (follow(track, seed=seed) for seed in (1, 2))
    assert set(matches_by_count(one)[1]) == {"twist"}
    assert np.array_equal(matches_by_count(one)[1], matches_by_count(other)[1])
    assert descriptor_error(one, project_routine(noise=0, routine=("twist",) * 4)) < 0.12


def test_the_fallback_guide_takes_over_in_a_long_gap_and_after_the_end(follow):
    class Sways(Guide):
        def costs(self, database, phrase, indices):
            is_other = np.array([take.name != "sway" for take in database.takes])[database.marks["take"][indices]]
            return np.tile(25.0 * is_other, (len(phrase), 1))

    dance = follow(drop_frames(drop_frames(project_routine(), 4, 8), 9.5, 10.3), Sways(), seconds=20)
    times, takes, _, _ = matches_by_count(dance)
    assert set(takes[((times > 4.3) & (times < 7.7)) | ((times > 12.5) & (times < 15))]) == {"sway"}
    assert set(takes[((times > 0.3) & (times < 3.5)) | ((times > 8.5) & (times < 11.5))]) == {"point"}
    assert "no dancer" in dance.comparison.notes[-1]


def test_a_reroll_takes_the_next_best_match_and_a_pin_outranks_the_video(follow):
    first, rerolled = follow(project_routine()), follow(project_routine(), rerolls=[1.0])
    length = len(first.phrases[0])
    assert np.mean(matches_by_count(first)[1][:length] != matches_by_count(rerolled)[1][:length]) > 0.7
    assert np.array_equal(matches_by_count(first)[1][length:], matches_by_count(rerolled)[1][length:])

    own = follow(drop_frames(project_routine(), 0, 9)).steps[0]
    pinned = follow(project_routine(), pins=own).steps[0]
    assert [step.take for step in pinned] == [step.take for step in own] != [step.take for step in first.steps[0]]


def test_a_library_of_one_brief_take_is_enough_even_for_rerolls(follow, tmp_path):
    write_bvh(tmp_path / "brief.bvh", posed_routine(["sway"], 160, FPS).change_basis(np.eye(3), 100))
    dance = follow(project_routine(), library=tmp_path / "brief.bvh", style="", rerolls=[1.0, 1.0])
    assert set(matches_by_count(dance)[1]) == {"brief.bvh"}
    assert (np.diff(dance.warp.source_times) > 0).all()
    assert np.isfinite(dance.motion.hips).all()


def test_the_panel_compares_the_dance_with_the_video(follow):
    comparison = follow(project_routine()).comparison
    target, actual = comparison.curves["arms raised, °"]
    assert np.ptp(target) > 30
    assert np.median(np.abs(target - actual)) < 4
    assert "counts follow the video" in comparison.notes[0]


@pytest.mark.parametrize("tempo", [104, 132])
def test_motion_beats_keep_the_dancers_tempo(tempo):
    beats = find_motion_beats(project_routine(routine=("punch", "raise_the_roof", "robot", "punch"), tempo=tempo))
    assert 60 / beats.period == pytest.approx(tempo, rel=0.05)


@pytest.mark.parametrize("frames", [1, 60])
def test_even_a_still_or_brief_track_is_counted(frames):
    assert len(find_motion_beats(PoseTrack.project(routine_positions()[:1].repeat(frames, axis=0), FPS))) >= 2


def test_a_descriptor_is_the_same_for_a_body_of_another_size_and_position():
    track, times = project_routine(), np.arange(0, 12, 0.1)
    other = replace(track, points=track.points * 1.15 + (3, 1))
    limbs, others = (vector_directions(describe_track(each, times))[:, :8] for each in (track, other))
    assert others == pytest.approx(limbs, abs=1e-3)
