"""The checker of keyframed moves."""

import re

import pytest

from tests.support.moves import keyed
from tools.check_moves import find_faults
from viewer.storage.folders import ASSETS


def test_the_manual_s_example_has_no_faults(tmp_path):
    manual = (ASSETS.parent / "docs/moves.md").read_text(encoding="utf-8")
    assert not list(find_faults(keyed(tmp_path, re.search(r'counts = """(.*?)"""', manual, re.DOTALL)[1], beats=8)))


@pytest.mark.parametrize(
    ("counts", "fault"),
    [
        ("2: left_arm on_floor", "the left hand falls short on 1.9"),
        ("1: arms chest -6 0 30", "the forearms meet"),
        ("1: L knee_up\n2: R knee_up", "no foot is down"),
        ("2: LR wide slide left=40 takes=1.5", "both feet slide"),
        ("2: shift 45 -10 0", "it is off balance"),
        ("1: R kneel; shift 0 -62 0", "a knee is in the floor"),
        ("1: left_arm hang\n1.2: left_arm sky", "leftHand pops"),
    ],
)
def test_it_finds_what_a_body_cannot_do(tmp_path, counts, fault):
    assert any(found.startswith(fault) for found in find_faults(keyed(tmp_path, f"0: LR apart\n{counts}")))
