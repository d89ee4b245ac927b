import pytest

from tests.support.moves import keyed
from viewer.errors import UserError
from viewer.motion.keyframes import built_in_moves, built_in_styles

POSES = '[poses]\nsit = "L side; pelvis 2 -8 -9; left_arm on_hip"'


def test_a_count_sheet_and_tracks_give_the_same_keys(tmp_path):
    sheet = keyed(tmp_path, "0 2: L side; chest 5 0 0; hit  # a remark\n1 3: R close tap;\n  chest 0 9 0")
    tracks = 'L = "0: side hit | every 2"\nR = "1 3: close tap"\nchest = "0: 5 0 0 hit | 1: 0 9 0 | every 2"'
    tracked = keyed(tmp_path, "", more=tracks)
    assert (sheet.keys, sheet.steps) == (tracked.keys, tracked.steps)
    assert [step.weight for step in sheet.steps] == [None, 0, None, 0]


def test_a_mirrored_repeat_is_the_mirrored_pose_and_a_later_row_overrides_it(tmp_path):
    repeated = keyed(tmp_path, "0: sit\n2: repeat 0 2 mirrored\n2: head 9 0 0", more=POSES)
    written = keyed(tmp_path, "0: sit\n2: R side; pelvis 2 8 9; right_arm on_hip; head 9 0 0", more=POSES)
    named = keyed(tmp_path, "0: sit\n2: sit mirrored; head 9 0 0", more=POSES)
    assert (repeated.keys, repeated.steps) == (written.keys, written.steps) == (named.keys, named.steps)


def test_a_repeat_leaves_a_control_that_has_a_track_of_its_own(tmp_path):
    move = keyed(tmp_path, "0: L side\n1 2: repeat 0 1 mirrored", more='turn = "0: 30 | 2: 55"')
    assert [(key.beat, *key.values) for key in move.keys["turn"]] == [(0, 30), (2, 55)]


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ("0: chest 1 2", "2 numbers, not 3"),
        ("0: L sidewards", "sidewards"),
        ("0: elbow 3", "no control or pose"),
        ("0: left_arm aim 1 0 0 palm=left", "no direction"),
        ("0: left_arm hang hand=mitten", "hand shapes"),
        ("0: L side; hips 0 0 0", "shift moves the hips"),
    ],
)
def test_a_mistake_names_its_move_and_its_cause(tmp_path, counts, cause):
    with pytest.raises(UserError, match=rf"style0.toml, \[move\]: .*{cause}"):
        keyed(tmp_path, counts)


def test_a_misspelt_property_is_named(tmp_path):
    with pytest.raises(UserError, match=r"enrgy.* is no property"):
        keyed(tmp_path, "0: L side", more="enrgy = 0.5")


def test_every_built_in_move_is_its_mirror_image_s_mirror_image():
    for move in built_in_moves().values():
        assert (move.mirror().mirror().keys, move.mirror().mirror().steps) == (move.keys, move.steps), move.name


def test_every_style_describes_itself_and_every_energy_is_in_range():
    assert all(style.title and style.summary for style in built_in_styles().values())
    assert all(0 <= move.energy <= 1 for move in built_in_moves().values())
