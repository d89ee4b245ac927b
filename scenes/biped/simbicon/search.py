"""`beatstage search-gait`: a seeded CMA-ES search for a SIMBICON gait's parameters, and the costs that it minimises.

A candidate walks until it is steady, and is scored for style. It then meets a few robustness tests, which are drawn
afresh for each generation. Each cost is about 1 for a fault that a viewer would notice, and is keyed by the name of
its row in the command's report.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice

import numpy as np

from scenes.biped.body import ANKLE_HEIGHT, FOOT_LINKS, HEEL_OFFSET, HIP_HEIGHT, PELVIS, TOE_OFFSET
from scenes.biped.cadence import MAX_TEMPO, MIN_TEMPO
from scenes.biped.physics import LOAD, MIN_CONTACT_FORCE, TICK_RATE, TO_XYZW
from scenes.biped.props import SLAB_LENGTH, TREAD_LENGTH
from scenes.biped.rollout import FALL_COST, Disturbance, FallError, Rollout, cma_search, impact_cost
from scenes.biped.settings import GaitSearchOptions
from scenes.biped.simbicon.gait import WALK, Gait, limits_of, load_gait, shipped_gaits, write_gait
from scenes.biped.simbicon.policy import SimbiconPolicy
from scenes.biped.state import Command
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground
from viewer.music.beats import NO_BEATS, Beats
from viewer.progress import Progress
from viewer.storage.files import check_writable

POPULATION = 14
TESTS_PER_GENERATION, HELD_OUT_TESTS = 3, 24  # robustness tests: in the search, and for the report
SETTLE_DURATION, SCORED_DURATION, RECOVERY_DURATION = 3.5, 3.0, 2.6  # seconds
TEMPO_RANGE = 0.11  # a gait must keep any tempo within this fraction of its own
MAX_START_REACH = 0.42  # metres; a longer `reach` has no effect, so the search could not tell that a shorter one helps
FIXED_PARAMETERS = ("speed", "arms", "elbows")

PAPER_DROP, PAPER_SLOPE = 0.2, 6.0  # the step down and the slope that the paper's walk survives, in metres and degrees
PAPER_PUSHES = {
    True: (0.1, (600, -500)),
    False: (0.4, (340, 230 + 230j, 330j, -220 + 220j, -270, -190 - 190j, -240j, 190 - 190j)),
}
"""The pushes that it survives, by whether the body is planar: their seconds, and newtons ahead + i newtons left."""

MIN_CLEARANCE, MAX_ANKLE_HEIGHT = 0.03, 0.22  # of the swing foot, in metres
STEP_WIDTH_LIMITS = (0.11, 0.22)  # between the ankles, in metres
_SOLE_POINTS = np.array([(0, -ANKLE_HEIGHT, HEEL_OFFSET), (0, -ANKLE_HEIGHT, TOE_OFFSET)])  # in the foot's space
_CANDIDATE = "candidate"  # the name of the gait that is being scored

Costs = dict[str, float]
RobustnessTest = Callable[[Rollout], float]
"""Continues a steady walk through a disturbance, and returns a cost or raises `FallError`."""


@dataclass(frozen=True)
class GaitObjective:
    """What a gait is scored against."""

    speed: float  # metres a second
    difficulty: float  # of the robustness tests, as a fraction of what the paper's walk survives
    style_weight: float  # of looking like an easy, upright walk
    prior_weight: float  # of staying near the gait from which the search starts
    min_flight: float = 0.0  # the fraction of its time with both feet off the ground
    walk: Gait | None = None  # that it must be able to switch to and from


def run_search(options: GaitSearchOptions, progress: Progress) -> Iterator[str]:
    """Searches, writes the gait, and yields the lines of a report on tests that the search has not met."""
    if len(options.start) != 1 or not options.out:
        raise UserError("Give one gait to start from, and --out for the one that is found.")
    start = load_gait(options.start[0], options.planar)
    check_writable(options.out)
    earlier_commands = f"{start.made_by}; " if start.made_by and options.start[0].suffix else ""
    start = replace(
        start,
        made_by=earlier_commands + _command_line(options),
        tempo=start.tempo if options.tempo == "auto" else options.tempo,
        speed=options.speed if options.cruise else None,
    )
    walk = shipped_gaits(start.planar)[WALK] if options.switches else None
    objective = GaitObjective(options.speed, options.hardship, options.grace, options.faith, options.flight, walk)
    found = search_gait(start, objective, options.generations, options.daring, options.seed, progress)
    write_gait(options.out, found)

    progress("Trying both gaits", 0)
    seed = [options.seed, options.generations]
    before, after = (gait_costs(gait, objective, seed, HELD_OUT_TESTS) for gait in (start, found))
    yield f"{'Cost':12}{'before':>8}{'after':>8}"
    for name in before | after:
        yield f"{name:12}" + "".join(f"{costs[name]:8.2f}" if name in costs else " " * 8 for costs in (before, after))


def search_gait(
    start: Gait, objective: GaitObjective, generations: int, sigma: float, seed: int, progress: Progress
) -> Gait:
    """The mean of the search's last eighth of generations, which is steadier than the best of any one."""
    if start.tempo:  # a foot that is brought down early misses the beat
        start = replace(start, reach=round(max(start.reach, 0.95 * objective.speed * 60 / start.tempo), 3))
    elif objective.difficulty > 0.5:
        start = replace(start, reach=min(start.reach, MAX_START_REACH))
    names, values, details = zip(*(it for it in start.parameters() if it[0] not in FIXED_PARAMETERS), strict=True)
    scales, limits = np.array([it.step for it in details]), np.array([limits_of(it) for it in details])

    def gait_at(point: np.ndarray) -> Gait:
        return start.with_tuning(zip(names, (values + scales * point).round(3).tolist(), strict=True))

    def cost_at(point: np.ndarray, generation: int) -> float:
        excess = np.abs(point - (np.clip(values + scales * point, *limits.T) - values) / scales).sum()
        penalty = objective.prior_weight * np.square(point).mean() + 0.2 * excess
        return penalty + sum(gait_costs(gait_at(point), objective, [seed, generation], TESTS_PER_GENERATION).values())

    def evaluate(points: list[np.ndarray], generation: int) -> list[float]:
        progress("Searching", generation / generations)
        return [cost_at(point, generation) for point in points]

    means = [np.zeros(len(names)), *islice(cma_search(evaluate, len(names), sigma, POPULATION, seed), generations)]
    return gait_at(np.mean(means[-1 - generations // 8 :], axis=0))


def gait_costs(gait: Gait, objective: GaitObjective, seed: list[int], test_count: int) -> Costs:
    """All of a gait's costs. Gaits with the same `seed` meet the same tempo and tests.

    One that falls undisturbed costs more than one that falls in every test, and the more the sooner it falls.
    """
    random = np.random.default_rng(seed)
    command = Command(_CANDIDATE, beats=_random_beats(gait.tempo, random) if gait.tempo else NO_BEATS)
    policy = SimbiconPolicy({_CANDIDATE: gait} | ({WALK: objective.walk} if objective.walk else {}))
    try:
        settled, _ = Rollout.start(policy, gait.planar, command).advance(SETTLE_DURATION)
    except FallError as fall:
        return {"falls": FALL_COST * (test_count + 20 - 5 * fall.fraction)}
    try:
        steady, trajectory = settled.advance(SCORED_DURATION)
    except FallError as fall:
        return {"falls": FALL_COST * (test_count + 15 - 5 * fall.fraction)}

    costs = _stepping_costs(trajectory, objective.speed)
    if gait.tempo:
        costs["offbeat"] = min(float(np.abs(steady.memory["timing_errors"][:5]).mean()) / 0.02, 8)
    costs |= {"falls": 0, "robustness": 0}
    if objective.min_flight:
        flight = float((trajectory["feet"][..., LOAD].max(axis=1) < MIN_CONTACT_FORCE).mean())
        costs["flight"] = 25 * max(objective.min_flight - flight, 0)
    if objective.style_weight:
        costs |= {name: objective.style_weight * cost for name, cost in _style_costs(trajectory, gait.planar).items()}
    if gait.tempo and not gait.planar:  # it serves the planar body too
        try:
            Rollout.start(policy, True, command).advance(SETTLE_DURATION)
        except FallError as fall:
            costs["falls"] += FALL_COST * (2 - fall.fraction)
    tests = _robustness_tests(gait.planar, objective)
    for index in np.resize(random.permutation(len(tests)), test_count):
        try:
            rollout, _ = steady.advance(random.uniform(0.02, 1.0))  # to a random phase
            costs["robustness"] += tests[index](rollout)
        except FallError as fall:
            costs["falls"] += FALL_COST * (1 - 0.4 * fall.fraction)
    return costs


def _stepping_costs(trajectory: np.ndarray, speed: float) -> Costs:
    """Faults in any gait: the wrong speed, a swing foot that is too low, uneven steps, and loaded feet that slide."""
    ticks, swing = np.arange(len(trajectory)), 1 - trajectory["memory"]["stance"].astype(int)
    landings = np.flatnonzero(np.diff(swing)) + 1
    if len(landings) < 3:
        return {"standing": 10.0}
    ankles, rotations = trajectory["positions"][:, FOOT_LINKS], trajectory["rotations"][:, FOOT_LINKS][..., TO_XYZW]
    soles = ankles[:, :, None] + quat.rotate(rotations[:, :, None], _SOLE_POINTS)
    phases = np.interp(ticks, landings, np.arange(len(landings)), left=0, right=0) % 1
    clearances = soles[..., 1].min(axis=-1)[ticks, swing][(phases > 0.35) & (phases < 0.7)]
    durations, is_loaded = np.diff(landings), trajectory["feet"][..., LOAD] > 10 * MIN_CONTACT_FORCE
    slides = np.linalg.norm(np.diff(ankles[..., ::2], axis=0), axis=-1)[is_loaded[1:] & is_loaded[:-1]] * TICK_RATE
    return {
        "speed": 5 * abs(_mean_velocity(trajectory).real - speed),
        "scuffing": 2 * float(np.maximum(1 - clearances / MIN_CLEARANCE, 0).mean()),
        "limping": 8 * float(np.abs(np.diff(durations)).mean() / durations.mean()),
        "sliding": 2 * float(slides.mean()) if len(slides) else 1,
    }


def _style_costs(trajectory: np.ndarray, planar: bool) -> Costs:
    """Faults in what is meant to be an easy, upright walk along +Z."""
    ankles, pelvis_wxyz = trajectory["positions"][:, FOOT_LINKS], trajectory["rotations"][:, PELVIS]
    widths = ankles[:, 0, 0] - ankles[:, 1, 0]
    return {
        "effort": float(np.square(trajectory["torques"]).sum(axis=1).mean()) / 20_000,
        "wobble": 25 * float(np.linalg.norm(pelvis_wxyz[:, 1:].std(axis=0))),
        "stooping": 20 * abs(float(pelvis_wxyz[:, 1].mean()) - 0.01),
        "crouching": 15 * max(HIP_HEIGHT - 0.03 - float(trajectory["positions"][:, PELVIS, 1].mean()), 0),
        "prancing": 10 * max(float(ankles[..., 1].max()) - MAX_ANKLE_HEIGHT, 0),
        "stamping": 0.4 * impact_cost(trajectory["feet"][..., LOAD]),
        "straddling": 0 if planar else 20 * float(np.abs(widths - widths.clip(*STEP_WIDTH_LIMITS)).mean()),
    }


def _robustness_tests(planar: bool, objective: GaitObjective) -> list[RobustnessTest]:
    """The tests to draw from. Some are listed twice, so that they are drawn more often."""
    (duration, pushes), difficulty = PAPER_PUSHES[planar], objective.difficulty
    tests: list[RobustnessTest] = [partial(_push_cost, difficulty * push, duration) for push in pushes * (1 + planar)]
    if difficulty > 0.5:
        tests += [partial(_steps_cost, difficulty * PAPER_DROP)] * (1 + planar)
        tests += [partial(_slope_cost, sign * np.radians(difficulty * PAPER_SLOPE)) for sign in (1, -1)]
    if not planar:
        for scale, yaw in ((0.4, 1.6), (1, -3), (1.35, 0.8)):
            tests.append(partial(_steering_cost, scale * objective.speed, yaw))
    if objective.walk:
        tests += [_switch_cost] * 2
    return tests


def _push_cost(force: complex, duration: float, rollout: Rollout) -> float:
    """The cost of recovering from a push of newtons ahead + i newtons to the left."""
    rollout, _ = rollout.advance(duration, Disturbance(push=force * np.exp(1j * rollout.memory["yaw"])))
    _, trajectory = rollout.advance(RECOVERY_DURATION)
    return _sway_cost(trajectory)


def _steps_cost(drop: float, rollout: Rollout) -> float:
    """The cost of going down two steps of `drop` metres, the first of them a metre ahead."""
    profile = np.array([(1 - SLAB_LENGTH, 2 * drop, 0), (1 - SLAB_LENGTH + TREAD_LENGTH, drop, 0)])
    _, trajectory = rollout.on_terrain(profile, 2 * drop, rollout.memory["yaw"]).advance(5.5)
    return _sway_cost(trajectory)


def _slope_cost(angle: float, rollout: Rollout) -> float:
    """The cost of crossing a ramp of this angle, with a penalty for making no headway."""
    run, rise = SLAB_LENGTH * np.cos(angle), SLAB_LENGTH * np.sin(angle)
    height = max(-rise, 0)
    profile = np.array([(0.8 - SLAB_LENGTH, height, 0), (0.8, height, angle), (0.8 + run, height + rise, 0)])
    _, trajectory = rollout.on_terrain(profile, height, rollout.memory["yaw"]).advance(4.5)
    return _sway_cost(trajectory) + 4 * max(0.6 - _mean_velocity(trajectory).real, 0)


def _steering_cost(speed: float, yaw: float, rollout: Rollout) -> float:
    """The cost of the error in velocity that is left once there has been time to turn."""
    velocity = speed * np.exp(1j * yaw)
    rollout, _ = rollout.advance(2.5 + abs(yaw) / 2, Disturbance(velocity=velocity))
    _, trajectory = rollout.advance(1.8, Disturbance(velocity=velocity))
    return 2 * min(abs(_mean_velocity(trajectory) - velocity), 1)


def _switch_cost(rollout: Rollout) -> float:
    """The cost of switching to the walk and back."""
    rollout, _ = rollout.with_behaviour(WALK).advance(3)
    _, trajectory = rollout.with_behaviour(_CANDIDATE).advance(3)
    return 0.3 * _sway_cost(trajectory)


def _sway_cost(trajectory: np.ndarray) -> float:
    """How far the pelvis tilts about its mean, up to 1. Near falls cost more, which gives the search a gradient."""
    return min(8 * float(np.linalg.norm(trajectory["rotations"][:, PELVIS, 1::2].std(axis=0))), 1)


def _mean_velocity(trajectory: np.ndarray) -> complex:
    """The hips' velocity as z + ix, over the trajectory's whole strides if it has any."""
    landings = np.flatnonzero(np.diff(trajectory["memory"]["stance"]))
    first, last = trajectory[[landings[0], landings[(len(landings) - 1) // 2 * 2]] if len(landings) > 2 else [0, -1]]
    return complex(to_ground(last["positions"][PELVIS] - first["positions"][PELVIS])) / (last["time"] - first["time"])


def _random_beats(step_tempo: float, random: np.random.Generator) -> Beats:
    """Steady beats, at a random phase, that are stepped at about `step_tempo`: in half or double time if need be."""
    tempo = step_tempo * (1 + random.uniform(-TEMPO_RANGE, TEMPO_RANGE))
    tempo = float(np.clip(tempo, MAX_TEMPO / 2 + 0.1, 2 * MIN_TEMPO - 0.1))
    beats = Beats.from_tempo(200, tempo / 2 if tempo > MAX_TEMPO else 2 * tempo if tempo < MIN_TEMPO else tempo, 4)
    return Beats(beats.times + random.uniform(0, 0.5), beats.positions)


def _command_line(options: GaitSearchOptions) -> str:
    """The command that gives these options, without `--out` and the defaults."""
    words = ["beatstage search-gait", options.start[0].name]
    for field in fields(options)[2:]:
        if (value := getattr(options, field.name)) != field.default:
            words.append(f"--{field.name}" if value is True else f"--{field.name} {value:g}")
    return " ".join(words)
