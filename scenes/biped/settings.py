"""The biped's settings."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from scenes.biped.events import MOST_DROP, MOST_SLOPE, Event, parse_event, written
from scenes.biped.simbicon.options import SimbiconOptions
from scenes.biped.sok.options import SokOptions
from scenes.biped.tracking.options import TrackingOptions
from viewer.avatar.settings import AvatarSettings
from viewer.errors import UserError
from viewer.motion.take import SKELETON_SUFFIXES
from viewer.scene.settings import FRAME_RATE, TAKE_FILE, Auto, option

MOST_EVENTS = 20_000
ControllerName = Literal["simbicon", "tracking", "sok"]


@dataclass(frozen=True, kw_only=True)
class BipedSettings(SokOptions, TrackingOptions, SimbiconOptions, AvatarSettings):
    controller: ControllerName | Auto = option(
        "auto",
        "SIMBICON's gaits, its tracking of mocap, or Sok et al.'s; auto tracks if there is a take",
        rebuilds=True,
    )
    planar: bool = option(False, "hold the body to one upright plane", rebuilds=True)
    motion: Path | None = option(None, "a mocap walk to follow", suffixes=SKELETON_SUFFIXES, **TAKE_FILE)
    motion_fps: float | Auto = option(
        "auto", "the take's frame rate, if its file is wrong", **FRAME_RATE, rebuilds=True, belongs_to="motion"
    )
    events: tuple[str, ...] = option((), "what was done and when, such as '4 push 300 0'", metavar="EVENT")
    slope: float = option(6.0, "of the next hill", limits=(1, MOST_SLOPE), unit="deg", step=0.1)
    drop: float = option(0.1, "of the next steps", limits=(0.02, MOST_DROP), unit="m")
    centre_of_mass: bool = option(False, "draw the centre of mass, its trail, and the point under it")
    contacts: bool = option(False, "draw the ground's push on each foot", label="Contact forces")
    torques: bool = option(False, "draw each motor's torque")
    explain: bool = option(True, "show the controller's current state", label="State")
    captions: bool = option(True, "show the controller's name")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.events) > MOST_EVENTS:
            raise UserError(f"A run may have {MOST_EVENTS:,} events. Rewind, or clear them.")
        self.parsed_events()

    @property
    def controller_name(self) -> ControllerName:
        return self.controller if self.controller != "auto" else "tracking" if self.motion else "simbicon"

    def parsed_events(self) -> list[Event]:
        return sorted(map(parse_event, self.events), key=lambda event: event.time)

    def recorded(self, event: Event) -> Self:
        """One after a rewind discards those that were to come. A slider's replaces its own of the same moment."""
        new = parse_event(line := written(event))

        def stays(old: Event) -> bool:
            is_revised = type(old) is type(new) and vars(old).get("parameter") == vars(new).get("parameter")
            return old.time < new.time or (old.time == new.time and not is_revised)

        return replace(self, events=(*(kept for kept in self.events if stays(parse_event(kept))), line))
