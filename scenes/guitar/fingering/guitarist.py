"""The player whom a fingering is chosen for."""

from dataclasses import dataclass

from viewer.errors import UserError

FINGER_NAMES = {1: "index", 2: "middle", 3: "ring", 4: "little"}


@dataclass(frozen=True)
class Guitarist:
    hand_size: float = 1.0  # the scale of an average hand, from 0.8 to 1.2
    disabled: frozenset[int] = frozenset()  # fingers; 1 is the index
    finger_costs: tuple[float, float, float, float] = (1, 1, 1, 1)  # above 1 spares a finger, below 1 favours it
    wrist_cost: float = 1.0  # scales the cost of shifts
    stretch_cost: float = 1.0
    read_ahead: int | None = None  # onsets seen beyond the present one; None is the whole piece

    def __post_init__(self) -> None:
        if not self.fingers:
            raise UserError("All four fingers are disabled. Leave at least one to play with.")

    @property
    def fingers(self) -> tuple[int, ...]:
        return tuple(finger for finger in FINGER_NAMES if finger not in self.disabled)
