"""Turns keys, the gamepad and the pointer into the biped's events."""

import math

import numpy as np

from scenes.biped.body import HEAD
from scenes.biped.controller import Controller
from scenes.biped.events import MAX_FORCE, Ball, BipedEvent, Push, Slope, Steps, Stick, Switch
from scenes.biped.settings import BipedSettings
from scenes.biped.state import Snapshot
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground, yaw_of
from viewer.scene.camera import Ray
from viewer.scene.events import Click, Drag, Event, KeyPress, Steer

WALK_SPEED, FAST_SPEED = 1.1, 2.0  # commanded by a full stick, without Shift and with it, in metres a second
KEY_PUSH_FORCE = 250.0  # newtons
DRAG_STIFFNESS = 400.0  # newtons per metre of a drag
PICK_RADIUS = 0.4  # around the body's axis, in metres


def event_from_input(
    event: Event, time: float, now: Snapshot, controller: Controller, settings: BipedSettings
) -> BipedEvent | None:
    """The event that an input stands for, if any. A key's push or ball has a seeded random direction."""
    yaw = np.random.default_rng([settings.seed, len(settings.events)]).uniform(-np.pi, np.pi)
    yaw = np.pi * (abs(yaw) > np.pi / 2) if controller.planar else yaw
    match event:
        case Steer((x, z), is_fast):
            speed = FAST_SPEED if is_fast else WALK_SPEED
            return Stick(time, speed * x, speed * z)
        case Drag() if event.has_moved:
            force = drag_force(event, now, controller.planar)
            return Push(time, round(force.imag), round(force.real))
        case Click(ray):
            return Ball(time, round(_click_bearing(ray, now)))
        case KeyPress("P"):
            return Push(time, round(KEY_PUSH_FORCE * math.sin(yaw)), round(KEY_PUSH_FORCE * math.cos(yaw)))
        case KeyPress("T"):
            return Ball(time, round(math.degrees(yaw)))
        case KeyPress("G"):
            return Slope(time, settings.slope)
        case KeyPress("J"):
            return Steps(time, settings.drop)
        case KeyPress("[" | "]" as key):
            index = controller.behaviours.index(now.command.behaviour) + (1 if key == "]" else -1)
            return Switch(time, controller.behaviours[index % len(controller.behaviours)])
    return None


def hits_body(ray: Ray, now: Snapshot) -> bool:
    """Whether a ray passes near the line from the knees to the head, so that a drag from there is a push."""
    origin, direction = ray
    offsets = np.linspace(now.root_position - (0, 0.5, 0), now.link_positions[HEAD], 6) - origin
    return bool(quat.length(quat.project_on_plane(offsets, direction)).min() < PICK_RADIUS)


def drag_force(drag: Drag, now: Snapshot, planar: bool) -> complex:
    """The push that a drag gives, as z + ix newtons. A drag up the picture pushes away from the viewer."""
    offset = (drag.end[1] - drag.start[1]) * np.linalg.norm(now.root_position - drag.end[0])
    view_heading = to_ground(drag.start[1]) / (abs(to_ground(drag.start[1])) + 1e-9)
    force = DRAG_STIFFNESS * (to_ground(offset) + offset[1] * view_heading)
    force = complex(force.real) if planar else force
    return complex(force * min(1, MAX_FORCE / (abs(force) + 1e-9)))


def _click_bearing(ray: Ray, now: Snapshot) -> float:
    """Degrees left of straight ahead, of the point that was clicked: on the ground, or else in the sky."""
    origin, direction = ray
    distance = min(origin[1] / max(-direction[1], 1e-9), 30)
    offset = to_ground(origin + distance * direction - now.root_position)
    return float(np.degrees(np.angle(offset * np.exp(-1j * yaw_of(now.root_rotation)))))
