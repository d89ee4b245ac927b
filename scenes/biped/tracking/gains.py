"""The tracking policy's feedback gains and offsets, which keep the body up while it follows a take."""

import tomllib
from typing import NamedTuple

from viewer.storage.folders import ASSETS

SLOW_WALK_CV = 0.3  # what a slowed walk adds to cv, extrapolated to a standstill
GAINS_FILE = ASSETS / "biped" / "tracking" / "gains.toml"


class TrackingGains(NamedTuple):
    """The gains, in radians, metres and seconds. `GAIN_RANGES` says what each does.

    A d or a v is the paper's, less the take's own at that phase. The names are the sliders' labels, and are stored in
    `tune` events. The defaults are where `tools.fit_tracking_gains` starts.
    """

    cd: float = 0.15
    cv: float = 0.2
    side_cd: float = 0.15
    side_cv: float = 0.38
    ankle_cd: float = 0.5
    ankle_cv: float = 0.1
    side_ankle_cd: float = 1.2
    side_ankle_cv: float = 0.4
    hurry: float = 1.1
    side_hurry: float = 0.2
    foresight: float = 0.06
    reach: float = -0.06
    width: float = 0.0
    lift: float = 0.04
    clearance: float = 0.035
    hold: float = 2.8
    descent: float = 0.68
    press: float = 0.01
    straighten: float = 0.25
    knee_sag: float = 2.0
    ankle_sag: float = 3.0
    give: float = 0.13
    brace: float = 0.19
    point: float = 0.0
    spring: float = 0.25
    push: float = 0.35
    push_cv: float = 0.3
    grip: float = 0.8
    twist_stiffness: float = 220.0
    hip_stiffness: float = 600.0
    knee_stiffness: float = 500.0
    ankle_stiffness: float = 220.0


class _Range(NamedTuple):
    """A gain's limits, and its slider's tooltip."""

    minimum: float
    maximum: float
    scale: float  # a noticeable change, which scales the search's steps
    help: str


GAIN_RANGES = {
    "cd": _Range(0, 2, 0.2, "The swing leg reaches further, for each metre that the body is too far ahead"),
    "cv": _Range(0, 1, 0.08, "And for each metre a second that it is too fast"),
    "side_cd": _Range(-0.3, 2, 0.12, "As cd, sideways"),
    "side_cv": _Range(0, 1, 0.04, "As cv, sideways"),
    "ankle_cd": _Range(-0.5, 2, 0.2, "The stance ankle holds back a body that is too far ahead"),
    "ankle_cv": _Range(-0.1, 1.2, 0.12, "And a body that is too fast"),
    "side_ankle_cd": _Range(0, 4, 0.35, "Metres that its pressure shifts sideways, for each that the mass is astray"),
    "side_ankle_cv": _Range(0, 1.5, 0.12, "And for each metre a second"),
    "hurry": _Range(-0.5, 4, 0.4, "The phase runs faster, for each metre that the body is too far ahead"),
    "side_hurry": _Range(-0.2, 3, 0.25, "And for each metre a second that it falls towards the swing foot"),
    "foresight": _Range(-0.1, 0.2, 0.03, "The share of a step by which the swing leg aims ahead of the phase"),
    "reach": _Range(-0.25, 0.25, 0.04, "Radians added to the swing leg's pitch"),
    "width": _Range(-0.1, 0.2, 0.02, "Radians added to its roll, outwards"),
    "lift": _Range(0, 0.06, 0.008, "Metres added to the swing foot's height as it passes"),
    "clearance": _Range(0.01, 0.08, 0.008, "Metres that its toe is kept over the floor"),
    "hold": _Range(0, 4, 0.5, "It is aimed higher by this many times what it sags"),
    "descent": _Range(0.5, 0.95, 0.06, "The share of a step at which it starts to come down"),
    "press": _Range(-0.03, 0.06, 0.008, "Metres taken from it as it lands"),
    "straighten": _Range(0, 1, 0.15, "How nearly its knee is then as straight as the take's, though the hips are low"),
    "knee_sag": _Range(0, 10, 1, "Radians by which the stance knee straightens, for each metre that the hips are low"),
    "ankle_sag": _Range(0, 15, 1.5, "And by which its heel rises, late in the step"),
    "give": _Range(-0.4, 0.5, 0.08, "Radians by which the stance knee is aimed more bent, early in the step"),
    "brace": _Range(-0.1, 0.5, 0.06, "Radians by which it is aimed straighter, to bear the weight"),
    "point": _Range(-0.4, 0.3, 0.06, "Radians by which the stance ankle is aimed down"),
    "spring": _Range(-0.2, 0.9, 0.1, "And further down, late in the step"),
    "push": _Range(-0.3, 1.2, 0.15, "Likewise for the foot behind, as it leaves"),
    "push_cv": _Range(-0.2, 2, 0.25, "And further, for each metre a second that the body is too slow"),
    "grip": _Range(0, 2, 0.2, "How firmly the stance leg is kept from spinning on its heel"),
    "twist_stiffness": _Range(80, 550, 70, "Of the pelvis about the vertical, in newton metres for each radian"),
    "hip_stiffness": _Range(200, 830, 100, "Newton metres for each radian"),
    "knee_stiffness": _Range(150, 800, 80, "Newton metres for each radian"),
    "ankle_stiffness": _Range(40, 500, 50, "Newton metres for each radian"),
}
LATERAL_GAINS = (*(name for name in GAIN_RANGES if name.startswith("side_")), "width", "grip", "twist_stiffness")


def shipped_gains() -> TrackingGains:
    """The gains that `tools.fit_tracking_gains` found for several walks at once, in 3D. They suit a planar body too."""
    return TrackingGains(**tomllib.loads(GAINS_FILE.read_text(encoding="utf-8")))


def tune_gains(gains: TrackingGains, tuning: tuple[tuple[str, float], ...]) -> TrackingGains:
    """Applies the user's changes. A name that is no gain's belongs to another controller, and is ignored."""
    return gains._replace(**{name: float(value) for name, value in tuning if name in GAIN_RANGES}) if tuning else gains


def scale_gains(gains: TrackingGains, speed_scale: float) -> TrackingGains:
    """Adapts the gains to a slowed walk, which has less momentum to carry it over its toes and relies on its steps."""
    if speed_scale >= 1:
        return gains
    return gains._replace(spring=gains.spring * speed_scale**2, cv=gains.cv + SLOW_WALK_CV * (1 - speed_scale))
