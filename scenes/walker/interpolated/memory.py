"""What one decision leaves for the next."""

from dataclasses import dataclass

from scenes.walker.interpolated.deliberation import Thought
from viewer.motion.graph.graph import STAND


@dataclass(frozen=True, eq=False)
class Memory:
    first_hub: int = STAND  # that path 1 is at
    thought: Thought | None = None  # behind the step, if it was planned for a goal
