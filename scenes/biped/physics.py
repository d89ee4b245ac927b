"""The body, the ground and the props in MuJoCo: building the model, stepping it, and saving its state."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import mujoco
import numpy as np

from scenes.biped import body
from scenes.biped.body import FOOT_LINKS, HEAD, HIP_HEIGHT, JOINTS, MAX_TORQUES, PELVIS, SOLE_RADIUS, TRUNK, Link

TICK_RATE = 100.0  # a controller's decisions, per second
TIMESTEP = 0.002  # of MuJoCo and the servos, in seconds
SUBSTEPS = round(1 / (TICK_RATE * TIMESTEP))  # per tick
ARMATURE = 0.06  # each joint's rotor inertia, in kg m². It keeps explicit damping stable up to about 50 N m s.
FRICTION = 1.0

MIN_HIP_HEIGHT = 0.38  # metres above the lower ankle; any lower, and the body has fallen
MIN_HEAD_HEIGHT = 0.2  # metres above the hips, likewise
MIN_CONTACT_FORCE = 20.0  # on a foot that counts as on the ground, in newtons
LOAD, CONTACT_HEIGHT = 1, 4  # the columns of `BodyView.feet` that hold the force's y and the position's y

BALL_COUNT, BALL_RADIUS, BALL_MASS = 3, 0.16, 3.0  # metres and kilograms
SLAB_COUNT = 8  # boxes, of which terrain is built
SLAB_SIZE = np.array([3.0, 1.6, 4.0])  # width, thickness and length, in metres

TO_XYZW = [1, 2, 3, 0]  # reorders one of MuJoCo's quaternions
_GROUND, _BODY, _BALL = 1, 2, 4  # collision bits; the body does not collide with itself
_STATE = mujoco.mjtState.mjSTATE_INTEGRATION


class BodyView(NamedTuple):
    """Live views of MuJoCo's arrays, which a kernel can take. A control law writes `torques`, and nothing else."""

    slots: np.ndarray  # (JOINTS,) each joint's index in the next four arrays, or -1 if a planar body lacks it
    angles: np.ndarray
    rates: np.ndarray  # radians a second
    axes: np.ndarray  # (joints, 3) in world space
    torques: np.ndarray  # MuJoCo clamps each to its joint's `max_torque`
    positions: np.ndarray  # (links, 3) in world space, by `LINK_INDEX`
    rotations: np.ndarray  # (links, 4) in world space, in MuJoCo's order: w x y z
    spatial_velocities: np.ndarray  # (links, 6); the first three are the angular velocity in world space
    root_velocity: np.ndarray  # (3,)
    feet: np.ndarray  # (2, 6) each foot's contact force and contact position, as of the last substep


class Physics:
    """A MuJoCo model and its data. `qpos` and `qvel` are views of the body's part, without the balls'.

    A planar body's root is y, z and pitch. In 3D it is MuJoCo's free joint.
    """

    def __init__(self, planar: bool, props: bool = False) -> None:
        self.planar, self.model = planar, _build_model(planar, props)
        self.data = data = mujoco.MjData(self.model)
        self._joints = np.array(body.simulated_joints(planar))
        count, slots = len(self._joints), np.full(len(JOINTS), -1)
        slots[self._joints] = range(count)
        root_qpos, root_qvel, root_joints = (3, 3, 3) if planar else (7, 6, 1)
        self.qpos, self.qvel = data.qpos[: root_qpos + count], data.qvel[: root_qvel + count]
        self.ball_qpos = data.qpos[len(self.qpos) :].reshape(BALL_COUNT * props, 7)
        self.ball_qvel = data.qvel[len(self.qvel) :].reshape(BALL_COUNT * props, 6)
        self.body = BodyView(
            slots=slots,
            angles=self.qpos[root_qpos:],
            rates=self.qvel[root_qvel:],
            axes=data.xaxis[root_joints:][:count],
            torques=data.ctrl,
            positions=data.xpos,
            rotations=data.xquat,
            spatial_velocities=data.cvel,
            root_velocity=data.sensordata[:3],
            feet=data.sensordata[3:].reshape(2, 6),
        )
        self._state_size = mujoco.mj_stateSize(self.model, _STATE)
        self.reset_body()

    def reset_body(self, angles: np.ndarray | None = None) -> None:
        """Stands the body at rest over the origin, facing +Z, with `angles` for all `JOINTS`. Props are not moved."""
        for values in (self.qpos, self.qvel, self.data.ctrl, self.data.sensordata, self.data.qacc_warmstart):
            values[:] = 0
        if angles is not None:
            self.body.angles[:] = angles[self._joints]
        self.qpos[:4] += (HIP_HEIGHT, 0, 0, 0) if self.planar else (0, HIP_HEIGHT, 0, 1)
        self.update_kinematics()

    def translate(self, offset: complex) -> None:
        """Moves the body along the ground by z + ix, before it starts."""
        self.qpos[:3] += (0, offset.real, 0) if self.planar else (offset.imag, 0, offset.real)
        self.update_kinematics()

    def update_kinematics(self) -> None:
        """Brings the links' positions and rotations up to date. After `step` they are one substep old."""
        mujoco.mj_kinematics(self.model, self.data)

    def step(self, law: Callable[..., Any], *arguments: Any, ticks: int = 1) -> None:
        """Simulates some ticks. `law(body, *arguments)` sets the torques before each substep."""
        model, data, view = self.model, self.data, self.body
        for _ in range(ticks * SUBSTEPS):
            mujoco.mj_step1(model, data)
            law(view, *arguments)
            mujoco.mj_step2(model, data)

    def set_push(self, force: complex) -> None:
        """Applies z + ix newtons to the chest, until the next call. It is for disturbances, never for a controller."""
        self.data.xfrc_applied[TRUNK, :3] = force.imag, 0, force.real

    @property
    def has_fallen(self) -> bool:
        heights = self.body.positions[:, 1].tolist()
        hip_height = heights[PELVIS] - min(heights[FOOT_LINKS[0]], heights[FOOT_LINKS[1]])
        return not (hip_height > MIN_HIP_HEIGHT and heights[HEAD] - heights[PELVIS] > MIN_HEAD_HEIGHT)

    @property
    def applied_torques(self) -> np.ndarray:
        """(JOINTS,) the motors' torques, after clamping."""
        return self.for_all_joints(self.body.torques).clip(-MAX_TORQUES, MAX_TORQUES)

    def for_all_joints(self, values: np.ndarray) -> np.ndarray:
        """Reorders an array of `body` by `JOINTS`, with 0 for the joints that a planar body lacks."""
        expanded = np.zeros(len(JOINTS))
        expanded[self._joints] = values
        return expanded

    def save(self) -> np.ndarray:
        """The whole state as one array, from which `load` continues bit for bit."""
        state = np.empty(self._state_size + self.model.nsensordata)
        mujoco.mj_getState(self.model, self.data, state[: self._state_size], _STATE)
        state[self._state_size :] = self.data.sensordata
        return state

    def load(self, state: np.ndarray) -> None:
        """Restores what `save` returned."""
        mujoco.mj_setState(self.model, self.data, state[: self._state_size], _STATE)
        self.data.sensordata[:] = state[self._state_size :]
        self.update_kinematics()


