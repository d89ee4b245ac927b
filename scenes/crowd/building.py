"""The scene's slow work: from its settings to a planned crowd and the meshes of its site."""

import logging
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from scenes.crowd.figures import PoseTable, skinning_matrices
from scenes.crowd.floor import random_people
from scenes.crowd.formats import check_counts, read_floor, read_scenario
from scenes.crowd.plan import CrowdPlan, GoalSchedule
from scenes.crowd.props import box_transforms
from scenes.crowd.scenario import Scenario
from scenes.crowd.settings import CrowdSettings
from scenes.crowd.site_mesh import SiteMeshes, build_site_meshes
from scenes.crowd.sites import Site, default_site
from viewer.errors import UserError, error_prefix, file_message
from viewer.music.song import Song
from viewer.progress import PreviewProgress, Progress

log = logging.getLogger(__name__)

FLOOR_PLAN_PEOPLE = 40  # who cross a bare floor plan, if they fit
MAX_LISTED_PROBLEMS = 5


@dataclass(frozen=True, eq=False)
class PlannedCrowd:
    """All that is needed to draw and export a crowd."""

    scenario: Scenario  # with the settings' edits made
    site: Site
    meshes: SiteMeshes
    skinning_table: PoseTable
    box_table: PoseTable | None  # if anyone lifts a box
    plan: CrowdPlan
    is_complete: bool = False  # False in a preview, while the planner is still at work

    @property
    def origin(self) -> np.ndarray:
        """The point of the floor plan that is drawn at the world's origin."""
        return self.meshes.origin

    @cached_property
    def schedule(self) -> GoalSchedule:
        return GoalSchedule(self.scenario, self.plan)


def build_crowd(settings: CrowdSettings, song: Song, progress: Progress) -> PlannedCrowd:
    """Plans the crowd of `settings`, and logs a warning for each goal that is missed."""
    # These are slow to load, and the window, which imports this module for its result, does not need them.
    from scenes.crowd.planning.planner import cached_plan
    from viewer.motion.graph.builder import load_motion_graph

    def with_file_name(message: str) -> str:
        return file_message(settings.scenario, message) if settings.scenario else message

    scenario, site = _load_scenario(settings, song)
    graph = load_motion_graph(settings.library, progress)
    progress("Building the model", 0)
    has_boxes = any(goal.pose == "lift" for goal in scenario.goals)
    skinning_table = PoseTable.build(graph, skinning_matrices, has_boxes)
    box_table = PoseTable.build(graph, box_transforms, has_boxes) if has_boxes else None
    with_plan = partial(PlannedCrowd, scenario, site, build_site_meshes(scenario, site), skinning_table, box_table)
    preview = (lambda plan: progress.show(with_plan(plan))) if isinstance(progress, PreviewProgress) else None
    try:
        plan = cached_plan(scenario, graph, settings.seed, settings.epsilon, progress, preview)
    except UserError as error:
        raise UserError(with_file_name(str(error))) from None
    for problem in summarise_problems(plan.problems):
        log.warning(with_file_name(problem))
    return with_plan(plan, is_complete=True)


def summarise_problems(problems: tuple[str, ...]) -> list[str]:
    """The first few messages, and a count of the rest."""
    rest = len(problems) - MAX_LISTED_PROBLEMS
    return [*problems[:MAX_LISTED_PROBLEMS], f"{rest:,} more goals are missed."] if rest > 0 else list(problems)


def _load_scenario(settings: CrowdSettings, song: Song) -> tuple[Scenario, Site]:
    """The file or demo that `settings` name, with their edits made."""
    random = np.random.default_rng(settings.seed)
    if settings.scenario:
        scenario = _read_file(settings.scenario, random)
        site = default_site(scenario.floor)
    else:
        from scenes.crowd.demos import DEMOS, formation_demo

        if settings.is_formation:
            scenario, site = formation_demo(settings.parse_words(), song.beats, song.duration, random)
        else:
            scenario, site = DEMOS[settings.demo](random)
    for edit in settings.parse_edits():
        scenario = edit.apply(scenario)
    check_counts(len(scenario.people), len(scenario.goals), len(scenario.obstacles))
    return scenario, site


def _read_file(path: Path, random: np.random.Generator) -> Scenario:
    """Reads a scenario, or a bare floor plan, which is given random people."""
    if path.suffix.lower() != ".wkt":
        return read_scenario(path)
    scenario = Scenario(path.stem, read_floor(path), ())
    with error_prefix(path):
        return scenario.with_people(random_people(scenario, FLOOR_PLAN_PEOPLE, random))
