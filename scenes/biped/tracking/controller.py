"""Tracking as the scene's controller: its preparation, its overlay of the take and the learning, and its panel."""

import math
from functools import partial

import numpy as np

from scenes.biped.controller import Controller
from scenes.biped.events import Switch, Tune
from scenes.biped.physics import TICK_RATE
from scenes.biped.settings import BipedSettings
from scenes.biped.state import Snapshot
from scenes.biped.tracking.gains import GAIN_RANGES, LATERAL_GAINS, tune_gains
from scenes.biped.tracking.policy import KNOTS_PER_STEP, LEARNING, PITCH_MOTOR, ROLL_MOTOR, SERVOS_ALONE, TrackingPolicy
from scenes.biped.tracking.reference import WalkCycle, builtin_cycle, read_cycle
from scenes.biped.tracking.search import find_gains
from viewer.errors import UserError, file_error
from viewer.kit.diagrams import CORAL, CYAN, GOLD, LIME, MUTED, VIOLET, WHITE, Card, Drawing, fade
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE
from viewer.motion.root_motion import transform_root
from viewer.progress import Progress, no_progress
from viewer.scene.panel import Choice, Note, PanelItem, Slider

BEHAVIOUR_LABELS = {LEARNING: "With learning", SERVOS_ALONE: "Servos alone"}
GHOST_OFFSET = -1.15 + 0.35j  # from the body, as z + ix metres: to its left in the picture, whichever way it walks
GHOST_COLOUR = (0.75, 1.45, 1.6, 1.0)  # brighter than white, to stand out in daylight
MAX_NAME_LENGTH = 22  # of a card's title, in characters
MIN_CHART_TORQUE = 20.0  # at the top of the chart of learned torque, in N m


class TrackingController(Controller):
    """Tracks the take called `name`. `servo_wobble` is its validated wobble without learning, in degrees, or NaN."""

    title, paper = "SIMBICON tracking", "Yin, Loken and van de Panne, 2007"
    policy: TrackingPolicy

    def __init__(self, policy: TrackingPolicy, planar: bool, name: str, servo_wobble: float, learning: bool) -> None:
        self.policy, self.planar, self.name, self.servo_wobble = policy, planar, name, servo_wobble
        self.behaviours = (LEARNING, SERVOS_ALONE) if learning else (SERVOS_ALONE, LEARNING)

    def draw_state(self, now: Snapshot) -> Drawing:
        """The take as a ghost, the phase, the torso's wobble stride by stride, and the learned torques."""
        drawing, cycle, memory = Drawing(), self.policy.cycle, now.memory
        phase = (memory["smooth_phase"] + now.time * TICK_RATE % 1 / TICK_RATE / cycle.step_durations.mean()) % 2
        pose = ghost_pose(cycle, phase, memory["yaw"], now)
        drawing.ghosts(pose, GHOST_COLOUR)
        drawing.label("The take", pose.positions[0, BONE["head"]] + (0, 0.22, 0), CYAN, 18)
        title = self.name if len(self.name) <= MAX_NAME_LENGTH else self.name[: MAX_NAME_LENGTH - 1] + "…"
        _draw_phase(drawing.card(title), cycle, phase, memory["speed"])
        is_altered = now.command.tuning or now.command.velocity is not None or len(now.slabs)
        _draw_wobble(drawing.card("Torso wobble"), memory["wobbles"], math.nan if is_altered else self.servo_wobble)
        _draw_feed_forward(drawing.card("Learned torque"), memory["feed_forward"], phase, self.planar)
        return drawing

    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        """A switch for the learning, and a slider for each gain."""

        def tune(name: str, value: float) -> BipedSettings:
            return settings.with_event(Tune(now.time, name, value))

        switch = {text: partial(settings.with_event, Switch(now.time, name)) for name, text in BEHAVIOUR_LABELS.items()}
        items: list[PanelItem] = [
            Choice("Torques", BEHAVIOUR_LABELS[now.command.behaviour], switch),
            Note("Switch the learning off and on, and watch the torso. It starts afresh each time."),
        ]
        for name, value in tune_gains(self.policy.gains, now.command.tuning)._asdict().items():
            if not (self.planar and name in LATERAL_GAINS):
                label, (minimum, maximum, _, help) = name.replace("_", " ").capitalize(), GAIN_RANGES[name]
                items.append(Slider(label, value, (minimum, maximum), partial(tune, name), help))
        return items