def _build_model(planar: bool, props: bool) -> mujoco.MjModel:
    """Compiles the model. The root's joints come first, and the balls' last."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep, spec.option.gravity = TIMESTEP, (0, -9.81, 0)
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    spec.default.geom.friction, spec.default.geom.solref = (FRICTION, 0, 0), (0.008, 1)
    ground = {"contype": _GROUND, "conaffinity": 0}
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), quat=(1, -1, 0, 0), **ground)

    bodies = {"world": spec.worldbody}
    for link in body.LINKS:
        bodies[link.name] = _add_link(bodies[link.parent], link, planar)
    for joint in (JOINTS[index] for index in body.simulated_joints(planar)):
        limits = (-joint.max_torque, joint.max_torque)
        spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT, ctrlrange=limits)

    sensor, kind, field = mujoco.mjtSensor, mujoco.mjtObj, mujoco.mjtConDataField
    spec.add_sensor(type=sensor.mjSENS_FRAMELINVEL, objtype=kind.mjOBJ_XBODY, objname="pelvis")
    outputs = 1 << field.mjCONDATA_FORCE.value | 1 << field.mjCONDATA_POS.value
    for foot in ("left foot", "right foot"):  # reduction 3 sums all of a foot's contacts into one
        spec.add_sensor(type=sensor.mjSENS_CONTACT, reftype=kind.mjOBJ_BODY, refname=foot, intprm=(outputs, 3, 1))

    bouncy = {"contype": _BALL, "conaffinity": _GROUND | _BALL, "priority": 1, "solref": (0.02, 0.25)}
    for index in range(BALL_COUNT * props):
        ball = spec.worldbody.add_body(name=f"ball {index}")
        ball.add_freejoint()
        ball.add_geom(size=(BALL_RADIUS, 0, 0), mass=BALL_MASS, **bouncy)
    for _ in range(SLAB_COUNT * props):
        spec.worldbody.add_body(mocap=True).add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=SLAB_SIZE / 2, **ground)
    return spec.compile()


def _add_link(parent: mujoco.MjsBody, link: Link, planar: bool) -> mujoco.MjsBody:
    child = parent.add_body(name=link.name, pos=link.offset)
    if link.parent == "world" and planar:
        child.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 1, 0))
        child.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 0, 1))
        child.add_joint(axis=body.PITCH_AXIS)
    elif link.parent == "world":
        child.add_freejoint()
    for joint in link.joints:
        if joint.axis == body.PITCH_AXIS or not planar:
            child.add_joint(name=joint.name, axis=joint.axis, range=joint.range, armature=ARMATURE)
    capsule, solid = mujoco.mjtGeom.mjGEOM_CAPSULE, {"contype": _BODY, "conaffinity": _GROUND | _BALL}
    child.add_geom(type=capsule, fromto=(0, 0, 0, *link.end), size=(link.radius, 0, 0), mass=link.mass, **solid)
    if link.name.endswith("foot"):
        for z, x in product(body.SOLE_OFFSETS, (0,) if planar else (-0.035, 0.035)):
            child.add_geom(pos=(x, SOLE_RADIUS - body.ANKLE_HEIGHT, z), size=(SOLE_RADIUS, 0, 0), mass=0, **solid)
    return child
