"""What is drawn for every method: the camera's view, the garden, the command and the trail, and the captions."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from scenes.walker.catalogue import METHODS, MethodName
from scenes.walker.commands import GoalCommand, PathCommand, StickCommand, StrikeCommand, stroke_to_path
from scenes.walker.course import BALL_RADIUS, Course, resample_line
from scenes.walker.method import FrameContext, Method
from scenes.walker.scores import measure_scores
from scenes.walker.simulation import CAMERA_YAW, WalkerActor
from viewer.kit import diagrams
from viewer.kit.diagrams import CORAL, GOLD, MARGIN, MUTED, PADDING, ROW_HEIGHT, WHITE, Drawing, fade
from viewer.kit.stages import beach_balls, contact_shadows, flower_bed, place_plants, potted_bush, shrub
from viewer.math import quaternions as quat
from viewer.math.ground import from_ground
from viewer.scene.camera import Camera
from viewer.scene.events import Stroke
from viewer.scene.frame import SRGBA, Box, Disc, Label, Model, Shape
from viewer.scene.meshes import compose_trs

FOLLOW_PITCH, OVERVIEW_PITCH = 0.5, 0.85  # radians
MAX_POT_RADIUS = 0.6  # metres; a larger obstacle is a raised bed
TRAIL_DURATION = 7.0  # seconds
DASH_LENGTH = 0.16  # metres
SCORE_NAMES = ("Response", "Path error", "Foot slide")
SCORE_WIDTH, NAME_WIDTH = 104, 235  # of the scoreboard's columns, in points
_BOTTOM_LEFT = (0, 1)

# The camera follows a weighted mean of the root's past. Taking a slow mean from a quick one cancels most of the lag.
_AGES = np.linspace(4, 0, 49)  # seconds
_QUICK, _SLOW = (_AGES * np.exp(-_AGES / lag) / (_AGES * np.exp(-_AGES / lag)).sum() for lag in (0.28, 0.56))
_FOLLOW_WEIGHTS = 1.7 * _QUICK - 0.7 * _SLOW


def follow_camera(walkers: Sequence[WalkerActor], time: float) -> Camera:
    """A camera that keeps all the walkers in view. It depends only on the past, which new input cannot change."""
    points = [each.simulation.root_trajectory(time - _AGES)[0] @ _FOLLOW_WEIGHTS + each.lane_offset for each in walkers]
    local = np.array(points) * np.exp(-1j * CAMERA_YAW)  # towards the camera + i to the right
    middle = complex(local.real.min() + local.real.max(), local.imag.min() + local.imag.max()) / 2
    target = middle * np.exp(1j * CAMERA_YAW)
    margin = walkers[0].simulation.method.view_half_height if len(walkers) == 1 else Method.view_half_height
    half_size = (margin + 0.6 * float(np.ptp(local.imag)), margin + 0.4 * float(np.ptp(local.real)))
    return Camera((target.imag, 0.65, target.real), half_size, CAMERA_YAW, FOLLOW_PITCH, lowest_pitch=0.03)


def overview_camera(follow: Camera, radius: float) -> Camera:
    """A camera that shows a whole course of this radius or, on open ground, a wide area round the `follow` camera's."""
    target, radius = ((0, 0, 0), radius) if np.isfinite(radius) else (follow.target, 5 + follow.half_size[0])
    return Camera(target, (1.08 * radius, 0.92 * radius), CAMERA_YAW, OVERVIEW_PITCH, lowest_pitch=0.03)


def course_models(course: Course, time: float) -> list[Model]:
    """Planters for the course's obstacles, shrubs round its boundary, and its rolling balls. Open ground has none."""
    if not len(course.centres):
        return []
    models = [*_plant_models(tuple(course.centres.tolist()), tuple(course.radii.tolist()), course.radius)]
    if len(course.ball_tracks):
        centres, spans = course.balls(time)[0], np.diff(course.ball_tracks)[:, 0]
        headings = spans / np.abs(spans)
        roll_angles = ((centres - course.ball_tracks[:, 0]) / headings).real / BALL_RADIUS
        rotations = quat.multiply(quat.about_axis(quat.Y, np.angle(headings)), quat.about_axis(quat.X, roll_angles))
        models.append(beach_balls(compose_trs(from_ground(centres, BALL_RADIUS), rotations, BALL_RADIUS)))
        models.append(contact_shadows(from_ground(centres), np.full(len(centres), 1.3 * BALL_RADIUS)))
    return models


@cache
def _plant_models(centres: tuple[complex, ...], radii: tuple[float, ...], course_radius: float) -> tuple[Model, ...]:
    points, sizes, random = np.array(centres), np.array(radii), np.random.default_rng(3)
    headings = np.exp(2j * np.pi * (np.arange(36) + random.uniform(-0.3, 0.3, 36)) / 36)
    is_pot = sizes < MAX_POT_RADIUS
    return (
        place_plants(flower_bed, points[~is_pot], sizes[~is_pot]),
        place_plants(potted_bush, points[is_pot], sizes[is_pot]),
        place_plants(shrub, (course_radius + random.uniform(1.3, 2.3, 36)) * headings, random.uniform(0.55, 0.95, 36)),
        contact_shadows(from_ground(points), 1.7 * sizes),
    )


