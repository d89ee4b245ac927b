"""SIMBICON's gaits: their parameters, the `.gait` file that holds one, and those that come with Beatstage.

Angles are radians, signed as in `scenes.biped.body`. The fields' names are the file's keys and the sliders' labels.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from viewer.errors import UserError, check_range, file_error, quote
from viewer.scene.settings import Option, option
from viewer.storage.documents import DocumentFormat, from_table, to_table
from viewer.storage.folders import ASSETS

FORMAT = DocumentFormat("gait", 1)
GAIT_FOLDER = ASSETS / "biped"
MAX_STATES = 8
BEAT, WALK = "beat", "walk"  # the behaviour that keeps the song's beat, and the gait through which switches pass
PAPER_PREFIX = "paper-"  # of the name of a gait that has the paper's own numbers
SAVED_GAIT = "saved"  # the name of a gait from the user's file
LATERAL_PARAMETERS = ("side_cd", "side_cv", "side_ankle_cv", "width", "sway")  # which a planar body ignores


def _field(default: float | None, help: str, low: float, high: float, step: float = 0.1) -> Any:
    """A field that has a slider and can be searched. `step` is a noticeable change, which scales the search's steps."""
    return option(default, help, limits=(low, high), step=step)


@dataclass(frozen=True)
class GaitState:
    """One state of the finite state machine: target angles, feedback gains and a duration."""

    seconds: float | None = _field(None, "how long it lasts", 0.03, 1, 0.025)  # or else until the foot lands
    cd: float = _field(0.0, "swing hip, for each metre that the hips are ahead of the stance ankle", -1, 4, 0.25)
    cv: float = _field(0.0, "swing hip, for each metre a second", -0.5, 1.5, 0.05)
    torso: float = _field(0.0, "its pitch in the world; forward is negative", -1.2, 0.6, 0.04)
    swing_hip: float = _field(0.0, "the thigh's pitch in the world", -1.2, 2.6)
    swing_knee: float = _field(0.0, "bent is negative", -2.6, 0.2, 0.15)
    swing_ankle: float = _field(0.0, "toes up is positive", -1, 1)
    stance_knee: float = _field(0.0, "bent is negative", -1.6, 0.2, 0.07)
    stance_ankle: float = _field(0.0, "toes up is positive", -1.8, 1, 0.08)


@dataclass(frozen=True, eq=False)
class Gait:
    """The states of one step, and the parameters that they share. The next step is the mirror image."""

    states: tuple[GaitState, ...]
    planar: bool = False  # it was made for a planar body
    tempo: float | None = None  # steps a minute that it was made for, if it keeps to the song's beat
    made_by: str = ""  # the commands that searched for it
    speed: float | None = _field(None, "metres a second that it holds, when it is not steered", -3, 6)
    stiffness: float = _field(300.0, "N m for each radian at the swing hip and the knees", 10, 3000, 50)
    damping: float = _field(30.0, "N m for each radian a second, likewise", 0, 150, 4)
    torso_stiffness: float = _field(1000.0, "with a tenth as much damping", 10, 3000, 120)
    ankle_stiffness: float = _field(300.0, "with a tenth as much damping", 10, 1000, 40)
    ankle_cv: float = _field(0.0, "how much the stance ankle brakes, for each metre a second", -0.2, 1, 0.05)
    reach: float = _field(1.0, "metres from the stance ankle at which a lifted foot comes down at once", 0.1, 1, 0.05)
    side_cd: float = _field(0.5, "as cd, sideways", -0.5, 3, 0.15)
    side_cv: float = _field(0.2, "as cv, sideways", -0.2, 1, 0.04)
    side_ankle_cv: float = _field(0.0, "as ankle cv, sideways", -0.2, 1, 0.05)
    width: float = _field(0.0, "the swing thigh's roll outwards", -0.4, 0.4, 0.03)
    sway: float = _field(0.0, "the torso's roll towards the stance foot", -0.3, 0.3, 0.03)
    arms: float = _field(0.9, "how far they swing, beside the legs", 0, 2)
    elbows: float = _field(0.35, "how far they are bent", 0, 2)

    def __post_init__(self) -> None:
        if not 1 <= len(self.states) <= MAX_STATES:
            raise UserError(f"a gait cannot have {len(self.states)} states. Give it 1 to {MAX_STATES}.")
        for name, value, details in self.parameters():
            check_range(name, value, *limits_of(details))
        if self.tempo is not None:
            check_range("tempo", self.tempo, 40, 300)
            if self.states[0].seconds is None:
                raise UserError("a gait with a tempo stretches its first state. Give that state its seconds.")

    def parameters(self, planar: bool = False) -> Iterator[tuple[str, float, Option]]:
        """Each used parameter's name (like "1.swing_hip"), value and details. `planar` leaves out the lateral ones."""
        owners: dict[str, GaitState | Gait] = {f"{number}.": state for number, state in enumerate(self.states, 1)}
        for prefix, owner in (owners | {"": self}).items():
            for field in fields(owner):
                is_unused = (planar or self.planar) and field.name in LATERAL_PARAMETERS
                if field.metadata and (value := getattr(owner, field.name)) is not None and not is_unused:
                    yield prefix + field.name, value, field.metadata["option"]

    def with_tuning(self, tuning: Iterable[tuple[str, float]]) -> Self:
        """A copy with these parameters changed, each clamped to its limits. Names that it lacks are ignored."""
        limits = {name: limits_of(details) for name, _, details in self.parameters()}
        changes: dict[str, dict[str, Any]] = {str(number): {} for number in ("", *range(1, len(self.states) + 1))}
        for name, value in tuning:
            if name in limits:
                number, _, key = name.rpartition(".")
                changes[number][key] = min(max(value, limits[name][0]), limits[name][1])
        states = tuple(replace(state, **changes[str(number)]) for number, state in enumerate(self.states, 1))
        return replace(self, states=states, **changes[""])