def prepare(settings: BipedSettings, progress: Progress = no_progress) -> TrackingController:
    """The controller for the settings' take, or for the built-in walk. Raises `UserError` if no gains keep it up."""
    path, fps = settings.motion, settings.motion_fps
    progress("Finding the strides", 0)
    cycle = read_cycle(path, None if fps == "auto" else fps) if path else builtin_cycle()
    found = find_gains(cycle, settings.planar, settings.seed, progress)
    if math.isfinite(found.fall_time):
        strides = f"the strides from {cycle.span[0]:.1f} to {cycle.span[1]:.1f} s"
        problem = f"the body falls after {found.fall_time:.1f} s of tracking {strides}"
        cure = "Give a calmer walk, or try another --seed" + ("" if settings.planar else " or --planar")
        raise file_error(path, f"{problem}. {cure}.") if path else UserError(f"In the built-in walk, {problem}.")
    policy, name = TrackingPolicy(cycle, found.gains), path.stem if path else "Built-in walk"
    return TrackingController(policy, settings.planar, name, found.servo_wobble, settings.learning)


def ghost_pose(cycle: WalkCycle, phase: float, yaw: float, now: Snapshot) -> WorldPose:
    """The cycle's pose beside the body. It stands as high as the nearest footfalls, so that it follows over hills."""
    ground_position, footfalls = complex(to_ground(now.root_position)) + GHOST_OFFSET, now.history["footfalls"][:, 2:5]
    floor_height = np.average(footfalls[:, 1], weights=1 / (0.1 + np.abs(to_ground(footfalls) - ground_position)) ** 4)
    pose = transform_root(cycle.clip.resampled(np.array([phase]), TICK_RATE), yaw, ground_position).world_pose()
    return WorldPose(pose.rotations, pose.positions + floor_height * quat.Y)


def _draw_phase(card: Card, cycle: WalkCycle, phase: float, speed: float) -> None:
    """A bar for each step of the stride, and the take's speed beside the body's."""
    chart, stance = card.chart(26, (0, 2), (0, 1)), int(phase)
    for side in range(2):
        chart.box((side + 0.015, side + 0.985), (0, 1), fade(CYAN, 0.2) if side == stance else fade(WHITE, 0.08))
    chart.box((stance + 0.015, stance + 0.015 + 0.97 * (phase % 1)), (0, 1), fade(CYAN, 0.35))
    for side, foot in enumerate(("On the left", "On the right")):
        chart.label(foot, side + 0.5, 0.5, WHITE if side == stance else MUTED)
    card.legend(CYAN, f"Take, {cycle.stride_count} stride" + "s" * (cycle.stride_count > 1), f"{cycle.speed:.2f} m/s")
    card.legend(WHITE, "Body", f"{speed:.2f} m/s")


def _draw_wobble(card: Card, wobbles: np.ndarray, servo_wobble: float) -> None:
    """A bar for each stride's wobble, and a line across them at `servo_wobble` unless that is NaN."""
    strides = wobbles[wobbles[:, 0] > 0][::-1]
    top = 1.15 * np.nanmax([servo_wobble, 0.5, *strides[:, 0]])
    chart = card.chart(76, (0, len(wobbles)), (0, top), "Off the take's tilt, in each stride")
    for index, (degrees, was_learning) in enumerate(strides):
        chart.box((index + 0.15, index + 0.85), (0, degrees), GOLD if was_learning else fade(CORAL, 0.8))
    if not math.isnan(servo_wobble):
        chart.line(chart.xs, (servo_wobble, servo_wobble), CORAL, 1.5)
    for behaviour, colour, default in ((SERVOS_ALONE, CORAL, servo_wobble), (LEARNING, GOLD, math.nan)):
        latest = [default, *strides[strides[:, 1] == (behaviour == LEARNING), 0]][-1]
        card.legend(colour, BEHAVIOUR_LABELS[behaviour], "" if math.isnan(latest) else f"{latest:.2f}°")


def _draw_feed_forward(card: Card, feed_forward: np.ndarray, phase: float, planar: bool) -> None:
    """The torso's learned torques through a stride, with a mark at the present phase."""
    torques = feed_forward[:, :KNOTS_PER_STEP].reshape(2 * KNOTS_PER_STEP, -1)
    top = max(1.15 * float(np.abs(torques[:, [PITCH_MOTOR, ROLL_MOTOR]]).max()), MIN_CHART_TORQUE)
    chart = card.chart(64, (0, 2), (-top, top))
    chart.line(chart.xs, (0, 0), fade(WHITE, 0.2), 1)
    chart.line((phase, phase), chart.ys, fade(WHITE, 0.5), 1)
    phases = np.linspace(0, 2, len(torques) + 1)
    for motor, name, colour in [(PITCH_MOTOR, "Pitch", VIOLET), (ROLL_MOTOR, "Roll", LIME)][: 1 if planar else 2]:
        curve = np.resize(torques[:, motor], len(phases))
        chart.line(phases, curve, colour)
        chart.dots(phase, torque := np.interp(phase, phases, curve), colour, 3.5)
        card.legend(colour, name, f"{round(torque):+d} N m")
