"""The fitted metric as a way to control the walker: the graph's search, over steps whose cuts the metric chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from scenes.walker.course import OPEN_GROUND
from scenes.walker.graph.following import next_choice
from scenes.walker.graph.moves import Moves
from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.metric.cuts import Cuts
from scenes.walker.metric.fitting import UNIFORM, Metric, fitted_weights
from scenes.walker.metric.joins import Offers
from scenes.walker.metric.judging import played, rating_items
from scenes.walker.metric.marks import cuts_on_the_floor, on_the_body
from scenes.walker.metric.pictures import fit_shown
from scenes.walker.metric.ratings import Ratings, read_ratings
from scenes.walker.orders import Order, Stick
from scenes.walker.run import Run
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance, Step, pause, steering_edges
from scenes.walker.wishes import Wish
from viewer.kit.diagrams import VIOLET, Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Button, Control, Note, PanelItem

CUTS_BEHIND = 6  # that stay marked on the floor


@dataclass(frozen=True, eq=False)
class MetricMethod(Method):
    view: ClassVar = 2.2

    graph: MotionGraph
    moves: Moves
    pause: Step
    cut_costs: dict[Step, float]  # 1 is the limit between good and bad
    ratings: Ratings  # that its cuts were chosen by
    to_rate: Cuts
    changed: int  # steps that uniform weights and the fitted ones make by different cuts
    is_rating: bool

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        ratings = read_ratings(settings.settled_ratings, settings.example_ratings)
        progress("Comparing joints", 0)
        offers = Offers.of(graph, steering_edges(graph))
        progress("Fitting the weights", 0.5)
        metrics = [Metric.weighing(weights, ratings) for weights in (fitted_weights(ratings), UNIFORM)]
        fitted, uniform = map(offers.chosen, metrics)
        changed = sum(fitted.get(edge) != uniform.get(edge) for edge in fitted | uniform)
        moves, cut_costs = offers.moves(graph, metrics[settings.uniform_weights])
        method = cls(
            graph, moves, pause(graph), cut_costs, ratings, offers.to_rate, changed, settings.shown_transition > 0
        )
        progress("Preparing the search", 0.7)
        Run(method, OPEN_GROUND, [Stick(0.0, 1 + 0j)]).reach(0)  # compiles the search
        return method

    def decide(self, stance: Stance, wish: Wish, memory: Any) -> Choice:
        return next_choice(self.moves, self.pause, stance, wish, memory)

    def tour(self) -> Sequence[Order]:
        """It stands during rating, so that the camera holds still."""
        return [] if self.is_rating else super().tour()

    def search_length(self, stride: Stride) -> int:
        return len(self.ratings)

    def explain(self, moment: Moment) -> Drawing:
        stride, settings, drawing = moment.stride, moment.settings, Drawing()
        ratings = read_ratings(settings.ratings, settings.example_ratings)
        weights, cards = fit_shown(ratings, moment.search_step or len(ratings))
        drawing.add(cuts_on_the_floor(self.moves, tuple(moment.strides[-CUTS_BEHIND - 1 :])))
        drawing.cards += cards
        if self.is_rating:
            return drawing
        drawing.shapes += on_the_body(stride, moment.time, UNIFORM if settings.uniform_weights else weights)
        card = drawing.card(f"Walking by {'uniform' if settings.uniform_weights else 'fitted'} weights")
        cost = self.cut_costs.get(stride.step)
        card.legend(VIOLET, "This step's cut costs", "no cut" if cost is None else f"{cost:.2f}")
        return drawing

    def props(self, moment: Moment) -> Drawing:
        return played(self.graph, self.to_rate, moment) if moment.settings.shown_transition else Drawing()

    def panel(self, moment: Moment) -> list[PanelItem]:
        settings = moment.settings
        items = [*rating_items(self.to_rate, settings), Control("example_ratings"), Control("uniform_weights")]
        if self.is_rating:
            items.append(Note("The walker takes up your ratings when you stop."))
        elif self.ratings.has_both:
            items.append(Note(f"{len(self.cut_costs)} steps are cut. The two weightings differ on {self.changed}."))
        else:
            items.append(Note("The weights are uniform until there is a good rating and a bad one."))
        if settings.ratings:
            items.append(Button(f"Forget my ratings ({len(settings.ratings)})", replace(settings, ratings=())))
        return items


METHOD = MetricMethod
