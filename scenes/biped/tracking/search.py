"""Measures how closely the body tracks a walk, and searches by CMA-ES for gains with which it does better."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from scenes.biped.body import ANKLE, ELBOW, FOOT_LINKS, HIP, JOINTS, JOINTS_PER_SIDE, KNEE, SHOULDER, simulated_joints
from scenes.biped.physics import LOAD, TICK_RATE
from scenes.biped.rollout import FALL_COST, Disturbance, FallError, Rollout, cma_search, impact_cost
from scenes.biped.state import Command
from scenes.biped.tracking.gains import GAIN_RANGES, TrackingGains, shipped_gains
from scenes.biped.tracking.policy import LEARNING, SERVOS_ALONE, TrackingPolicy, target_angles
from scenes.biped.tracking.reference import CENTRE_LEFT, COLUMNS_PER_SIDE, SAMPLES, WalkCycle, target_table
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays

VALIDATION_DURATION = 24.0  # seconds for which the body must stay up, with learning and without
MAX_LEG_ERROR = 12.0  # of a walk that looks like the take's, in RMS degrees
MAX_RATE_ERROR = 0.15  # likewise, of its speed and tempo, as a fraction of the take's
MAX_GENERATIONS, TRIALS_PER_GENERATION = 16, 2  # of the search for one walk's own gains

POPULATION = 12
WALK_DURATION, RECOVERY_DURATION = 5.0, 3.0  # of a trial, before its disturbance and after, in seconds
PUSH_FORCE, PUSH_DURATION = 200.0, 0.2  # newtons and seconds

_LEG_JOINTS = [joint + side for side in (0, JOINTS_PER_SIDE) for joint in (HIP, KNEE, ANKLE)]
_ARM_JOINTS = [joint + side for side in (0, JOINTS_PER_SIDE) for joint in (SHOULDER, ELBOW)]


@dataclass(frozen=True)
class TrackingTrial:
    """One rollout's plan. The second half of the time before its disturbance is measured."""

    disturbance: Disturbance
    recovery_duration: float = 0.0  # seconds after the disturbance begins
    behaviour: str = LEARNING

    @property
    def duration(self) -> float:
        return self.disturbance.delay + self.recovery_duration


@dataclass(frozen=True)
class TrackingErrors:
    """How a simulated walk differs from the take's."""

    legs: float  # RMS degrees of the hips', knees' and ankles' pitch, at the same phase
    arms: float  # RMS degrees of the shoulders and elbows
    speed: float  # as a fraction of the take's, unsigned
    tempo: float  # likewise
    irregularity: float  # the mean change in a step's duration from one stride to the next, as a fraction of it
    width: float  # metres by which the feet are further apart sideways
    impact: float  # see `impact_cost`
    wobble: float  # degrees, in the last stride


@dataclass(frozen=True)
class GainValidation:
    """How some gains did in two long, undisturbed rollouts."""

    gains: TrackingGains
    fall_time: float  # seconds with learning; infinite if it did not fall
    servo_wobble: float  # degrees without learning; NaN if it then falls
    error: float  # over 1 if a viewer would see that it is not the take's walk

    @property
    def rank(self) -> tuple[float, bool, float]:
        """A key by which the better of two sorts first."""
        return -self.fall_time, math.isnan(self.servo_wobble), max(self.error, 1)

    @property
    def passes(self) -> bool:
        return self.rank == (-math.inf, False, 1)


def find_gains(cycle: WalkCycle, planar: bool, seed: int = 0, progress: Progress = no_progress) -> GainValidation:
    """The shipped gains if they pass on this walk; else the first of a search's that do, or its best. It is cached."""
    shipped = shipped_gains()

    def search() -> dict[str, object]:
        progress("Learning the walk", 0)
        best = _validate(cycle, shipped, planar)
        means = search_gains([cycle], planar, shipped, seed, TRIALS_PER_GENERATION)
        for generation in range(MAX_GENERATIONS):
            if best.passes:
                break
            progress("Fitting the balance to this walk", generation / MAX_GENERATIONS)
            best = min(best, _validate(cycle, next(means), planar), key=lambda validation: validation.rank)
        return {"gains": best.gains, "figures": astuple(best)[1:]}

    key = cache_key(__name__, "tracking", target_table(cycle).tobytes(), shipped, planar, seed)
    arrays = cached_arrays(key, search)
    return GainValidation(TrackingGains(*arrays["gains"].tolist()), *arrays["figures"].tolist())


def search_gains(
    cycles: Sequence[WalkCycle], planar: bool, start: TrackingGains, seed: int, trial_count: int
) -> Iterator[TrackingGains]:
    """Yields each generation's mean, without end. A generation meets `trial_count` trials, each on one of `cycles`."""
    minima, maxima, scales = np.transpose([GAIN_RANGES[name][:3] for name in TrackingGains._fields])
    random, bounds = np.random.default_rng(seed), ((np.array([minima, maxima]) - start) / scales).T

    def gains_at(point: np.ndarray) -> TrackingGains:
        return TrackingGains(*(start + scales * point).round(3).tolist())

    def evaluate(points: list[np.ndarray], generation: int) -> list[float]:
        indices = np.resize(random.permutation(len(cycles)), trial_count).tolist()
        trials = [(cycles[index], _random_trial(random, planar)) for index in indices]
        return [
            sum(trial_cost(TrackingPolicy(cycle, gains), planar, trial) for cycle, trial in trials)
            for gains in map(gains_at, points)
        ]

    return map(gains_at, cma_search(evaluate, len(start), 0.7, POPULATION, seed, bounds))


