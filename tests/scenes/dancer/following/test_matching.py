"""Following tracks that were projected from the built-in moves."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.dancer.dance import choreograph
from scenes.dancer.following.archive import GAP, NO_TAKE, Archive
from scenes.dancer.following.guide import Following
from scenes.dancer.following.search import JOIN, OFF_TEMPO, SIDES, Search
from scenes.dancer.following.sketches import directions, distances, seen, sketch_of_track
from scenes.dancer.following.sound import motion_beats
from scenes.dancer.footage.track import JOINTS, Track, Verdict
from scenes.dancer.guide import Guide
from tests.support.following import counts_of
from tests.support.music import steady, write_silence
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.keyframes import perform_routine
from viewer.music.song import load_song

FPS = 30
ROUTINE = ("point", "hitchhike mirrored", "point mirrored")  # of 4 s each, at their own tempo


@cache
def performed(routine=ROUTINE, tempo=120):
    return perform_routine(routine, tempo, FPS).world_positions()


def filmed(degrees=30, noise=0.02, **how):
    track = Track.filmed(performed(**how), FPS, np.radians(degrees))
    return replace(track, points=track.points + np.random.default_rng(0).normal(0, noise, track.points.shape))


def dropped(track, start, end):
    verdicts, points, frames = track.verdicts.copy(), track.points.copy(), slice(round(start * FPS), round(end * FPS))
    verdicts[frames], points[frames] = Verdict.HIDDEN, 0
    return replace(track, verdicts=verdicts, points=points)


@pytest.fixture
def following(tmp_path):
    def dance(track, *usual, seconds=None, style="disco", **options):
        """The song's counts have nothing to do with the dancer's."""
        song = load_song(write_silence(tmp_path / "song.wav", seconds or track.duration))
        song = replace(song, beats=steady(131, song.duration, start=0.21))
        return choreograph(song, style=style, interpreter=Following(track, *usual), **options)

    return dance


def miss(dance, track, lag=0.0):
    """How far a typical line of the dance, from the front of the stage, is from the track's."""
    times = np.arange(0, track.duration, 1 / FPS)
    danced = Track.filmed(dance.at(times + lag).world_positions(), FPS)
    return np.median(distances(*(sketch_of_track(each, times) for each in (danced, track))))