def draw_overlay(walkers: Sequence[WalkerActor], contexts: Sequence[FrameContext], stroke: Stroke | None) -> Drawing:
    """Each walker's command and trail, the method's own overlay unless it is racing, and the stroke so far."""
    drawing, is_race = Drawing(), len(walkers) > 1
    for walker, context in zip(walkers, contexts, strict=True):
        _draw_command(drawing, context, walker.lane_offset)
        _draw_trail(drawing, context, walker.lane_offset, METHODS[walker.name].colour if is_race else GOLD)
    if not is_race:
        method, context = walkers[0].simulation.method, contexts[0]
        drawing.add(method.props(context))
        if context.settings.overlay:
            drawing.add(method.explain(context))
    if stroke and len(path := stroke_to_path(stroke)) > 1:
        _draw_dashes(drawing, path, WHITE)
    return drawing


def _draw_command(drawing: Drawing, context: FrameContext, lane_offset: complex) -> None:
    """Marks the current command on the floor: an arrow for a stick, dashes for a path, and a ring for a goal."""
    desired = context.decision.desired
    match desired.command:
        case StickCommand(_, velocity) if velocity:
            direction, here = velocity / abs(velocity), context.ground_position + lane_offset
            drawing.dots(here, fade(WHITE, 0.6), 0.5, outline=0.02)
            drawing.arrow(here + 0.5 * direction, here + 0.55 * direction + 0.5 * velocity, WHITE)
        case PathCommand():
            _draw_dashes(drawing, desired.route.points + lane_offset, fade(WHITE, 0.85))
        case GoalCommand(_, goal) | StrikeCommand(_, goal):
            goal, is_out_of_reach = goal + lane_offset, desired.is_unreachable or context.decision.choice.is_stuck
            drawing.dots(np.full(2, goal), CORAL if is_out_of_reach else WHITE, (0.3, 0.04), outline=0.04)
            if is_out_of_reach:
                arms = 0.18 * np.array([1 + 1j, 1 - 1j])
                drawing.strokes(goal - arms, goal + arms, CORAL, 0.06)
                drawing.label("Out of reach", goal, CORAL, 18)


def _draw_trail(drawing: Drawing, context: FrameContext, lane_offset: complex, colour: SRGBA) -> None:
    """Marks where the walker has been, with eight dots a second that shrink with age."""
    now = context.time
    roots = [decision.root for decision in context.decisions if decision.end.time > now - TRAIL_DURATION]
    times, track, _ = map(np.concatenate, zip(*roots, strict=True))
    dot_times = np.arange(np.ceil(8 * max(now - TRAIL_DURATION, 0)), 8 * now) / 8
    radii = 0.04 * np.sqrt(np.maximum(1 - (now - dot_times) / TRAIL_DURATION, 0))
    drawing.dots(np.interp(dot_times, times, track) + lane_offset, colour, radii)


def _draw_dashes(drawing: Drawing, points: np.ndarray, colour: SRGBA) -> None:
    """Draws a polyline of ground positions as a dashed line."""
    ends = resample_line(points, DASH_LENGTH)
    drawing.strokes(ends[:-1:2], ends[1::2], colour, 0.045)


def caption_shapes(names: Sequence[MethodName], contexts: Sequence[FrameContext]) -> list[Shape]:
    """A title that names the method or the race, and the scoreboard."""
    if len(names) > 1:
        title = diagrams.title_card("Race", [f"{len(names)} methods get the same input"], 270)
    else:
        info = METHODS[names[0]]
        title = diagrams.title_card(info.title, [info.summary, info.paper], 385)
    return title + _scoreboard_shapes(names, contexts)


def _scoreboard_shapes(names: Sequence[MethodName], contexts: Sequence[FrameContext]) -> list[Shape]:
    """A table of each walker's recent scores, at the bottom left. In a race the best of each column is gold."""
    rows, is_race = [_score_cells(context) for context in contexts], len(names) > 1
    left, top = MARGIN + PADDING + NAME_WIDTH * is_race, -MARGIN - ROW_HEIGHT * (len(rows) + 1) - 10
    corners = ((MARGIN, top - 10), (left + len(SCORE_NAMES) * SCORE_WIDTH, -MARGIN))
    shapes: list[Shape] = [Box(_BOTTOM_LEFT, _BOTTOM_LEFT, diagrams.CARD_BACKGROUND, 10, offsets=corners)]
    for column, (name, cells) in enumerate(zip(SCORE_NAMES, zip(*rows, strict=True), strict=True)):
        x = left + SCORE_WIDTH * column
        shapes.append(Label(name, _BOTTOM_LEFT, 16, MUTED, offset=(x, top)))
        best = min(cells, key=lambda cell: math.inf if math.isnan(cell[0]) else cell[0])[1]
        for row, (value, text) in enumerate(cells, 1):
            colour = MUTED if math.isnan(value) else GOLD if is_race and text == best else WHITE
            shapes.append(Label(text, _BOTTOM_LEFT, 19, colour, offset=(x, top + ROW_HEIGHT * row - 1), font="bold"))
    for row, info in enumerate([METHODS[name] for name in names] if is_race else [], 1):
        x, y = MARGIN + PADDING, top + ROW_HEIGHT * row
        shapes.append(Disc(_BOTTOM_LEFT, 5, info.colour, (x + 5, y + 10)))
        shapes.append(Label(info.title, _BOTTOM_LEFT, 17, WHITE, offset=(x + 18, y)))
    return shapes


def _score_cells(context: FrameContext) -> list[tuple[float, str]]:
    """Each score and its text, for the steps that are over."""
    if "scores" not in context.decision.cache:
        context.decision.cache["scores"] = measure_scores(context.decisions[:-1])
    scores = context.decision.cache["scores"]
    forms = ((scores.response, "{:.2f} s"), (100 * scores.path_error, "{:.0f} cm"), (100 * scores.slide, "{:.1f}%"))
    return [(value, "-" if math.isnan(value) else form.format(value)) for value, form in forms]
