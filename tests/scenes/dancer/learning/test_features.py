"""Features mean the same in a video and in a clip, and the network hears the same at any volume."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.counts import count_song
from scenes.dancer.footage.track import JOINTS, Track, Verdict
from scenes.dancer.learning import features
from scenes.dancer.learning.features import MOVING, are_seen, from_the_front, measure
from scenes.dancer.learning.hearing import MELS, hear
from scenes.dancer.learning.network import OUTPUTS, predict, weight_shapes
from tests.support.music import own_song
from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID, MIRROR_BONES
from viewer.music.sound import RATE
from viewer.progress import unwatched

EDGES = np.arange(1, 7.1, 0.5)
COUNTS = EDGES[:-1], EDGES[1:]


def waving(angle_at, fps=60):
    """The left forearm swings across the picture, and all else is still."""
    angles = angle_at(np.arange(8 * fps) / fps)
    track = Track.filmed(np.tile(HUMANOID.rest_positions, (len(angles), 1, 1)), fps)
    elbow, wrist = JOINTS.index("leftLowerArm"), JOINTS.index("leftHand")
    track.points[:, wrist] = track.points[:, elbow] + 0.25 * np.column_stack([np.cos(angles), np.sin(angles)])
    return track


@pytest.mark.parametrize("seed", range(4))
def test_a_swing_that_stops_on_each_beat_has_its_angle_speed_and_motion_beats(seed):
    swing = np.random.default_rng(seed).uniform(0.5, 1.1)
    found = measure(waving(lambda time: swing / 2 * np.cos(2 * np.pi * time)), *COUNTS)
    forearm = found[:, 1].mean(axis=0)
    radians = MOVING * np.expm1(forearm)
    assert radians[features.DELTA_ANGLE] == pytest.approx(swing, rel=0.11)
    assert radians[features.PEAK_SPEED] == pytest.approx(swing * np.pi / 2, rel=0.08)
    assert features.speeds_of(found)[:, 1] == pytest.approx(swing, rel=0.08)
    assert min(forearm[1:3]) > max(forearm[[0, 3]])
    assert np.delete(found, 1, axis=1) == pytest.approx(0, abs=1e-3)

    late = measure(waving(lambda time: swing / 2 * np.sin(2 * np.pi * time)), *COUNTS)[:, 1].mean(axis=0)
    assert forearm[features.MOTION_BEAT] > 0.6 > 0.15 > late[features.MOTION_BEAT]


def test_a_brief_move_has_a_shorter_duration_than_an_even_one_of_the_same_size():
    brief, even = (waving(lambda time, a=a: np.clip(time * 2 % 1 * a, 0, 1) + time * 2 // 1) for a in (4, 1))
    brief, even = (measure(track, *COUNTS)[:, 1].mean(axis=0) for track in (brief, even))
    assert brief[features.DURATION] < 0.7 * even[features.DURATION]
    assert brief[features.PEAK_SPEED] > even[features.PEAK_SPEED] + 0.4


@pytest.mark.parametrize("seed", range(3))
def test_frame_rate_place_heading_size_and_jitter_hardly_matter_and_a_mirror_swaps_sides(seed):
    random, clip = np.random.default_rng(seed), dance()
    positions = clip.world_positions()
    plain = measure(from_the_front(positions, clip.fps), *COUNTS)

    moved = quat.rotate(quat.about_axis(quat.Y, random.uniform(0, 6)), positions) * random.uniform(0.85, 1.2)
    track = from_the_front(moved[::2] + random.normal(size=3), clip.fps / 2)
    rough = measure(replace(track, points=track.points + random.normal(0, 0.004, track.points.shape)), *COUNTS)
    assert np.corrcoef(plain.ravel(), rough.ravel())[0, 1] > 0.95
    mirrored = measure(from_the_front(positions[:, MIRROR_BONES] * (-1, 1, 1), clip.fps), *COUNTS)
    np.testing.assert_allclose(mirrored[:, features.MIRRORED], plain, atol=1e-3)


def test_a_count_is_seen_only_if_it_and_the_lead_into_it_are_kept():
    track = waving(np.sin)
    track.verdicts[round(2.9 * track.fps)] = Verdict.CUT
    starts = np.array([-0.5, 0, 2, 2.5, 3, 3.5, 7.9, 20])
    assert are_seen(track, starts, starts + 0.5).tolist() == [False, True, True, False, False, True, False, False]


@pytest.fixture(scope="module")
def phrases():
    return count_song(own_song(), unwatched)[:3]


def test_phases_hold_every_count_once_and_sound_the_same_at_half_the_volume(phrases):
    samples = own_song().sound.samples()
    short = replace(phrases[0], **{name: it[:-6] for name, it in vars(phrases[0]).items() if name != "section"})
    loud, quiet = (hear(each, [short, *phrases[1:]]) for each in (samples, samples // 2))
    assert loud.is_own.sum(axis=1).tolist() == [10, 16, 16]
    np.testing.assert_array_equal(loud.sound[0, 10:], loud.sound[1, :6])
    np.testing.assert_allclose(loud.sound, quiet.sound, atol=0.02)


@pytest.mark.parametrize("semitones", [0, 9, 33, 59])
def test_the_constant_q_transform_parts_semitones_from_the_bass_up(phrases, semitones):
    wave = 9000 * np.sin(2 * np.pi * 65.406 * 2 ** (semitones / 12) * np.arange(10 * RATE) / RATE)
    sound = hear(np.column_stack([wave, wave]).astype(np.int16), phrases[:1]).sound[0, 2:]
    amplitudes = np.expm1(sound[..., MELS:] + 1.5).mean(axis=(0, 1))
    assert amplitudes.argmax() == semitones
    assert np.delete(amplitudes, semitones).max() < 0.6 * amplitudes.max()


@pytest.mark.parametrize("kind", ["conv", "lstm"])
def test_numpy_and_jax_give_the_same_mixture(phrases, kind):
    jax = pytest.importorskip("jax")
    random, hearing = np.random.default_rng(0), hear(own_song().sound.samples(), phrases)
    weights = {name: random.normal(0, 0.1, shape).astype("f4") for name, shape in weight_shapes(kind, 2).items()}
    ours, theirs = (predict(weights, hearing.sound, hearing.beats, arrays) for arrays in (np, jax.numpy))
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-3)
    np.testing.assert_allclose(np.exp(ours.log_shares).sum(axis=-1), 1, atol=1e-5)
    assert ours.expected().shape == (3, 16, OUTPUTS)
    likeliest = np.take_along_axis(ours.means, ours.log_shares.argmax(axis=-1)[..., None, None], axis=2)[:, :, 0]
    assert (ours.surprises(likeliest) < ours.surprises(likeliest + 9)).all()
