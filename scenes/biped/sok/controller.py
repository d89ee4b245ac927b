"""Sok, Kim and Lee's three stages as the scene's controller: their preparation, their overlay and their panel."""

from dataclasses import replace
from functools import partial

import numpy as np

from scenes.biped.controller import Controller
from scenes.biped.events import Switch
from scenes.biped.physics import TICK_RATE
from scenes.biped.settings import BipedSettings, SokStage
from scenes.biped.simulation import SimulationCache
from scenes.biped.sok.learning import BIN_EDGES, PlanarMotion
from scenes.biped.sok.planar import ACTION_SIZE, FRAGMENT_DURATION, HEIGHT, TRAVEL, clip_from_poses
from scenes.biped.sok.policy import BACKWARDS, GAITS, LOG_TIMES, RUN, STAND, WALK, SokPolicy, find_skill, shipped_skills
from scenes.biped.sok.take import TakeTrainer, read_planar_take
from scenes.biped.state import Snapshot
from viewer.kit.diagrams import CORAL, CYAN, GOLD, LIME, MUTED, VIOLET, WHITE, Card, Drawing, fade
from viewer.math import quaternions as quat
from viewer.progress import Progress, no_progress
from viewer.scene.panel import Choice, Control, Note, PanelItem

TOUR = ((WALK, 6), (RUN, 10), (WALK, 2), (STAND, 8), (BACKWARDS, 3), (STAND, 4))  # each gait, and its steps
OPEN_LOOP_DURATION = 60.0  # of the raw and rectified stages, before feedback takes over, in seconds
STAGE_LABELS = {"raw": "Raw clip", "rectified": "Rectified clip", "learned": "Learned controller"}
STAGE_NOTES = {
    "raw": "The servos aim at the clip's own angles, which no real body could follow.",
    "rectified": "The servos aim at the clip plus a displacement. They feel no loss of balance, so try a push.",
    "learned": "The displacement is chosen from the body's state, 20 times a second.",
}

GHOST_X, GHOST_LAG = 0.4, 1.05  # metres beyond the body's plane, and behind the body
GHOST_COLOUR = (0.6, 1.15, 1.3, 1.5)  # past 1, so that it shows against sunlit leaves
DISPLACEMENT_CHART_RANGE, SPEED_CHART_RANGE = 30.0, 1.2  # degrees, and metres a second


class SokController(Controller):
    """Plays a policy's playlist as the behaviour `playlist_name`. The learned stage also offers the four gaits."""

    planar, title, paper = True, "Learned from mocap", "Sok, Kim and Lee, 2007"
    policy: SokPolicy

    def __init__(self, policy: SokPolicy, stage: SokStage, playlist_name: str) -> None:
        self.policy, self.stage = policy, stage
        self.behaviours = (playlist_name, WALK, RUN, STAND, BACKWARDS) if stage == "learned" else (playlist_name,)

    def draw_state(self, now: Snapshot) -> Drawing:
        """The kinematic motion as a ghost, the present skill, the displacement, and the error in speed."""
        drawing, log, has_feedback = Drawing(), now.memory["log"], not self.policy.is_open_loop(now.memory)
        title = "Clip over: now with feedback" if has_feedback and self.stage != "learned" else STAGE_LABELS[self.stage]
        _draw_ghost(drawing, self.policy, now)
        _draw_gaits(drawing.card(title), self.policy, now.memory)
        _draw_displacement(drawing.card("Displacement"), np.degrees(log[:, :3]))
        if has_feedback:
            _draw_speed_error(drawing.card("Recovery"), log[:, 3])
        return drawing

    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        """A choice of stage, and of behaviour if there are several."""
        items: list[PanelItem] = [Control("stage", menu=STAGE_LABELS), Note(STAGE_NOTES[self.stage])]
        switches = {name.capitalize(): partial(settings.with_event, Switch(now.time, name)) for name in self.behaviours}
        if len(switches) > 1:
            items.append(Choice("Behaviour", now.command.behaviour.capitalize(), switches))
        return items


def prepare(settings: BipedSettings, progress: Progress = no_progress) -> SokController:
    """The controller for the settings' stage, on their take or else on a tour of the built-in gaits."""
    stage, name = settings.stage, "take" if settings.motion else "tour"
    if path := settings.motion:
        take = read_planar_take(path, None if settings.motion_fps == "auto" else settings.motion_fps)
        policy = TakeTrainer(path, take, settings.seed).train(stage, progress)
    else:
        skills = shipped_skills("learned" if stage == "learned" else "rectified")
        policy = SokPolicy(skills, tuple(find_skill(skills, gait, gait) for gait, steps in TOUR for _ in range(steps)))
    if stage == "raw":
        fragments = round(OPEN_LOOP_DURATION / FRAGMENT_DURATION)
        policy = replace(policy, open_loop_actions=np.zeros((fragments, ACTION_SIZE)))
    elif stage == "rectified":
        policy = replace(policy, open_loop_actions=_record_actions(SokController(policy, stage, name), progress))
    return SokController(policy, stage, name)


