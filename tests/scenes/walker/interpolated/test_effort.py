"""Inverse dynamics, against textbook mechanics."""

import numpy as np
import pytest

from scenes.walker.interpolated.effort import (
    BODY_MASS,
    SegmentModel,
    ground_reactions,
    humanoid_segments,
    joint_torques,
)
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, HUMANOID, humanoid_clip

G, FPS = 9.81, 1000.0
TIMES = np.arange(400) / FPS


def rods(count, mass=2.0, length=0.8):
    """A chain of thin rods that hang along -Y."""
    inertia = np.diag([1, 0, 1]) * mass * length**2 / 12
    order, centres = np.arange(count), np.tile([0, -length / 2, 0], (count, 1))
    return SegmentModel(order, order - 1, np.full(count, mass), centres, np.tile(inertia, (count, 1, 1)))


def pendulum_pose(angles, length=0.8):
    rotations = quat.about_axis(quat.Z, angles)
    spans = quat.rotate(rotations, np.array([0, -length, 0]))
    return WorldPose(rotations, spans.cumsum(axis=1) - spans)


def t_pose(heights):
    rotations = np.tile(quat.IDENTITY, (len(heights), len(HUMANOID), 1))
    return humanoid_clip(30, rotations, np.outer(heights, quat.Y)).world_pose()


def torque_at(torques, bone):
    return torques[2, humanoid_segments().bones.tolist().index(BONE[bone])]


@pytest.mark.parametrize("seed", range(3))
def test_a_driven_pendulum_needs_the_textbook_torque(seed):
    swing, rate = np.random.default_rng(seed).uniform((0.3, 2), (1.5, 8))
    angles = swing * np.sin(rate * TIMES)
    expected = 2 * 0.8**2 / 3 * -(rate**2) * angles + 2 * G * 0.4 * np.sin(angles)
    torques = joint_torques(rods(1), pendulum_pose(angles[:, None]), FPS)
    assert torques[1:-1, 0, 2] == pytest.approx(expected[1:-1], abs=0.01)


def test_a_double_pendulums_torques_do_the_work_that_its_energy_gains():
    angles = np.column_stack([np.sin(5 * TIMES), 0.5 + 1.3 * np.sin(3 * TIMES + 1)])
    pose, angular_velocities = pendulum_pose(angles), np.gradient(angles, 1 / FPS, axis=0)
    centres = pose.positions + quat.rotate(pose.rotations, rods(2).centres)
    kinetic = (np.gradient(centres, 1 / FPS, axis=0) ** 2).sum(axis=2) + 0.8**2 / 12 * angular_velocities**2
    energy = kinetic + 2 * G * centres[..., 1]
    power = (joint_torques(rods(2), pose, FPS)[..., 2] * np.diff(angular_velocities, prepend=0)).sum(axis=1)
    assert power[3:-3] == pytest.approx(np.gradient(energy.sum(axis=1), 1 / FPS)[3:-3], abs=0.05)


def test_a_whirled_rod_needs_the_torque_of_a_conical_pendulum():
    rotations = quat.multiply(quat.about_axis(quat.Y, 6 * TIMES), quat.about_axis(quat.Z, 0.5))[:, None]
    torques = joint_torques(rods(1), WorldPose(rotations, np.zeros((len(TIMES), 1, 3))), FPS)
    expected = 2 * G * 0.4 * np.sin(0.5) - 2 * 0.8**2 / 3 * 36 * np.sin(0.5) * np.cos(0.5)
    assert quat.length(torques[5, 0]) == pytest.approx(abs(expected), abs=0.02)


def test_a_still_shoulder_holds_the_arms_weight_and_the_ground_all_of_it():
    torques = joint_torques(humanoid_segments(), t_pose(np.full(5, 0.97)), 30, np.ones((5, 2), bool))
    levers = 0.028 * 0.436 * 0.285 + 0.016 * (0.285 + 0.43 * 0.25) + 0.006 * (0.535 + 0.4 * 0.18)
    assert humanoid_segments().masses.sum() == pytest.approx(BODY_MASS)
    assert torque_at(torques, "leftUpperArm") == pytest.approx([0, 0, BODY_MASS * G * levers], abs=1e-3)
    assert torque_at(torques, "hips") == pytest.approx(0, abs=1e-6)
    assert torque_at(torques, "leftUpperLeg") == pytest.approx(torque_at(torques, "rightUpperLeg"), abs=1e-3)


def test_on_one_leg_its_hip_holds_up_the_rest():
    torques = joint_torques(humanoid_segments(), t_pose(np.full(5, 0.97)), 30, np.tile([True, False], (5, 1)))
    assert abs(torque_at(torques, "leftUpperLeg")[2]) == pytest.approx(BODY_MASS * G * 0.09, rel=1e-3)
    assert torque_at(torques, "rightUpperLeg")[2] == pytest.approx(0, abs=1e-3)


def test_falling_freely_takes_no_torque():
    falling = t_pose(2 - G / 2 * (np.arange(5) / 30) ** 2)
    assert np.abs(joint_torques(humanoid_segments(), falling, 30, np.zeros((5, 2), bool))).max() < 0.01


def test_the_feet_share_a_load_as_the_ends_of_a_beam_do():
    random = np.random.default_rng(0)
    feet, fractions = random.normal(size=(50, 2, 3)) * (1, 0, 1), random.random((50, 1))
    force = random.normal((0, 700, 0), 80, (50, 3))
    context = np.cross(feet[:, 0] + fractions * (feet[:, 1] - feet[:, 0]), force)
    forces, moments = ground_reactions(force, context, feet, np.ones((50, 2), bool))
    assert forces[:, 1] == pytest.approx(fractions * force, abs=1e-3)
    assert moments == pytest.approx(np.cross(feet, forces), abs=1e-3)
