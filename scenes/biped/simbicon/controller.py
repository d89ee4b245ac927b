"""SIMBICON as the scene's controller: its start, its overlay of the state machine, and its panel."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scenes.biped.body import FOOT_LINKS, PELVIS
from scenes.biped.controller import Controller
from scenes.biped.events import Switch, Tune
from scenes.biped.physics import TICK_RATE, Physics
from scenes.biped.rollout import FallError, Rollout
from scenes.biped.settings import BipedSettings
from scenes.biped.simbicon.gait import BEAT, WALK, Gait, behaviour_of, limits_of, starting_gaits, write_gait
from scenes.biped.simbicon.policy import CONTACT_TIMEOUT, NO_TIMING_ERROR, SimbiconPolicy
from scenes.biped.state import Command, Snapshot
from viewer.kit.diagrams import CORAL, CYAN, GOLD, MUTED, WHITE, Card, Drawing, fade
from viewer.math.ground import to_ground
from viewer.progress import Progress, no_progress
from viewer.scene.panel import Choice, Control, Note, PanelItem, SaveAsButton, Slider

SET_OFF_DURATION, SETTLE_DURATION = 1.2, 4.0  # simulated before the first frame, in seconds
BEAT_TOLERANCE, TIMING_CHART_RANGE = 70.0, 200.0  # milliseconds
TYPICAL_DESCENT = 0.25  # seconds in which the bar fills, for a state that waits for the foot


class SimbiconController(Controller):
    """Offers each gait as a behaviour, starting with `first`."""

    title, paper = "SIMBICON", "Yin, Loken and van de Panne, 2007"
    policy: SimbiconPolicy

    def __init__(self, gaits: dict[str, Gait], first: str, planar: bool) -> None:
        self.policy, self.planar = SimbiconPolicy(gaits), planar
        names = list(dict.fromkeys(map(behaviour_of, gaits)))
        index = names.index(behaviour_of(first))
        self.behaviours = names[index:] + names[:index]

    def start(self, physics: Physics, time: float, command: Command) -> np.void:
        """Starts in mid-stride, since a slow gait staggers as it sets off; or standing, if it falls on the way."""
        first = replace(command, behaviour=WALK, tuning=(), velocity=None) if command.behaviour == BEAT else command
        tick = round((time - (SET_OFF_DURATION + SETTLE_DURATION)) * TICK_RATE)
        try:
            rollout, _ = Rollout.start(self.policy, self.planar, first, tick).advance(SET_OFF_DURATION)
            rollout, _ = replace(rollout, command=command).advance(SETTLE_DURATION)
        except FallError:
            return self.policy.start(physics, time, command)
        rollout.restore(physics)
        physics.translate(-complex(to_ground(physics.body.positions[PELVIS])))
        rollout.memory["timing_errors"] = NO_TIMING_ERROR
        return rollout.memory

    def draw_state(self, now: Snapshot) -> Drawing:
        """The state machine, the feedback's d and v, and the footfalls against the beat."""
        drawing, memory, gait = Drawing(), now.memory, self.policy.gait(now.memory, now.command)
        card = drawing.card(_label(behaviour_of(self.policy.gait_name(memory))))
        _draw_state_machine(card, gait, now)
        heading, hips = np.exp(1j * memory["yaw"]), complex(to_ground(now.root_position))
        ankle = complex(to_ground(now.link_positions[FOOT_LINKS[int(memory["stance"])]]))
        card.legend(CYAN, "Hips ahead of ankle, d", f"{((hips - ankle) / heading).real:+.2f} m")
        card.text("     Their speed, v", f"{(to_ground(now.root_velocity) / heading).real:+.2f} m/s")
        if not len(now.slabs):  # these are drawn on level ground
            drawing.strokes(ankle, hips, CYAN, 0.025)
            drawing.dots(hips, CYAN, 0.035)
            if now.command.velocity:
                drawing.arrow(hips, hips + now.command.velocity, fade(WHITE, 0.8), 0.04)
        if gait.tempo and len(now.command.beats) > 1:
            _draw_timing(drawing.card("Footfalls"), 1000 * memory["timing_errors"])
        return drawing

    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        """A choice of gait, a button that saves it, and a slider for each of its parameters."""
        gait, behaviour = self.policy.gait(now.memory, now.command), now.command.behaviour

        def save(path: Path) -> BipedSettings:
            write_gait(path, replace(gait, planar=self.planar, made_by=""))
            return settings

        def tune(name: str, value: float) -> BipedSettings:
            return settings.with_event(Tune(now.time, name, value))

        switches = {_label(name): partial(settings.with_event, Switch(now.time, name)) for name in self.behaviours}
        items: list[PanelItem] = [Choice("Gait", _label(behaviour), switches), Control("gait_file")]
        if behaviour_of(self.policy.gait_name(now.memory)) != behaviour:
            return [*items, Note("It changes gait as its feet land.")]
        items.append(SaveAsButton("Save this gait", f"{behaviour}.gait", save))
        last_state = None
        for name, value, details in gait.parameters(self.planar):
            state, _, key = name.rpartition(".")
            if state != last_state:
                last_state = state
                items.append(Note(f"State {state}" if state else "In every state"))
            label = f"{_label(key)} {state}".strip()
            items.append(Slider(label, value, limits_of(details), partial(tune, name), details.help))
        return items


