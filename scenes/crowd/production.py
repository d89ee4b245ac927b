"""The slow work: from settings to a planned crowd and the model that it walks on."""

import logging
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import get_args

import numpy as np

from scenes.crowd.bodies import PoseTable, bones_of, box_of
from scenes.crowd.files import check_counts, read_scenario
from scenes.crowd.floors import read_floor
from scenes.crowd.maquette import Maquette, maquette_of
from scenes.crowd.plan import Plan
from scenes.crowd.plan_cache import cached_plan
from scenes.crowd.scenario import Scenario
from scenes.crowd.schedule import Schedule
from scenes.crowd.settings import CrowdSettings, DemoName
from scenes.crowd.sites import Site, peopled, plain_site
from scenes.crowd.spots import wanderers
from viewer.errors import UserError, file_error, file_message
from viewer.music.song import Song
from viewer.progress import PreviewProgress, Progress

log = logging.getLogger(__name__)

WANDERERS = 40  # on a bare floor plan, if they fit
LISTED_PROBLEMS = 5


@dataclass(frozen=True, eq=False)
class Production:
    scenario: Scenario  # with its edits
    site: Site
    maquette: Maquette
    bones: PoseTable
    box: PoseTable | None  # if anyone lifts one
    plan: Plan
    is_whole: bool = False

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule.of(self.scenario, self.plan)


def produce(settings: CrowdSettings, song: Song, progress: Progress) -> Production:
    from viewer.motion.graph.builder import load_motion_graph

    scenario, site = scenario_for(settings, song)
    graph = load_motion_graph(settings.library, progress)
    progress("Building the model", 0)
    carries = any(goal.pose == "lift" for person in scenario.people for goal in person.goals)
    bones, box = PoseTable.of(graph, bones_of, carries), PoseTable.of(graph, box_of, True) if carries else None
    planned = partial(Production, scenario, site, maquette_of(scenario, site), bones, box)
    show = (lambda plan: progress.show(planned(plan))) if isinstance(progress, PreviewProgress) else None
    try:
        plan = cached_plan(scenario, graph, settings.seed, settings.epsilon, progress, show)
    except UserError as error:
        raise UserError(_about(settings.scenario, str(error))) from None
    for problem in listed(plan.problems):
        log.warning(_about(settings.scenario, problem))
    return planned(plan, is_whole=True)


def scenario_for(settings: CrowdSettings, song: Song) -> tuple[Scenario, Site]:
    random = np.random.default_rng(settings.seed)
    if settings.scenario:
        scenario = read_any(settings.scenario, random)
        site = plain_site(scenario.floor)
    elif settings.is_formation:
        from scenes.crowd.formation import formation

        scenario, site = formation(settings.spelt(), song.beats, song.duration, random)
    else:
        from scenes.crowd.demos import DEMOS

        scenario, site = DEMOS[settings.demo](random)
    for edit in settings.parsed_edits():
        scenario = edit.applied(scenario)
    check_counts(len(scenario.people), sum(len(person.goals) for person in scenario.people), len(scenario.obstacles))
    return scenario, site


def read_any(path: Path, random: np.random.Generator) -> Scenario:
    """A scenario, or a bare floor plan with people to cross it."""
    if not path.suffix and not path.is_file():
        raise file_error(path, f"there is no such file or demo. The demos are {', '.join(get_args(DemoName))}.")
    if path.suffix.lower() != ".wkt":
        return read_scenario(path)
    empty = Scenario(path.stem, read_floor(path), ())
    try:
        return peopled(empty, wanderers(empty, WANDERERS, random))
    except UserError as error:
        raise file_error(path, str(error)) from None


def listed(problems: tuple[str, ...]) -> list[str]:
    more = len(problems) - LISTED_PROBLEMS
    return [*problems[:LISTED_PROBLEMS], *[f"{more:,} more goals are missed."] * (more > 0)]


def _about(file: Path | None, message: str) -> str:
    return file_message(file, message) if file else message
