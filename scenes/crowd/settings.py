"""The crowd's settings."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scenes.crowd.lettering import normalise_word
from scenes.crowd.scenario import MAX_PEOPLE, ScenarioEdit
from viewer.errors import UserError
from viewer.scene.settings import LIBRARY_FOLDER, Settings, option
from viewer.storage.files import MEGABYTE, read_text

DemoName = Literal["arrivals", "theatre", "boxes", "town", "formation"]
PointerTool = Literal["move", "add people", "add obstacles", "remove"]
SCENARIO_SUFFIXES = (".toml", ".wkt")
MAX_EDITS, MAX_WORDS = 5000, 8

_SCENARIO_KEY = re.compile(r"""^\W*(floor\W*=|people\W*[\]=]|format\W*=\W*beatstage-scenario)""", re.MULTILINE)


def is_scenario(path: Path) -> bool:
    """Whether a file is a floor plan or a scenario. Setups and shows are TOML too, so its keys decide."""
    try:
        return path.suffix.lower() == ".wkt" or bool(_SCENARIO_KEY.search(read_text(path, 50 * MEGABYTE)))
    except UserError:
        return False


@dataclass(frozen=True)
class CrowdSettings(Settings):
    """Which crowd is planned, and what is drawn of it."""

    demo: DemoName = option("arrivals", "the built-in scenario that plays when there is no file", rebuilds=True)
    scenario: Path | None = option(
        None,
        "who goes where, as TOML; or a bare WKT floor plan; or the name of a demo",
        suffixes=SCENARIO_SUFFIXES,
        claims=is_scenario,
        reader="scenes.crowd.formats:describe",
        or_name_in="demo",
        rebuilds=True,
    )
    words: str = option(
        "Hello, beat, stage, dance", "what the formation spells, with commas between", metavar="TEXT", rebuilds=True
    )
    edits: tuple[str, ...] = option(
        (), "changes to the scenario, as a setup lists them", metavar="EDIT", rebuilds=True, belongs_to="scenario"
    )
    library: Path | None = option(
        None,
        "a folder of mocap, locomotion or built-in; by default locomotion, once it is fetched",
        libraries=("locomotion",),
        **LIBRARY_FOLDER,
    )
    epsilon: float = option(
        0.3, "the gap within which two motions are joined; less is slower", limits=(0.02, 1), unit="m", rebuilds=True
    )

    follow: int = option(
        0, "whom the camera follows, from 1; 0 is nobody", limits=(0, MAX_PEOPLE), belongs_to="scenario"
    )
    tool: PointerTool = option("move", "what the pointer does in the picture", label="Pointer")
    goals: bool = option(True, "mark each person's next goal")
    paths: bool = option(False, "draw where people walk")
    roadmap: bool = option(False, "draw the roadmap")
    waypoints: bool = option(False, "draw the waypoints that the roadmap gave")
    motions: bool = option(False, "draw the forward and backward motions, as they were before they were joined")
    captions: bool = option(True, "show the title, the count of goals and the legend")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.edits) > MAX_EDITS:
            raise UserError(f"There may be {MAX_EDITS:,} edits. Save the scenario, and edit that.")
        if not 0 < (count := len(self.parse_words())) <= MAX_WORDS:
            raise UserError(f"words has {count} words. Give from 1 to {MAX_WORDS}, with commas between.")
        self.parse_edits()

    @property
    def is_formation(self) -> bool:
        return self.scenario is None and self.demo == "formation"

    def parse_words(self) -> list[str]:
        return [normalise_word(word) for word in self.words.split(",") if word.strip()]

    def parse_edits(self) -> list[ScenarioEdit]:
        return [ScenarioEdit.parse(text) for text in self.edits]
