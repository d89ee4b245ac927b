"""The gaits that come with Beatstage, and the paper's, by name."""

import csv
import re
from itertools import groupby

from scenes.biped.simbicon.gait import Gait, State, read_gait
from scenes.biped.simbicon.machine import BEAT, WALK, behaviour_of
from viewer.errors import UserError, quote
from viewer.storage.folders import ASSETS

FOLDER = ASSETS / "biped"
PAPER = "paper-"  # before a name, for the table's own numbers


def shipped_gaits(planar: bool) -> dict[str, Gait]:
    """Those that keep the beat come first, and serve both bodies."""
    paths = [*(FOLDER / "3d").glob(f"{BEAT}-*.gait"), *(FOLDER / ("planar" if planar else "3d")).glob("*.gait")]
    paths.sort(key=lambda path: (behaviour_of(path.stem) != BEAT, path.stem != WALK, WALK not in path.stem, path.stem))
    return {path.stem: read_gait(path) for path in paths}


def paper_gaits(planar: bool) -> dict[str, Gait]:
    rows = csv.DictReader((FOLDER / "paper.tsv").read_text("utf-8").splitlines()[1:], delimiter="\t")
    return {
        PAPER + name: Gait(tuple(State(**{key: float(it) for key, it in row.items() if it}) for row in states), planar)
        for (body, name), states in groupby(rows, lambda row: (row.pop("body"), row.pop("gait")))
        if (body == "planar") == planar
    }


def find_gait(typed: str, planar: bool) -> tuple[str, bool]:
    """Its name, and whether the body is planar, as it must be for some. "Crouch walk" and "crouch" are the same."""
    words = _letters(typed)
    for body in (False,) if words.startswith("3d") and not planar else (True,) if planar else (False, True):
        for name in (BEAT, *shipped_gaits(body), *paper_gaits(body)):
            if words.removeprefix("3d") in (_letters(name), _letters(name).removesuffix(WALK) or WALK):
                return name, body
    known = dict.fromkeys(behaviour_of(name) for body in (planar, True) for name in shipped_gaits(body))
    raise UserError(f"There is no gait {quote(typed)}. Choose from {', '.join(known)}.")


def _letters(name: str) -> str:
    """The paper's longer names come to the same as ours."""
    return re.sub(r"[\W_]|backwards.leaning|ping(.gait)?$", "", name.lower().strip())