def limits_of(details: Option) -> tuple[float, float]:
    """A parameter's minimum and maximum, which `Option` leaves optional."""
    assert details.limits
    return details.limits


def read_gait(path: Path) -> Gait:
    """Reads a `.gait` file, or raises `UserError`."""
    table = FORMAT.read(path)
    try:
        for state in table["states"] if isinstance(table.get("states"), list) else ():
            if isinstance(state, dict):
                from_table(GaitState, state, path.parent)  # for its error, which names a misspelt key
        return from_table(Gait, table, path.parent)
    except UserError as error:
        raise file_error(path, str(error)) from None


def write_gait(path: Path, gait: Gait) -> None:
    """Writes a `.gait` file, without the parameters that the gait does not use."""
    table = to_table(gait)
    states = [{key: value for key, value in state.items() if value is not None} for state in table.pop("states")]
    shared = {key: value for key, value in table.items() if not (gait.planar and key in LATERAL_PARAMETERS)}
    FORMAT.write(path, shared | {"states": states})


def shipped_gaits(planar: bool) -> dict[str, Gait]:
    """The built-in gaits by name: those that keep the beat, which serve both bodies, then the walks, then the rest."""
    paths = [*GAIT_FOLDER.glob(f"3d/{BEAT}-*.gait"), *GAIT_FOLDER.glob("planar/*.gait" if planar else "3d/*.gait")]
    paths.sort(key=lambda path: (behaviour_of(path.stem) != BEAT, path.stem != WALK, WALK not in path.stem, path.stem))
    return {path.stem: read_gait(path) for path in paths}


def paper_gaits(planar: bool) -> dict[str, Gait]:
    """The gaits of the paper's table by name, with its own numbers."""
    rows = csv.DictReader((GAIT_FOLDER / "paper.tsv").read_text("utf-8").splitlines()[1:], delimiter="\t")
    gaits = {}
    for (body, name), gait_rows in groupby(rows, lambda row: (row.pop("body"), row.pop("gait"))):
        if (body == "planar") == planar:
            states = (GaitState(**{key: float(cell) for key, cell in row.items() if cell}) for row in gait_rows)
            gaits[PAPER_PREFIX + name] = Gait(tuple(states), planar)
    return gaits


def find_gait(text: str, planar: bool) -> tuple[str, bool]:
    """The name of the gait that the user typed, and whether the body must be planar for it.

    Case and punctuation do not matter, and nor does a last "walk": "Crouch walk" and "crouch" are the same.
    """
    key = _name_key(text)
    for is_planar in (True,) if planar else (False,) if key.startswith("3d") else (False, True):
        for name in (BEAT, *shipped_gaits(is_planar), *paper_gaits(is_planar)):
            if key.removeprefix("3d") in (_name_key(name), _name_key(name).removesuffix(WALK) or WALK):
                return name, is_planar
    known = dict.fromkeys(behaviour_of(name) for is_planar in (planar, True) for name in shipped_gaits(is_planar))
    raise UserError(f"There is no gait {quote(text)}. Choose from {', '.join(known)}.")


def load_gait(argument: Path, planar: bool) -> Gait:
    """The gait in a file or, for an argument with no suffix, the one of that name."""
    if argument.suffix:
        return read_gait(argument)
    name, planar = find_gait(str(argument), planar)
    if name == BEAT:
        raise UserError(f"There is a gait for each range of tempo. Start from one of them, such as {BEAT}-112.")
    return (shipped_gaits(planar) | paper_gaits(planar))[name]


def starting_gaits(path: Path | None, text: str, planar: bool) -> tuple[dict[str, Gait], str, bool]:
    """The gaits on offer, the name of the first, and whether the body is planar. The first is `path`'s, or `text`."""
    if path:
        gait = read_gait(path)
        return {SAVED_GAIT: gait} | shipped_gaits(planar or gait.planar), SAVED_GAIT, planar or gait.planar
    name, planar = find_gait(text, planar)
    extra = {name: paper_gaits(planar)[name]} if name.startswith(PAPER_PREFIX) else {}
    return extra | shipped_gaits(planar), name, planar


def behaviour_of(name: str) -> str:
    """The behaviour to which a gait belongs: `BEAT` for those named like "beat-112", and else its own name."""
    return BEAT if name.rstrip("-0123456789") == BEAT else name


def _name_key(name: str) -> str:
    """A name's letters and digits, with the paper's longer names ("skipping gait") cut down to ours."""
    return re.sub(r"[\W_]|backwards.leaning|ping(.gait)?$", "", name.lower().strip())
