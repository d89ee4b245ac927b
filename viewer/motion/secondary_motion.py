"""Secondary motion by rule: follow-through, the head's focus, the wind-up of a spin, and the collar bones.

The rig's `controls` are added to in place. `hands` (frames, 2, 3) are the wrists in the upper chest's space.
"""

from functools import cache

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns, smoothstep, upper_envelope
from viewer.motion.control_rig import CENTIMETRE, RigControls
from viewer.motion.humanoid import BONE, HUMANOID, SIDES

SPRING_FREQUENCY, SPRING_DAMPING = 2.6, 0.48  # hertz, and the ratio: one overshoot shows, and no second
SPRING_SHARE = 0.6  # of a part's motion that goes through the spring. The rest keeps a hit sharp.
SPIN_RATES = (3.5, 8.0)  # radians a second, over which a turn becomes a spin
WIND_UP_SECONDS = 0.27  # by which a spin's preparation comes before it, and its recovery after
WIND_UP, PLIE = 26.0, 9.0  # degrees that the chest twists against a spin, and centimetres that the knees give
GAZE_LEAD = 0.13  # seconds by which the head goes before a reach
MAX_GAZE = (32.0, 55.0)  # degrees from the chest, up and sideways
NOD, NOD_LAG = 9.0, 0.13  # the most degrees that the head drops after the body has, and the seconds by which it follows
HARD_LANDING = 0.6  # metres a second, at which it drops by three quarters of that
SHRUG = 8.0  # degrees by which a collar bone rises with a raised hand, and again in a quick fall

_UPPER_ARMS = [BONE[f"{side}UpperArm"] for side in SIDES]
_SHOULDERS = HUMANOID.rest_positions[_UPPER_ARMS] - HUMANOID.rest_positions[BONE["upperChest"]]


def follow_through(values: np.ndarray, fps: float, lag: float = 0) -> np.ndarray:
    """`values` (frames, count) as a damped spring follows them: `lag` seconds late, and a little past each stop."""
    return scipy.ndimage.convolve1d(values, _spring_response(fps, lag), axis=0, mode="nearest")


def add_wind_ups(controls: RigControls, fps: float) -> None:
    """Sinks and twists the other way before each spin, and sinks again after it as the chest swings past."""
    rates = gaussian_smooth(np.gradient(np.radians(controls["turn"]), axis=0) * fps, 0.06 * fps)
    slow, quick = SPIN_RATES
    spins = gaussian_smooth(np.sign(rates) * smoothstep((np.abs(rates) - slow) / (quick - slow)), 0.08 * fps)
    coming, gone = (_delayed(spins, sign * WIND_UP_SECONDS * fps)[:, 0] for sign in (-1, 1))
    sinking = (np.abs(coming) + np.abs(gone)) * (1 - np.abs(spins[:, 0])) ** 2
    controls["shift"][:, 1] -= PLIE * sinking * smoothstep(1.5 + controls["shift"][:, 1] / 14)  # unless it is low
    keyed = upper_envelope(np.abs(controls["chest"][:, 1]), WIND_UP_SECONDS * fps / 2)  # which may wind up already
    twist = np.maximum(WIND_UP - keyed, 0) * (0.5 * gone - coming)
    controls["chest"][:, :2] += np.stack([PLIE * sinking, twist], axis=-1)
    controls["head"][:, 1] += WIND_UP * (gone - coming)  # it spots: the last to leave, and the first to arrive


def add_focus(controls: RigControls, hands: np.ndarray, attention: np.ndarray, fps: float) -> None:
    """Turns the head to a coming reach, by `attention` (frames,) from 0 to 1, and nods it after a landing."""
    arms = hands - _SHOULDERS
    is_long, is_lifted = smoothstep((quat.length(arms) - 0.38) / 0.12), smoothstep((arms[..., 1] + 0.3) / 0.25)
    reaching = is_long * is_lifted
    left, up, _ = np.moveaxis(quat.normalise(arms), -1, 0)
    looks = np.stack([-up, left], axis=-1) * MAX_GAZE + (controls["chest"] - controls["head"])[:, None, :2]
    turns = (looks * reaching[..., None]).sum(axis=1) / np.maximum(reaching.sum(axis=1, keepdims=True), 1)
    controls["head"][:, :2] += attention[:, None] * _delayed(gaussian_smooth(turns, 0.09 * fps), -GAZE_LEAD * fps)
    falls = _delayed(_fall_speeds(controls, fps)[:, None], NOD_LAG * fps)
    controls["head"][:, :1] += NOD * np.tanh(falls / HARD_LANDING)


def add_shoulders(controls: RigControls, hands: np.ndarray, fps: float) -> None:
    """Moves the collar bones with each hand, with the spine's curve and against a bounce. CMU captured none to fit."""
    bend, fall = controls["chest"][:, 0] - controls["pelvis"][:, 0], _fall_speeds(controls, fps)
    for (side, sign), arm in zip(SIDES.items(), (hands - _SHOULDERS).swapaxes(0, 1), strict=True):
        out, up, forward = gaussian_smooth(arm * (sign, 1, 1), 0.04 * fps).T
        rise = SHRUG * (smoothstep((up + 0.4) / 0.7) + np.tanh(fall))
        reach = 14 * (forward - 0.15) - 7 * np.tanh(3 * out) + 0.22 * bend  # degrees forward
        controls[f"{side}_shoulder"] += np.stack([rise, reach], axis=-1)


@cache
def _spring_response(fps: float, lag: float) -> np.ndarray:
    """The impulse response of `follow_through`, with time 0 in the middle."""
    rate, reach = 2 * np.pi * SPRING_FREQUENCY, round(1.5 * fps / SPRING_FREQUENCY)
    times = np.arange(-reach, reach + 1) / fps
    since = np.maximum(times, 0)
    response = np.exp(-SPRING_DAMPING * rate * since) * np.sin(rate * np.sqrt(1 - SPRING_DAMPING**2) * since)
    response *= SPRING_SHARE / response.sum()
    response[reach] += 1 - SPRING_SHARE
    response = np.interp(times - lag + response @ times, times, response, right=0)
    return response / response.sum()


def _fall_speeds(controls: RigControls, fps: float) -> np.ndarray:
    """How fast (frames,) the hips go down, in metres a second."""
    return gaussian_smooth(-np.gradient(controls["hips"][:, 1]) * CENTIMETRE * fps, 0.04 * fps)


def _delayed(values: np.ndarray, delay: float) -> np.ndarray:
    """`values` (frames, count) as they were `delay` frames before."""
    frames = np.arange(len(values))
    return interpolate_columns(frames - delay, frames, values)
