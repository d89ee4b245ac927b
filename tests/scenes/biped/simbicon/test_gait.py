import tomllib
from dataclasses import asdict

import numpy as np
import pytest

from scenes.biped.simbicon.gait import find_gait, limits_of, paper_gaits, read_gait, shipped_gaits, write_gait
from tests.support.files import VERSION1
from viewer.errors import UserError


@pytest.mark.parametrize(
    ("typed", "planar", "found"),
    [
        ("walk", False, ("walk", False)),
        ("walk", True, ("walk", True)),
        ("3D run", False, ("run", False)),
        ("In-place walk", False, ("in-place-walk", True)),
        ("crouch", False, ("crouch-walk", True)),
        ("half_bent_walk", True, ("half-bent-walk", True)),
        ("backwards leaning backwards walk", True, ("backwards-walk", True)),
        ("skipping gait", True, ("skip", True)),
        ("paper walk", True, ("paper-walk", True)),
    ],
)
def test_a_gait_is_found_however_it_is_typed(typed, planar, found):
    assert find_gait(typed, planar) == found


@pytest.mark.parametrize("typed", ["moonwalk", "", "3d", "3D skip"])
def test_an_unknown_gait_gets_the_list(typed):
    with pytest.raises(UserError, match="beat, walk"):
        find_gait(typed, False)


@pytest.mark.parametrize("planar", [True, False])
def test_every_gait_of_the_paper_is_shipped_with_the_command_that_made_it(planar):
    shipped = shipped_gaits(planar)
    assert {name.removeprefix("paper-") for name in paper_gaits(planar)} < set(shipped)
    assert all(gait.made_by.startswith("beatstage search-gait ") for gait in shipped.values())


def test_any_tuning_is_saved_and_read_back(tmp_path):
    random = np.random.default_rng(0)
    for gait in (shipped_gaits(False) | paper_gaits(True)).values():
        changes = {name: random.uniform(*limits_of(details)) for name, _, details in gait.parameters()}
        write_gait(tmp_path / "a.gait", tuned := gait.with_tuning(changes.items()))
        assert {name: value for name, value, _ in tuned.parameters()} == changes
        assert asdict(read_gait(tmp_path / "a.gait")) == asdict(tuned)


def test_a_version_1_gait_opens_whole(tmp_path):
    write_gait(tmp_path / "again.gait", read_gait(VERSION1 / "beat.gait"))
    assert tomllib.loads((tmp_path / "again.gait").read_text()) == tomllib.loads((VERSION1 / "beat.gait").read_text())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "states"),
        ("states = []", "0 states"),
        ("states = [1]", "states"),
        ("[[states]]\nswing_hop = 1", "swing_hip"),
        ("[[states]]\nswing_hip = 45", "1.swing_hip cannot be 45"),
        ("[[states]]\ncd = nan", "1.cd cannot be nan"),
        ("tempo = 120\n[[states]]\ncd = 1", "its seconds"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    (path := tmp_path / "bad.gait").write_text(f'format = "beatstage-gait"\nversion = 1\n{text}')
    with pytest.raises(UserError, match=rf"bad\.gait.*{message}"):
        read_gait(path)
