"""The user's corrections to an avatar's bone map."""

import pytest

from tests.support.models import rigged_gltf
from tests.support.rigs import NAMINGS, dance, renamed
from tests.support.scenes import dancer, player
from viewer.errors import UserError
from viewer.scene.panel import ActionButton, Note


@pytest.fixture
def path(tmp_path):
    return rigged_gltf(renamed(dance(), NAMINGS["unreal"]).skeleton).write(tmp_path / "rig.gltf")


def test_a_corrected_bone_is_kept_for_the_avatar_under_any_file_name(path, tmp_path):
    def head(scene):
        return scene.avatar_rig.avatar.skeleton.names[scene.avatar_rig.bones["head"]]

    def press(scene, label):
        return next(it for it in scene.avatar_section.items if isinstance(it, ActionButton) and it.label == label).run()

    corrected = player(avatar=(path,), bones=("head=neck_01",))
    assert (head(player(avatar=(path,))), head(corrected)) == ("head", "neck_01")
    assert "neck" not in corrected.avatar_rig.bones
    assert press(corrected, "Keep for this avatar").bones == ()
    later = dancer(avatar=(path.rename(tmp_path / "other.gltf"),), bone="head")
    assert head(later) == "neck_01"
    assert Note("Kept for this avatar: head.") in dancer(avatar=(tmp_path / "other.gltf",)).avatar_section.items
    press(later, "Forget kept corrections")
    assert head(player(avatar=(tmp_path / "other.gltf",))) == "head"


@pytest.mark.parametrize(
    ("line", "message"), [("lefthnd=hand_l", "as leftHand=NAME"), ("head=hed", "no node .*hed.*nearest names are head")]
)
def test_a_mistyped_correction_is_explained(path, line, message):
    with pytest.raises(UserError, match=message):
        player(avatar=(path,), bones=(line,))
