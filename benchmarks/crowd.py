"""Planning time and memory, beside JuPedSim on the same plan, and against density and epsilon.

python -m benchmarks.crowd SCENARIO... [--curves OUT.png]
"""

import argparse
import resource
import time
from pathlib import Path

import jupedsim
import numpy as np
import shapely
from matplotlib.figure import Figure

from benchmarks.report import Report
from scenes.crowd.formats import read_scenario
from scenes.crowd.plan import CrowdPlan
from scenes.crowd.planning.planner import plan_crowd
from scenes.crowd.scenario import Goal, Person, Scenario
from viewer.motion.graph.builder import load_motion_graph
from viewer.storage.files import MEGABYTE

JUPEDSIM_TIMEOUT = 60.0  # seconds after which JuPedSim is stopped
PEOPLE = 100
SPACINGS = (1.7, 2.0, 2.5, 3.0, 4.0, 5.0)  # metres
EPSILONS = (0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5)


def time_planner(scenario: Scenario, **options: float) -> tuple[float, CrowdPlan]:
    """The seconds that planning takes, and the plan."""
    graph, start = load_motion_graph(), time.perf_counter()
    plan = plan_crowd(scenario, graph, **options)
    return time.perf_counter() - start, plan


def time_jupedsim(scenario: Scenario, seconds: float) -> tuple[float, float, float]:
    """The time that JuPedSim takes, the seconds that it has then simulated, and the fraction that has arrived.

    It moves discs, which leave as they arrive, and it knows no facing or window.
    """
    start = time.perf_counter()
    floor = max(shapely.get_parts(scenario.floor), key=lambda part: part.area)
    simulation = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=floor)
    for person in scenario.people:
        stage = simulation.add_exit_stage(shapely.Point(person.goals[-1].at).buffer(0.3, cap_style="square"))
        journey = simulation.add_journey(jupedsim.JourneyDescription([stage]))
        agent = jupedsim.CollisionFreeSpeedModelAgentParameters(
            position=person.start, journey_id=journey, stage_id=stage
        )
        simulation.add_agent(agent)
    deadline = start + JUPEDSIM_TIMEOUT
    while simulation.agent_count() and simulation.elapsed_time() < seconds and time.perf_counter() < deadline:
        simulation.iterate()
    return time.perf_counter() - start, simulation.elapsed_time(), 1 - simulation.agent_count() / len(scenario.people)


def open_square(spacing: float, seed: int) -> Scenario:
    """People on a loose grid, each bound for the middle of one of its cells."""
    random, side = np.random.default_rng(seed), round(PEOPLE**0.5)
    grid = (np.mgrid[:side, :side].reshape(2, -1).T + 0.5) * spacing
    starts, goals = (
        points + random.uniform(-0.1, 0.1, grid.shape) for points in (grid, random.permutation(grid) + spacing / 2)
    )
    people = (Person(tuple(a), (Goal(tuple(b), random.uniform(0, 7)),)) for a, b in zip(starts, goals, strict=True))
    return Scenario("", shapely.box(-2, -2, (side + 1) * spacing + 2, (side + 1) * spacing + 2), tuple(people))


def time_at_spacing(spacing: float, seed: int) -> tuple[float, CrowdPlan]:
    return time_planner(open_square(spacing, seed), seed=seed)


def time_at_epsilon(epsilon: float, seed: int) -> tuple[float, CrowdPlan]:
    return time_planner(open_square(3, seed), seed=seed, epsilon=epsilon)


def plot_curves(out: Path) -> None:
    """Plots the planning time for each person against the crowd's spacing, and against epsilon."""
    figure = Figure((9, 3.3), layout="constrained")
    left, right = figure.subplots(1, 2)
    runs = [
        (left, "Metres between people", SPACINGS, time_at_spacing),
        (right, "ε in metres, with people 3 m apart", EPSILONS, time_at_epsilon),
    ]
    for axes, label, values, run in runs:
        results = [[run(value, seed) for seed in range(3)] for value in values]
        milliseconds = [1000 * np.median([seconds for seconds, _ in row]) / PEOPLE for row in results]
        missed = [sum(len(plan.problems) for _, plan in row) for row in results]
        print(label, *(f"{x:g}: {y:.0f} ms, {n} missed;" for x, y, n in zip(values, milliseconds, missed, strict=True)))
        axes.plot(values, milliseconds, "o-", color="#c2571a")
        axes.set(xlabel=label, ylabel="Milliseconds a person", ylim=0)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", type=Path)
    parser.add_argument("--curves", type=Path)
    arguments, report = parser.parse_args(), Report()
    report.add("Loading or compiling the planner, and a first crowd", time_planner(open_square(3, 0))[0], "s")
    for path in arguments.scenarios:
        scenario = read_scenario(path)
        seconds, plan = time_planner(scenario)
        target = 10 if len(scenario.people) <= 100 else 120
        report.add(f"{path.stem}, {plan.duration:.0f} s long", seconds, "s", most=target)
        report.add("  Goals missed", len(plan.problems), "", most=0)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / MEGABYTE
        report.add("  Peak memory so far", megabytes, "MB", most=2000)
        seconds, covered, arrived = time_jupedsim(scenario, plan.duration)
        report.add(f"  JuPedSim, for {covered:.0f} s in which {arrived:.0%} arrive", seconds, "s")
    if arguments.curves:
        plot_curves(arguments.curves)
    report.finish()