def _record_actions(controller: SokController, progress: Progress) -> np.ndarray:
    """The actions of an undisturbed run. Balance magnifies rounding, so they work only on the machine that ran it."""
    run, actions = SimulationCache(controller).run(), {}
    for tick in range(round(OPEN_LOOP_DURATION * TICK_RATE)):
        progress("Recording the displacement", tick / (OPEN_LOOP_DURATION * TICK_RATE))
        if (now := run.at((tick + 0.5) / TICK_RATE)).has_fallen:
            break
        if now.memory["tick"]:
            actions[now.memory["fragment_count"]] = now.memory["action"]
    return np.array([*actions.values()])


def _draw_ghost(drawing: Drawing, policy: SokPolicy, now: Snapshot) -> None:
    pose = policy.motion_pose(now.memory, (now.time * TICK_RATE + 1e-6) % 1)
    pose[HEIGHT] += now.memory["ghost_floor"]
    pose[TRAVEL] = now.root_position[2] + now.memory["ghost_lead"] - GHOST_LAG
    drawing.ghosts(clip_from_poses(pose[None], GHOST_X).world_pose(), GHOST_COLOUR)
    drawing.label("The clip", np.array([GHOST_X, pose[HEIGHT], pose[TRAVEL]]) + 0.9 * quat.Y, CYAN)


def _draw_gaits(card: Card, policy: SokPolicy, memory: np.void) -> None:
    """A row of the gaits, with a mark that crosses from one to the next during a transition, and a progress bar."""
    motion = policy.skill(memory).motion
    done, is_take = memory["fragment"] / len(motion), policy.is_in_take(memory)
    chart = card.chart(26, (0, len(GAITS)), (0, 1))
    if not is_take:
        left = np.interp(done, (0, 1), [GAITS.index(motion.source), GAITS.index(motion.sink)])
        chart.box((left + 0.02, left + 0.98), (0, 1), fade(CORAL if motion.catch_direction else GOLD, 0.45))
    for index, gait in enumerate(GAITS):
        is_active = gait in (motion.source, motion.sink) and not is_take
        chart.label(gait.removesuffix("wards").capitalize(), index + 0.5, 0.5, WHITE if is_active else MUTED)
    card.bar("The take" if is_take else _label(motion), done, f"{done * len(motion) * FRAGMENT_DURATION:.1f} s", CYAN)


def _label(motion: PlanarMotion) -> str:
    if motion.catch_direction:
        return "Steps to catch itself"
    return (motion.source if motion.source == motion.sink else f"{motion.source} to {motion.sink}").capitalize()


def _draw_displacement(card: Card, degrees: np.ndarray) -> None:
    """A curve for each joint of the left leg, from `degrees` (LOG_TIMES, 3), the latest first."""
    chart = card.chart(72, (LOG_TIMES[-1], 0), (-DISPLACEMENT_CHART_RANGE, DISPLACEMENT_CHART_RANGE))
    for joint, colour, curve in zip(("hip", "knee", "ankle"), (GOLD, VIOLET, LIME), degrees.T, strict=True):
        chart.line(LOG_TIMES, curve, colour)
        card.legend(colour, f"Left {joint}", f"{round(curve[0]):+d}°")


def _draw_speed_error(card: Card, errors: np.ndarray) -> None:
    """The error in speed, over the nominal bin's band. Outside that, the policy acts on what it learned from pushes."""
    chart, limit = card.chart(56, (LOG_TIMES[-1], 0), (-SPEED_CHART_RANGE, SPEED_CHART_RANGE)), min(np.abs(BIN_EDGES))
    chart.box(chart.xs, (-limit, limit), fade(GOLD, 0.14))
    chart.line(LOG_TIMES, errors, WHITE)
    is_outside = np.abs(errors) > limit
    chart.dots(LOG_TIMES[is_outside], errors[is_outside], CORAL, 2.5)
    card.text(("Too fast" if errors[0] > 0 else "Too slow") if is_outside[0] else "On course", f"{errors[0]:+.2f} m/s")