@pytest.mark.parametrize(("degrees", "tempo"), [(30, 120), (-65, 104), (0, 140)])
def test_the_moves_are_found_from_any_angle_at_any_tempo_and_danced_in_step(following, degrees, tempo):
    dance, track = following(filmed(degrees, tempo=tempo)), filmed(degrees, 0, tempo=tempo)
    times, takes, mirrored, _ = counts_of(dance)
    move = np.clip(times * tempo / 60 // 8, 0, 2).astype(int)
    assert np.mean((takes == np.array(["point", "hitchhike", "point"])[move]) & (mirrored == (move > 0))) > 0.8
    assert miss(dance, track) < 0.12
    assert miss(dance, track) < 0.7 * min(miss(dance, track, lag) for lag in (-0.1, 0.1))


def test_a_stretch_with_left_and_right_mistaken_does_not_turn_the_dancer_round(following):
    track, twins = filmed(), np.array([0, *np.roll(np.arange(1, len(JOINTS)), len(JOINTS) // 2)])
    track.points[FPS : 2 * FPS + 10] = track.points[FPS : 2 * FPS + 10, twins]
    times, takes, mirrored, _ = counts_of(following(track))
    assert set(zip(takes[times < 3.5], mirrored[times < 3.5], strict=True)) == {("point", False)}


def test_a_dancer_who_seems_to_face_away_throughout_is_mirrored_from_the_front(following):
    times, takes, mirrored, _ = counts_of(following(filmed(170)))
    assert set(zip(takes[times < 3.5], mirrored[times < 3.5], strict=True)) == {("point", True)}


def test_the_choreographer_has_no_say(following):
    track = filmed(routine=("twist",) * 8)  # which wear, whims, turns and an ending would all break up
    one, other = (following(track, seed=seed) for seed in (1, 2))
    assert set(counts_of(one)[1]) == {"twist"}
    assert np.array_equal(counts_of(one)[1], counts_of(other)[1])
    assert miss(one, filmed(noise=0, routine=("twist",) * 8)) < 0.12


def test_the_usual_guide_takes_over_in_a_long_gap_and_after_the_end(following):
    class Sways(Guide):
        def costs(self, repertoire, phrase):
            is_other = np.array([take.name != "sway" for take in repertoire.takes])[repertoire.marks["take"]]
            return np.tile(25.0 * is_other, (len(phrase), 1))

    dance = following(dropped(dropped(filmed(), 4, 8), 9.5, 10.3), Sways(), seconds=20)
    times, takes, _, _ = counts_of(dance)
    assert set(takes[((times > 4.3) & (times < 7.7)) | ((times > 12.5) & (times < 15))]) == {"sway"}
    assert set(takes[((times > 0.3) & (times < 3.5)) | ((times > 8.5) & (times < 11.5))]) == {"point"}
    assert "no dancer" in dance.comparison.notes[-1]


def test_a_reroll_takes_the_next_best_match_and_a_pin_outranks_the_video(following):
    first, rerolled = following(filmed()), following(filmed(), rerolls=[1.0])
    length = len(first.phrases[0])
    assert np.mean(counts_of(first)[1][:length] != counts_of(rerolled)[1][:length]) > 0.7
    assert np.array_equal(counts_of(first)[1][length:], counts_of(rerolled)[1][length:])

    own = following(dropped(filmed(), 0, 9)).steps[0]
    pinned = following(filmed(), pins=own).steps[0]
    assert [step.take for step in pinned] == [step.take for step in own] != [step.take for step in first.steps[0]]


def test_a_library_of_one_brief_take_is_enough_even_for_rerolls(following, tmp_path):
    write_bvh(tmp_path / "brief.bvh", perform_routine(["sway"], 160, FPS).change_basis(np.eye(3), 100))
    dance = following(filmed(), library=tmp_path / "brief.bvh", style="", rerolls=[1.0, 1.0])
    assert set(counts_of(dance)[1]) == {"brief.bvh"}
    assert (np.diff(dance.warp.recorded) > 0).all()
    assert np.isfinite(dance.motion.hips).all()


def test_the_panel_compares_the_dance_with_the_video(following):
    comparison = following(filmed()).comparison
    asked, delivered = comparison.curves["arms raised, °"]
    assert np.ptp(asked) > 30
    assert np.median(np.abs(asked - delivered)) < 4
    assert "counts follow the video" in comparison.notes[0]


@pytest.mark.parametrize("tempo", [104, 132])
def test_motion_beats_keep_the_dancers_tempo(tempo):
    beats = motion_beats(filmed(routine=("punch", "raise_the_roof", "robot", "punch"), tempo=tempo))
    assert 60 / beats.period == pytest.approx(tempo, rel=0.05)


@pytest.mark.parametrize("frames", [1, 60])
def test_even_a_still_or_brief_track_is_counted(frames):
    assert len(motion_beats(Track.filmed(performed()[:1].repeat(frames, axis=0), FPS))) >= 2


def test_a_sketch_is_the_same_for_a_body_of_another_size_and_place():
    track, times = filmed(), np.arange(0, 12, 0.1)
    other = replace(track, points=track.points * 1.15 + (3, 1))
    limbs, others = (directions(sketch_of_track(each, times))[:, :8] for each in (track, other))
    assert others == pytest.approx(limbs, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_planted_pieces_among_noise(seed):
    random = np.random.default_rng(seed)
    moments = np.zeros(2500, [("take", "i4"), ("heading", "f4")])
    moments["take"][:GAP], moments["heading"] = NO_TAKE, random.uniform(-9, 9, len(moments))
    archive = Archive(moments, random.normal(0, JOIN + OFF_TEMPO, (len(moments), 22, 3)).astype(np.float32))
    ways = [random.integers(GAP, 2400) + random.integers(1, 4, length).cumsum() for length in (10, 15)]
    yaws = random.integers(0, SIDES, 2) * 2 * np.pi / SIDES + 0.1
    samples = np.concatenate([seen(archive.sketches[way], yaw) for way, yaw in zip(ways, yaws, strict=True)])
    trust, barred = np.ones(25, np.float32), np.zeros(len(moments), bool)

    pieces = Search(archive).pieces(samples, trust, np.arange(0, 26, 5), barred, lambda count: None)
    assert [(piece.counts, piece.moments.tolist()) for piece in pieces] == [
        (range(2), ways[0].tolist()),
        (range(2, 5), ways[1].tolist()),
    ]
    assert [piece.yaw for piece in pieces] == pytest.approx(yaws, abs=0.03)
