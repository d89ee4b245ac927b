"""Picks the quality that holds the frame rate."""

from statistics import median

STEPS = (("high", 1.0), ("medium", 1.0), ("low", 1.0), ("low", 0.75), ("low", 0.55), ("low", 0.4))
"""Quality levels, and the share of the picture's width and height at which models are drawn."""

GOOD_FPS = 45
LEAST_FPS = 27  # fewer pixels is a last resort, which a 30 Hz screen must not bring on
WINDOW = 1.5  # seconds of frames behind each decision
SETTLING_FRAMES = 3  # ignored after a change, while shaders compile


class Governor:
    """It steps down when frames are slow, and tries from the top again when the load changes."""

    def __init__(self, software: bool) -> None:
        self._top = 2 if software else 0
        self._load: object = None
        self._go_to(self._top)

    @property
    def step(self) -> tuple[str, float]:
        return STEPS[self._index]

    def observe(self, seconds: float, load: object) -> None:
        """`seconds` is how long a frame took, and `load` what it depended on, such as the scene and the size."""
        if load != self._load:
            self._load = load
            self._go_to(self._top)
        self._times.append(seconds)
        settled = self._times[SETTLING_FRAMES:]
        if sum(settled) > WINDOW and len(settled) >= 3:
            self._go_to(self._index + self._change(median(settled)))

    def _change(self, seconds: float) -> int:
        name, detail = self.step
        if seconds > 1 / (LEAST_FPS if name == "low" else GOOD_FPS):
            return int(self._index < len(STEPS) - 1)
        # Something else may have had the processor. Go back if there is time for every pixel of the step above.
        return -1 if detail < 1 and seconds * (STEPS[self._index - 1][1] / detail) ** 1.2 < 1 / LEAST_FPS else 0

    def _go_to(self, index: int) -> None:
        self._index, self._times = index, list[float]()