def trial_cost(policy: TrackingPolicy, planar: bool, trial: TrackingTrial) -> float:
    """About 1 for each fault that a viewer would notice, and more for a fall the sooner it comes."""
    fall_time, errors = run_trial(policy, planar, trial)
    fall = FALL_COST * (2 - fall_time / trial.duration) if math.isfinite(fall_time) else 0
    if not errors:
        return 10 + 2 * fall
    timing = 14 * errors.tempo + 10 * errors.speed + 12 * errors.irregularity
    feet = 1.5 * errors.impact + 15 * abs(errors.width) * (not planar)
    return fall + min(errors.legs / 2.5 + timing + feet + 0.5 * errors.wobble, 12)


def run_trial(policy: TrackingPolicy, planar: bool, trial: TrackingTrial) -> tuple[float, TrackingErrors | None]:
    """The time of the fall, or infinity; and the errors, if the body stayed up until the disturbance."""
    rollout, fall_time = Rollout.start(policy, planar, Command(trial.behaviour)), math.inf
    try:
        _, trajectory = rollout.advance(trial.duration, trial.disturbance)
    except FallError as fall:
        trajectory, fall_time = fall.trajectory[:-1], float(fall.trajectory["time"][-1])
    onset = round(trial.disturbance.delay * TICK_RATE)
    if len(trajectory) < onset:
        return fall_time, None
    return fall_time, _measure_errors(policy.cycle, planar, trajectory[onset // 2 : onset])


def _validate(cycle: WalkCycle, gains: TrackingGains, planar: bool) -> GainValidation:
    policy, undisturbed = TrackingPolicy(cycle, gains), Disturbance(delay=VALIDATION_DURATION)
    fall_time, errors = run_trial(policy, planar, TrackingTrial(undisturbed, behaviour=LEARNING))
    if not errors:
        return GainValidation(gains, fall_time, math.nan, math.inf)
    _, servo_errors = run_trial(policy, planar, TrackingTrial(undisturbed, behaviour=SERVOS_ALONE))
    error = max(errors.legs / MAX_LEG_ERROR, errors.speed / MAX_RATE_ERROR, errors.tempo / MAX_RATE_ERROR)
    return GainValidation(gains, fall_time, servo_errors.wobble if servo_errors else math.nan, error)


def _random_trial(random: np.random.Generator, planar: bool) -> TrackingTrial:
    """A push or a change of velocity, in any direction, with learning or without."""
    direction = random.choice([1.5, -1.5]) if planar else np.exp(2j * np.pi * random.random())
    delay, behaviour = WALK_DURATION + random.random(), LEARNING if random.random() < 0.6 else SERVOS_ALONE
    if random.random() < 0.65:
        push = Disturbance(complex(PUSH_FORCE * direction), PUSH_DURATION, delay=delay)
        return TrackingTrial(push, RECOVERY_DURATION, behaviour)
    steering = Disturbance(velocity=complex(random.uniform(0.5, 1.8) * direction), delay=delay)
    return TrackingTrial(steering, RECOVERY_DURATION + 1, behaviour)


def _measure_errors(cycle: WalkCycle, planar: bool, trajectory: np.ndarray) -> TrackingErrors:
    targets, memory, ankles = target_table(cycle), trajectory["memory"], trajectory["positions"][:, FOOT_LINKS]
    angles = np.zeros((len(trajectory), len(JOINTS)))
    angles[:, simulated_joints(planar)] = trajectory["angles"]
    rows = np.rint(memory["smooth_phase"] * SAMPLES).astype(int) % len(targets)
    squared_errors = np.square(angles - np.array([*map(target_angles, targets)])[rows])
    landings = np.flatnonzero(np.diff(memory["stance"]))
    durations = np.diff(landings) / TICK_RATE / cycle.step_durations[memory["stance"][landings[1:]].astype(int)]
    take_width = np.mean(targets[:, CENTRE_LEFT + COLUMNS_PER_SIDE] - targets[:, CENTRE_LEFT])
    return TrackingErrors(
        legs=float(np.degrees(np.sqrt(squared_errors[:, _LEG_JOINTS].mean()))),
        arms=float(np.degrees(np.sqrt(squared_errors[:, _ARM_JOINTS].mean()))),
        speed=abs(float(trajectory["root_velocity"][:, 2].mean()) / cycle.speed - 1),
        tempo=abs(float(1 / durations.mean()) - 1) if len(durations) else 1,
        irregularity=float(np.abs(durations[2:] - durations[:-2]).mean()) if len(durations) > 2 else 0,
        width=float((ankles[:, 0, 0] - ankles[:, 1, 0]).mean() - take_width),
        impact=impact_cost(trajectory["feet"][..., LOAD].max(axis=1)),
        wobble=float(memory["wobbles"][-1, 0, 0]),
    )
