"""Draws a snapshot: the figure, the overlays that show its physics, and the path on which it walks."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product

import numpy as np

from scenes.biped import body
from scenes.biped.body import JOINTS, LINK_INDEX, LINKS, PITCH_AXIS, WEIGHT
from scenes.biped.controller import Controller
from scenes.biped.physics import BALL_RADIUS, CONTACT_HEIGHT, LOAD, MIN_CONTACT_FORCE, SLAB_SIZE
from scenes.biped.settings import BipedSettings
from scenes.biped.state import ResetCause, Snapshot, clip_from_snapshots
from viewer.kit import diagrams, stages
from viewer.kit.diagrams import CARD_BACKGROUND, CORAL, CYAN, FLOOR_OFFSET, GOLD, VIOLET, WHITE, Drawing, fade
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.math.ground import from_ground, to_ground
from viewer.motion.clip import WorldPose
from viewer.scene.camera import Camera
from viewer.scene.frame import Box, Disc, Frame, Label, Model, Polyline, Shape
from viewer.scene.meshes import Mesh, compose_trs, smooth_mesh, with_colour

CAMERA_YAW, PLANAR_CAMERA_YAW = -0.95, -1.4  # radians; with either, the body walks to the right
MESSAGE_DURATION = 4.0  # seconds
FOOTPRINT_DURATION, RIPPLE_DURATION = 5.0, 0.7  # seconds
CONTACT_ARROW_SCALE, PUSH_ARROW_SCALE = 0.6, 1 / 400  # metres per body weight, and per newton
FULL_DIAL_TORQUE = 150.0  # N m
_DIALS = [(JOINTS.index(it), LINK_INDEX[link.name]) for link in LINKS for it in link.joints if it.axis == PITCH_AXIS]

PATH_HALF_WIDTH, VIEW_DISTANCE = 2.5, 45.0  # metres
SHRINK_DISTANCES = (1.0, 2.5)  # plants are not solid, so they shrink away between these metres from the body
SLAB_TOP_COLOUR, SLAB_SIDE_COLOUR = (0.42, 0.3, 0.17), (0.3, 0.13, 0.07)
PLANT_ROWS = (  # a shape, its x, its spacing, its radius and its scatter, in metres
    (stages.potted_bush, 3.3, 6.0, 0.32, 0.0),
    (stages.flower_bed, 4.4, 12.0, 0.85, 0.0),
    (stages.shrub, 7.0, 2.3, 0.7, 0.8),
    (stages.tree, 11.0, 5.7, 1.25, 1.6),
    (stages.tree, 22.0, 6.3, 1.7, 3.0),
)


def draw_frame(
    now: Snapshot,
    controller: Controller,
    settings: BipedSettings,
    avatar_model: Callable[[WorldPose], Model | None],
    pending_push: complex = 0j,
) -> Frame:
    """The whole picture. `pending_push` is the force that the drag under way would give."""
    drawing = _draw_overlays(now, controller, settings, pending_push)
    smoothed_once, smoothed_twice = now.history["focus"]
    x, y, z = focus = 2 * smoothed_once - smoothed_twice  # double exponential smoothing: no lag at a steady speed
    target = (x, max(smoothed_twice[1], body.HIP_HEIGHT - 0.25) + 0.08, z + 0.15)
    yaw = PLANAR_CAMERA_YAW if controller.planar else CAMERA_YAW
    camera = Camera(target, (1.25, 1.5), yaw, 0.17, lowest_pitch=0.02, shift=(-0.05 * bool(drawing.cards), 0))
    pose = clip_from_snapshots([now]).world_pose()
    figure = avatar_model(pose) or Model(mannequin(), skinning_matrices(pose), np.ones((1, 4)))
    models = [figure, *_environment(now, focus), figure_shadows(pose)]
    captions = diagrams.title_card(controller.title, [controller.paper], 340) if settings.captions else []
    lights = stages.court_lighting(yaw, (x + 1.5, y - 0.5, z), 6.5)
    return drawing.add_to_frame(Frame(camera, lights, models, overlay=[*captions, *_status_message(now)], bloom=0.01))


def _status_message(now: Snapshot) -> list[Shape]:
    """A banner that tells of a fall or a blow-up, if there has just been one."""
    if now.has_fallen:
        text = f"It fell at {now.history['fall_time']:.1f} s"
    elif now.history["reset_cause"] == ResetCause.BLEW_UP and now.time < now.history["start_time"] + MESSAGE_DURATION:
        text = "The simulation blew up, and was reset. Undo, or lower the gains."
    else:
        return []
    anchor, half_width = (0.5, 0.92), 5.0 * len(text) + 16
    return [
        Box(anchor, anchor, CARD_BACKGROUND, 10, offsets=((-half_width, -22), (half_width, 22))),
        Label(text, anchor, 21, WHITE, (0.5, 0.5), font="bold"),
    ]


def _draw_overlays(now: Snapshot, controller: Controller, settings: BipedSettings, pending_push: complex) -> Drawing:
    drawing = Drawing()
    _draw_footprints(drawing, now)
    if settings.explain and not now.has_fallen:
        drawing.add(controller.draw_state(now))
    if settings.centre_of_mass:
        _draw_centre_of_mass(drawing, now)
    if settings.contacts:
        _draw_contact_forces(drawing, now)
    if settings.torques:
        _draw_torques(drawing, now)
    for push, opacity in ((now.push, 1.0), (pending_push, 0.7)):
        if push:
            _draw_push(drawing, now, from_ground(np.array(push), 0.0), opacity)
    return drawing


def _draw_footprints(drawing: Drawing, now: Snapshot) -> None:
    """Fading marks where the feet landed on level ground, each with a ripple as it appears."""
    footfalls = now.history["footfalls"]
    footfalls = footfalls[(footfalls[:, 0] > 0) & (footfalls[:, 0] > now.time - FOOTPRINT_DURATION)]
    footfalls = footfalls[footfalls[:, 3] + FLOOR_OFFSET < 3 * FLOOR_OFFSET]
    ages, forwards = np.maximum(now.time - footfalls[:, 0], 0), from_ground(np.exp(1j * footfalls[:, 5]), 0.0)
    positions = footfalls[:, 2:5] * (1, 0, 1) + (0, FLOOR_OFFSET, 0)
    colours = np.tile(GOLD, (len(ages), 1))
    colours[:, 3] = 0.7 * (1 - ages / FOOTPRINT_DURATION)
    drawing.strokes(positions, positions + 0.14 * forwards, colours, 0.085)
    colours[:, 3] = np.maximum(1 - ages / RIPPLE_DURATION, 0) ** 2
    radii = 0.12 + 0.55 * np.sqrt(np.minimum(ages / RIPPLE_DURATION, 1))
    drawing.dots(positions + 0.06 * forwards, colours, radii, outline=0.022)


def _draw_push(drawing: Drawing, now: Snapshot, force: np.ndarray, opacity: float) -> None:
    """A labelled arrow that ends at the chest."""
    newtons = float(np.linalg.norm(force))
    tip = now.link_positions[body.TRUNK] + (0, body.CHEST_OFFSET, 0) - 0.17 * force / newtons
    tail = tip - force * min(PUSH_ARROW_SCALE, 2 / newtons)
    drawing.arrow(tail, tip, fade(CORAL, opacity), 0.06)
    drawing.label(f"{newtons:.0f} N", (tail + tip) / 2 + (0, 0.06, 0), CORAL, 20)


def _draw_centre_of_mass(drawing: Drawing, now: Snapshot) -> None:
    """A marker, its trail, and a dotted line down to the ground."""
    centre, trail, contacts = now.centre_of_mass, now.history["trail"], now.feet[:, LOAD] > MIN_CONTACT_FORCE
    ground_height = now.feet[contacts, CONTACT_HEIGHT].min() if contacts.any() else 0
    below = np.array([centre[0], FLOOR_OFFSET + ground_height, centre[2]])
    drawing.line(np.vstack([centre, trail]), WHITE, np.linspace(0.022, 0.002, len(trail)))
    drawing.dots(np.linspace(below, centre, 16), WHITE, 0.008)
    drawing.dots(below, WHITE, 0.07, outline=0.02)
    drawing.shapes += [Disc(centre, 11, CARD_BACKGROUND), Disc(centre, 11, WHITE, outline=2.5), Disc(centre, 4, WHITE)]
    drawing.card("Centre of mass").legend(WHITE, "Speed", f"{np.hypot(*now.root_velocity[::2]):.2f} m/s")


def _draw_contact_forces(drawing: Drawing, now: Snapshot) -> None:
    card = drawing.card("Contact forces")
    for side, (force, position) in zip(("Left", "Right"), now.feet.reshape(2, 2, 3), strict=True):
        newtons = float(np.linalg.norm(force))
        card.bar(side, newtons / WEIGHT / 2, f"{newtons:.0f} N", CYAN)
        if force[1] > MIN_CONTACT_FORCE:
            tip = position + force / newtons * CONTACT_ARROW_SCALE * min(newtons / WEIGHT, 2.5)
            drawing.arrow(position, tip, CYAN, 0.03)


def _draw_torques(drawing: Drawing, now: Snapshot) -> None:
    """A dial at each joint that pitches, seen through the body, and bars for the legs' largest torques."""
    for joint, link in _DIALS:
        angles = np.linspace(0, 2 * np.pi * np.clip(now.torques[joint] / FULL_DIAL_TORQUE, -1, 1), 20)
        arc, position = -15 * np.column_stack([np.sin(angles), np.cos(angles)]), now.link_positions[link]
        dial = Disc(position, 15, fade(CARD_BACKGROUND, 0.5), outline=6)
        drawing.shapes += [dial, Polyline(position, arc, VIOLET, 5)]
    card = drawing.card("Torques")
    for part in ("hip", "knee", "ankle"):
        joints = [index for index, joint in enumerate(JOINTS) if joint.name.endswith(part)]
        torque, limit = np.abs(now.torques[joints]).max(), body.MAX_TORQUES[joints[0]]
        card.bar(part.capitalize(), torque / limit, f"{torque:.0f} of {limit:.0f} N m", VIOLET)