def prepare(settings: BipedSettings, progress: Progress = no_progress) -> SimbiconController:
    """The controller with the shipped gaits, and with the user's file or the paper's gait if one is named."""
    return SimbiconController(*starting_gaits(settings.gait_file, settings.gait, settings.planar))


def _draw_state_machine(card: Card, gait: Gait, now: Snapshot) -> None:
    """A box for each state, numbered as in the paper: the left foot's step, and then the right's."""
    memory, count = now.memory, len(gait.states)
    current = int(memory["state"]) + count * (1 - int(memory["stance"]))
    duration = memory["state_end"] - memory["state_start"]
    done = (now.time - memory["state_start"]) / (duration if duration < CONTACT_TIMEOUT - 1e-6 else TYPICAL_DESCENT)
    chart = card.chart(26, (0, 2 * count), (0, 1))
    for index in range(2 * count):
        chart.box((index + 0.03, index + 0.97), (0, 1), fade(GOLD, 0.3) if index == current else fade(WHITE, 0.08))
    chart.box((current + 0.03, current + 0.03 + 0.94 * min(max(done, 0), 1)), (0, 1), fade(GOLD, 0.45))
    for index in range(2 * count):
        chart.label(str(index), index + 0.5, 0.5, WHITE if index == current else MUTED)
    is_timed = gait.states[current % count].seconds is not None
    card.text(f"{('Left', 'Right')[current // count]} foot", f"for {duration:.2f} s" if is_timed else "until it lands")


def _draw_timing(card: Card, errors: np.ndarray) -> None:
    """A chart of the footfalls' timing errors, which are in milliseconds, the latest first."""
    ages = np.flatnonzero(errors < 1000 * NO_TIMING_ERROR)
    chart = card.chart(64, (len(errors) - 0.4, -0.6), (-TIMING_CHART_RANGE, TIMING_CHART_RANGE))
    chart.box(chart.xs, (-BEAT_TOLERANCE, BEAT_TOLERANCE), fade(GOLD, 0.14))
    chart.line(chart.xs, (0, 0), fade(GOLD, 0.6), 1)
    is_on_beat = np.abs(errors[ages]) <= BEAT_TOLERANCE
    chart.dots(ages[is_on_beat], errors[ages[is_on_beat]], WHITE, 3.5)
    chart.dots(ages[~is_on_beat], errors[ages[~is_on_beat]], CORAL, 4, outline=2)
    card.text("After the beat", f"{errors[0]:+.0f} ms" if len(ages) else "")


def _label(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").capitalize()
