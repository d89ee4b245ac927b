"""The walker's settings, with those of each method."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from scenes.walker.catalogue import METHODS, MethodName
from scenes.walker.commands import UserCommand, format_command, parse_command
from scenes.walker.metric.ratings import CANDIDATE_COUNT, read_ratings
from viewer.avatar.settings import AvatarSettings
from viewer.errors import UserError
from viewer.scene.settings import LIBRARY_FOLDER, option

MAX_COMMANDS = 20_000

SplitCriterion = Literal["corner-difference", "non-linearity", "disagreement", "influence", "variance", "stdev-inf"]


@dataclass(frozen=True, kw_only=True)
class WalkerSettings(AvatarSettings):
    """The walker's flags and setup keys. `orders` holds the user's commands as text."""

    # The transition metric
    ratings: tuple[str, ...] = option((), "transitions that you rated, such as 'bad hip=31 knee=40'", metavar="RATING")
    example_ratings: bool = option(True, "also fit to the model-labelled example ratings", rebuilds=True)
    uniform_weights: bool = option(False, "choose transitions with every joint weighed alike", rebuilds=True)
    shown_transition: int = option(
        0,
        "the transition that is played for rating; 0 is none",
        label="Transition",
        limits=(0, CANDIDATE_COUNT),
        step=0.05,
    )

    # The parametric motion graph
    click_action: Literal["punch", "reach", "walk"] = option(
        "punch", "what a click on the floor asks of the parametric method", label="A click means"
    )
    target_height: float = option(1.4, "metres over a click at which its target stands", limits=(0, 2.5), step=0.01)

    # The interpolated motion graph
    blend_weights: int = option(
        3,
        "how many weights the interpolated graph has between its two paths; 0 is the plain graph",
        limits=(0, 4),
        rebuilds=True,
    )

    # Near-optimal control
    greedy_policy: bool = option(
        False, "near-optimal control ignores its value function, for comparison", label="Be greedy", rebuilds=True
    )

    # Variable resolution
    split_by: SplitCriterion = option("stdev-inf", "which cells the variable method splits", rebuilds=True)
    car_on_the_hill: bool = option(False, "the variable method also shows the paper's own problem", rebuilds=True)

    # Every method
    method: MethodName = option("graph", "how the walker is controlled", rebuilds=True)
    race: tuple[MethodName, ...] = option(
        (), "other methods, which get the same input beside it", label="Race against", rebuilds=True
    )
    library: Path | None = option(
        None,
        "a folder of mocap, locomotion or built-in; by default locomotion, once it is fetched",
        libraries=("locomotion",),
        **LIBRARY_FOLDER,
    )
    orders: tuple[str, ...] = option((), "what was asked and when, such as '2.5 goal 3 -4'", metavar="ORDER")
    pen: bool = option(False, "a drag draws a path, and does not orbit", label="Draw a path")
    view: Literal["follow", "overview"] = option("follow", "what the camera shows", label="Camera")
    overlay: bool = option(True, "explain the method in the picture", label="Explain")
    captions: bool = option(True, "show the method's name and its figures")
    search_step: int = option(
        0, "how far the search is shown while paused; 0 is all of it", limits=(0, 1_000_000), step=0.2
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        read_ratings(self.ratings, with_examples=False)
        if len(self.orders) > MAX_COMMANDS:
            raise UserError(f"A run may have {MAX_COMMANDS:,} orders. Rewind, or clear them.")
        self.parse_commands()

    @property
    def methods(self) -> list[MethodName]:
        """The chosen method, and then those that race it."""
        return [self.method, *(name for name in METHODS if name in self.race and name != self.method)]

    @property
    def applied_ratings(self) -> tuple[str, ...]:
        """The ratings that the steps are built from: none during rating, so that no click waits for a rebuild."""
        return () if self.shown_transition else self.ratings

    def build_inputs(self) -> tuple[Any, ...]:
        return *super().build_inputs(), self.applied_ratings, self.shown_transition > 0

    def parse_commands(self) -> list[UserCommand]:
        """The commands in `orders`, in order of time."""
        return sorted(map(parse_command, self.orders), key=lambda command: command.time)

    def with_command(self, command: UserCommand) -> Self:
        """These settings with one more command. One that is given after a rewind discards all later ones."""
        line = format_command(command)
        time = parse_command(line).time
        return replace(self, orders=(*(kept for kept in self.orders if parse_command(kept).time < time), line))
