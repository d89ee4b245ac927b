"""A controller, and the replay of its latest run."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from scenes.biped.controller import Controller
from scenes.biped.events import Event
from scenes.biped.settings import BipedSettings
from scenes.biped.simulation import Simulation, tick_of
from scenes.biped.snapshot import Snapshot
from viewer.music.beats import NO_BEATS, Beats
from viewer.playback.replay import Replay
from viewer.progress import Progress


@dataclass(frozen=True, eq=False)
class Trial:
    simulation: Simulation
    replay: Replay

    def at(self, time: float, promptly: bool = False) -> Snapshot:
        return self.simulation.snapshot(self.replay.at(time, promptly), max(time, 0))


class Lab:
    """It outlives each edit, and keeps whatever the edit leaves true of the run."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self._latest: Trial | None = None

    @classmethod
    def prepare(cls, settings: BipedSettings, progress: Progress) -> "Lab":
        controller = import_module(f"scenes.biped.{settings.controller_name}.controller").prepare(settings, progress)
        progress("Compiling the simulation", 0)
        cls(controller).trial().at(0.1)
        return cls(controller)

    def trial(self, events: Sequence[Event] = (), beats: Beats = NO_BEATS) -> Trial:
        simulation, old = Simulation(self.controller, events, beats), self._latest
        if old and old.simulation.asked_at(0).beats is beats:
            pairs = zip([*old.simulation.events, None], [*events, None], strict=False)
            changed = next(([was, now] for was, now in pairs if was is not now and was != now), [])
            if not changed:
                return old
            if (tick := tick_of(min(event.time for event in changed if event))) > 0:
                self._latest = Trial(simulation, old.replay.branch(simulation, tick - 1))
                return self._latest
        self._latest = Trial(simulation, Replay(simulation, 0))
        return self._latest
