"""The walker's settings."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from scenes.walker.catalogue import METHODS, MethodName
from scenes.walker.interpolated.options import InterpolatedOptions
from scenes.walker.metric.options import MetricOptions
from scenes.walker.optimal.options import OptimalOptions
from scenes.walker.orders import Order, parse_order, written
from scenes.walker.parametric.options import ParametricOptions
from scenes.walker.variable.options import VariableOptions
from viewer.avatar.settings import AvatarSettings
from viewer.errors import UserError
from viewer.scene.settings import LIBRARY_FOLDER, option

MOST_ORDERS = 20_000


@dataclass(frozen=True, kw_only=True)
class WalkerSettings(
    VariableOptions, OptimalOptions, InterpolatedOptions, ParametricOptions, MetricOptions, AvatarSettings
):
    method: MethodName = option("graph", "how the walker is controlled", rebuilds=True)
    race: tuple[MethodName, ...] = option(
        (), "other methods, which get the same input beside it", label="Race against", rebuilds=True
    )
    library: Path | None = option(
        None, "a folder of locomotion mocap, in place of the built-in moves", **LIBRARY_FOLDER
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
        if len(self.orders) > MOST_ORDERS:
            raise UserError(f"A run may have {MOST_ORDERS:,} orders. Rewind, or clear them.")
        self.parsed_orders()

    @property
    def runners(self) -> list[MethodName]:
        """The chosen method, and then those that race it."""
        return [self.method, *(name for name in METHODS if name in self.race and name != self.method)]

    def parsed_orders(self) -> list[Order]:
        return sorted(map(parse_order, self.orders), key=lambda order: order.time)

    def ordered(self, order: Order) -> Self:
        """An order given after a rewind discards those that were to come."""
        line = written(order)
        time = parse_order(line).time
        return replace(self, orders=(*(kept for kept in self.orders if parse_order(kept).time < time), line))