def _environment(now: Snapshot, focus: np.ndarray) -> list[Model]:
    """A straight path with plants along its far side, and the slabs and balls on it."""
    ground_position = complex(to_ground(now.root_position))
    is_near_plants = ground_position.imag > PLANT_ROWS[0][1] - SHRINK_DISTANCES[1]
    models = list(_plant_rows(round(4 * focus[2]) / 4, ground_position if is_near_plants else complex(np.inf)))
    if count := len(now.slabs):
        sizes = SLAB_SIZE * (1 + 0.002 * np.arange(count)[:, None] * (1, 0, 0))  # equal widths would z-fight
        transforms = compose_trs(now.slabs[:, :3], now.slabs[:, 3:], sizes)
        models.append(Model(_slab_mesh(), transforms[:, None], np.ones((count, 4)), "deck", scenery=True))
    if len(now.balls):
        models.append(stages.beach_balls(compose_trs(now.balls[:, :3], now.balls[:, 3:], BALL_RADIUS)))
    return [*models, *stages.court_scenery((focus[0], 0, focus[2]), half_width=PATH_HALF_WIDTH)]


@lru_cache(1)  # with a rounded `z`, most frames hit it
def _plant_rows(z: float, body_position: complex) -> tuple[Model, ...]:
    """The plants within sight of `z`, and their shadows. Only the rows' far ends depend on it, so it can be rounded."""
    rows = []
    for row, (shape, x, spacing, radius, scatter) in enumerate(PLANT_ROWS):
        numbers = np.arange((z - VIEW_DISTANCE) // spacing, (z + VIEW_DISTANCE) // spacing)
        offsets = scatter * np.sin(1.9 * numbers) * np.exp(2.4j * numbers)
        ground_positions = spacing * numbers + 3 * (row == 1) + 1j * x + offsets
        scales = np.interp(np.abs(ground_positions - body_position), SHRINK_DISTANCES, (1e-3, 1))
        scales *= np.interp(np.abs(ground_positions.real - z), (VIEW_DISTANCE - 14, VIEW_DISTANCE - 7), (1, 1e-3))
        radii = radius * scales * (1 + 0.2 * min(scatter, 1) * np.sin(4.1 * numbers))
        rows.append(stages.place_plants(shape, ground_positions, radii))
    tall = np.concatenate([model.transforms[:, 0] for model in rows[2:]])
    return (*rows, stages.contact_shadows(tall[..., 3], 1.6 * tall[:, 1, 1]))


@cache
def _slab_mesh() -> Mesh:
    """A cube of side 1, with a paler top."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    sides = product(range(3), (1, -1))
    faces = [np.roll(np.column_stack([square[::sign], np.full(4, sign)]), axis, axis=1) for axis, sign in sides]
    triangles = (4 * np.arange(6)[:, None, None] + [(0, 1, 2), (0, 2, 3)]).reshape(-1, 3)
    mesh = smooth_mesh("slab", np.concatenate(faces) / 2, triangles)
    return with_colour(mesh, np.where(mesh.vertices["normal"][:, 1:2] > 0.5, SLAB_TOP_COLOUR, SLAB_SIDE_COLOUR), 1)
