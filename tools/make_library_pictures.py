"""Renders the pictures in the offer of the libraries, into assets/libraries.

    python -m tools.make_library_pictures FOLDER

FOLDER holds the `dance` and `locomotion` libraries. The picture of `street` is posed from the built-in moves.
"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from scenes.dancer.posture import body_yaws
from viewer.app.ui.library_dialog import PICTURE_SIZE, PICTURES
from viewer.avatar.rig import AvatarRig
from viewer.kit.stages import court_lighting, court_scenery, studio_lighting, studio_scenery
from viewer.math import quaternions as quat
from viewer.models import read_avatar
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BONE, SIDES
from viewer.motion.keyframes import built_in_moves
from viewer.motion.library import LibraryEntry
from viewer.motion.performing import perform_move
from viewer.performance.settings import PEOPLE
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame
from viewer.storage.folders import ASSETS

DANCES = (
    "cmu_60_61_salsa_daz/03.bvh",
    "cmu_94_indian_daz/06.bvh",
    "cmu_05_modern/05_07.bvh",
    "cmu_94_indian_daz/13.bvh",
    "cmu_49_modern/49_12.amc",
)
WALKS = (
    "cmu_16/16_15.amc",
    "accad_female1/Female1_B03_Walk1.bvh",
    "cmu_16/16_21.amc",
    "accad_female1/Female1_C03_Run.bvh",
    "cmu_09/09_01.amc",
)
MOVES = ("slide_and_whip", "low_freeze", "archer", "skater_freeze", "call_out")
SPACING = 1.12  # metres from one figure to the next
SUPERSAMPLING = 2

_EXTREMITIES = [BONE[side + bone] for side in SIDES for bone in ("Hand", "Foot")]


def widest_pose(clip: Clip, yaw: float, x: float) -> WorldPose:
    """The pose whose hands and feet are furthest apart in the picture, when it faces `yaw` and stands at `x`."""
    pose = clip.world_pose()
    turns = quat.about_axis(quat.Y, yaw - body_yaws(pose.positions, clip.fps))[:, None]
    positions = quat.rotate(turns, pose.positions - pose.positions[:, :1] * (1, 0, 1)) + x * quat.X
    frame = [int(positions[:, _EXTREMITIES, :2].std(axis=1).prod(axis=1).argmax())]
    return WorldPose(rotations=quat.multiply(turns[frame], pose.rotations[frame]), positions=positions[frame])


def render_row(renderer: Renderer, clips: Sequence[Clip], tint: tuple[float, float, float] | None) -> Image.Image:
    """A person for each clip, side by side: facing out in a studio of that `tint`, or with none in profile outdoors."""
    models, centre, reach = [], (0.0, 0.9, 0.0), len(clips) * SPACING / 2
    for index, (person, clip) in enumerate(zip(PEOPLE, clips, strict=True)):
        avatar = read_avatar(ASSETS / "figures" / f"{person}.vrm")
        rig, x = AvatarRig(avatar, avatar.bones), (index + 0.5) * SPACING - reach
        pose = widest_pose(clip, -0.15 * x if tint else 0.4 * math.pi, x / rig.relative_height)
        models.append(rig.model(pose, {}, None, 1.0))
    scenery = studio_scenery(centre, reach, tint=tint) if tint else court_scenery((0, 0, 0))
    lighting = (studio_lighting if tint else court_lighting)(0.5, centre, reach + 1)
    frame = Frame(Camera((0, 0.97, 0), (reach + 0.3, 1), 0, 0.08, math.radians(14)), lighting, [*models, *scenery])
    width, height = (2 * SUPERSAMPLING * side for side in PICTURE_SIZE)
    return Image.fromarray(renderer.render_pixels(frame, (width, height))).reduce(SUPERSAMPLING)


def main(folder: Path) -> None:
    def read(library: str, takes: Sequence[str]) -> list[Clip]:
        return [max(LibraryEntry(folder / library / take, take, None).read(), key=len) for take in takes]

    renderer = Renderer(headless_context(), QUALITIES["high"])
    moves = [perform_move(built_in_moves()[name], 60).clip for name in MOVES]
    pictures = {
        "dance": render_row(renderer, read("dance", DANCES), (2.2, 1.1, 0.8)),
        "street": render_row(renderer, moves, (1.5, 0.9, 1.9)),
        "locomotion": render_row(renderer, read("locomotion", WALKS), None),
    }
    for name, picture in pictures.items():
        picture.save(PICTURES / f"{name}.jpg", quality=88, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
