"""The biped's settings, and the options of `beatstage search-gait`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from scenes.biped.events import MAX_DROP, MAX_SLOPE, BipedEvent, format_event, parse_event
from viewer.avatar.settings import AvatarSettings
from viewer.errors import UserError
from viewer.file_kinds import SKELETON_SUFFIXES
from viewer.scene.settings import FRAME_RATE_OPTION, SEEDS, TAKE_FILE, Auto, option

MAX_EVENTS = 20_000
ControllerName = Literal["simbicon", "tracking", "sok"]
SokStage = Literal["raw", "rectified", "learned"]


@dataclass(frozen=True, kw_only=True)
class BipedSettings(AvatarSettings):
    """The scene's settings. Only SIMBICON reads `gait` and `gait_file`, tracking `learning`, and Sok's `stage`."""

    gait: str = option(
        "beat", "the gait that it starts in, such as walk or run; `beat` steps to the song", rebuilds=True
    )
    gait_file: Path | None = option(
        None,
        "a gait that was saved, to start in instead",
        suffixes=(".gait",),
        reader="scenes.biped.simbicon.gait:read_gait",
        rebuilds=True,
    )
    learning: bool = option(True, "the tracking controller starts with feedback error learning on", rebuilds=True)
    stage: SokStage = option(
        "learned", "what the sok controller follows: the clip, the corrected clip, or what it learned", rebuilds=True
    )
    controller: ControllerName | Auto = option(
        "auto",
        "SIMBICON's gaits, its tracking of mocap, or Sok et al.'s; auto tracks if there is a take",
        rebuilds=True,
    )
    planar: bool = option(False, "hold the body to one upright plane", rebuilds=True)
    motion: Path | None = option(None, "a mocap walk to follow", suffixes=SKELETON_SUFFIXES, **TAKE_FILE)
    motion_fps: float | Auto = option(
        "auto", "the take's frame rate, if its file is wrong", **FRAME_RATE_OPTION, rebuilds=True, belongs_to="motion"
    )
    events: tuple[str, ...] = option((), "what was done and when, such as '4 push 300 0'", metavar="EVENT")
    slope: float = option(6.0, "of the next hill", limits=(1, MAX_SLOPE), unit="deg", step=0.1)
    drop: float = option(0.1, "of the next steps", limits=(0.02, MAX_DROP), unit="m")
    centre_of_mass: bool = option(False, "draw the centre of mass, its trail, and the point under it")
    contacts: bool = option(False, "draw the ground's push on each foot", label="Contact forces")
    torques: bool = option(False, "draw each motor's torque")
    explain: bool = option(True, "show the controller's current state", label="State")
    captions: bool = option(True, "show the controller's name")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.events) > MAX_EVENTS:
            raise UserError(f"A run may have {MAX_EVENTS:,} events. Rewind, or clear them.")
        self.parse_events()

    @property
    def controller_name(self) -> ControllerName:
        """`controller`, with "auto" resolved."""
        return self.controller if self.controller != "auto" else "tracking" if self.motion else "simbicon"

    def parse_events(self) -> list[BipedEvent]:
        """The events, in order of time."""
        return sorted(map(parse_event, self.events), key=lambda event: event.time)

    def with_event(self, event: BipedEvent) -> Self:
        """Adds an event and discards all later ones. It replaces one of the same time, kind and parameter."""
        new = parse_event(new_line := format_event(event))

        def is_kept(old: BipedEvent) -> bool:
            is_replaced = type(old) is type(new) and vars(old).get("parameter") == vars(new).get("parameter")
            return old.time < new.time or (old.time == new.time and not is_replaced)

        return replace(self, events=(*(line for line in self.events if is_kept(parse_event(line))), new_line))


@dataclass(frozen=True)
class GaitSearchOptions:
    """The flags of `beatstage search-gait`, which `scenes.biped.simbicon.search` carries out."""

    start: tuple[Path, ...] = option(
        (), "a gait's file or name; paper-walk and the like are the paper's", metavar="GAIT"
    )
    out: Path | None = option(None, "the gait to write, such as sturdy.gait")
    planar: bool = option(False, "for a planar body, if a name would suit either")
    speed: float = option(1.0, "metres a second that it should go at", limits=(-3, 6))
    cruise: bool = option(False, "it holds that speed by feedback, as it does when it is steered")
    hardship: float = option(1.0, "its pushes, steps and slopes, as a share of the paper's", limits=(0, 3))
    grace: float = option(0.0, "how much it should look like an easy, upright walk", limits=(0, 10))
    faith: float = option(0.2, "how near it should stay to the start", limits=(0, 10))
    flight: float = option(0.0, "the least share of its time in the air, for a run or a hop", limits=(0, 0.8))
    tempo: float | Auto = option("auto", "steps a minute, for a gait that keeps the song's beat", limits=(70, 180))
    switches: bool = option(False, "it must also switch to the walk and back")
    generations: int = option(40, "of 14 gaits each", limits=(0, 100_000))
    daring: float = option(0.6, "how far the first tries are from the start; more if all fall", limits=(0.05, 5))
    seed: int = option(0, "picks the gaits that are tried, and their disturbances", limits=(0, SEEDS - 1))
