"""The learned metric as a control method: the motion graph's search, over steps whose transitions the metric chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from scenes.walker.commands import StickCommand, UserCommand
from scenes.walker.course import OPEN_GROUND
from scenes.walker.graph.search import StepTable, choose_step
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.metric.cost import UNIFORM_WEIGHTS, TransitionMetric, fit_weights
from scenes.walker.metric.overlay import draw_preview, draw_transitions, fit_with_cards, joint_discs
from scenes.walker.metric.ratings import Ratings, add_rating, read_ratings
from scenes.walker.metric.transitions import CandidateTransitions, Transitions
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerSimulation
from scenes.walker.steps import Step, WalkerState, pause_step, steering_edges
from scenes.walker.trajectory import DesiredTrajectory
from viewer.kit.diagrams import VIOLET, Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Button, Control, Note, PanelItem

MARKED_STEPS = 6  # past steps whose transitions stay marked on the floor


@dataclass(frozen=True, eq=False)
class MetricMethod(Method):
    """Walks by spliced steps, and lets the user rate transitions to refit the metric that chooses them."""

    view_half_height: ClassVar = 2.2

    graph: MotionGraph
    table: StepTable
    pause: Step
    transition_costs: dict[Step, float]  # of the spliced steps; 1 is the threshold between good and bad
    ratings: Ratings  # that the metric was fitted to
    to_rate: Transitions
    changed_steps: int  # how many have another transition under the fitted weights than under uniform ones
    is_rating: bool

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        ratings = read_ratings(settings.applied_ratings, settings.example_ratings)
        progress("Comparing joints", 0)
        candidates = CandidateTransitions.find(graph, steering_edges(graph))
        progress("Fitting the weights", 0.5)
        fitted = TransitionMetric.from_weights(fit_weights(ratings), ratings)
        uniform = TransitionMetric.from_weights(UNIFORM_WEIGHTS, ratings)
        by_fitted, by_uniform = candidates.choose(fitted), candidates.choose(uniform)
        changed = sum(by_fitted.get(edge) != by_uniform.get(edge) for edge in by_fitted | by_uniform)
        table, costs = candidates.build_steps(graph, uniform if settings.uniform_weights else fitted)
        is_rating = settings.shown_transition > 0
        method = cls(graph, table, pause_step(graph), costs, ratings, candidates.to_rate, changed, is_rating)
        progress("Preparing the search", 0.7)
        WalkerSimulation(method, OPEN_GROUND, [StickCommand(0.0, 1 + 0j)]).advance_to(0)  # compiles the search
        return method

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: int | None) -> StepChoice:
        return choose_step(self.table, self.pause, state, desired, memory)

    def tour(self) -> Sequence[UserCommand]:
        """The walker stands during rating, so that the camera holds still."""
        return [] if self.is_rating else super().tour()

    def search_length(self, decision: Decision) -> int:
        """Each stage fits the weights to one more rating."""
        return len(self.ratings)

    def explain(self, context: FrameContext) -> Drawing:
        decision, settings, drawing = context.decision, context.settings, Drawing()
        ratings = read_ratings(settings.ratings, settings.example_ratings)
        weights, cards = fit_with_cards(ratings, context.search_step or len(ratings))
        drawing.add(draw_transitions(self.table, tuple(context.decisions[-MARKED_STEPS - 1 :])))
        drawing.cards += cards
        if self.is_rating:
            return drawing
        drawing.shapes += joint_discs(decision, context.time, UNIFORM_WEIGHTS if settings.uniform_weights else weights)
        card = drawing.card(f"Walking by {'uniform' if settings.uniform_weights else 'fitted'} weights")
        cost = self.transition_costs.get(decision.step)
        card.legend(VIOLET, "This step's cut costs", "no cut" if cost is None else f"{cost:.2f}")
        return drawing

    def props(self, context: FrameContext) -> Drawing:
        return draw_preview(self.graph, self.to_rate, context) if context.settings.shown_transition else Drawing()

    def panel(self, context: FrameContext) -> list[PanelItem]:
        settings = context.settings
        items = [*self._rating_items(settings), Control("example_ratings"), Control("uniform_weights")]
        if self.is_rating:
            note = "The walker takes up your ratings when you stop."
        elif self.ratings.has_both_verdicts:
            note = f"{len(self.transition_costs)} steps are cut. The two weightings differ on {self.changed_steps}."
        else:
            note = "The weights are uniform until there is a good rating and a bad one."
        items.append(Note(note))
        if settings.ratings:
            items.append(Button(f"Forget my ratings ({len(settings.ratings)})", replace(settings, ratings=())))
        return items

    def _rating_items(self, settings: WalkerSettings) -> list[PanelItem]:
        number, count = settings.shown_transition, len(self.to_rate)
        if len(settings.methods) > 1:
            return [Note("End the race to rate transitions.")]
        if not number:
            return [Button("Rate transitions", replace(settings, shown_transition=len(settings.ratings) % count + 1))]
        showing_next = replace(settings, shown_transition=number % count + 1, search_step=0)
        differences = self.to_rate.differences[(number - 1) % count]
        return [
            Note("Watch the violet figure while the song plays. It cuts to another motion as it crosses the ring."),
            Button("Good", replace(showing_next, ratings=add_rating(settings.ratings, differences, is_bad=False))),
            Button("Bad", replace(showing_next, ratings=add_rating(settings.ratings, differences, is_bad=True))),
            Control("shown_transition"),
            Button("Stop rating", replace(settings, shown_transition=0)),
        ]


METHOD = MetricMethod
