"""An independent VMC sender drives the test avatar in the real window. `pytest --regenerate` keeps the pictures."""

import math
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage
from scipy.spatial.transform import Rotation
from vmcp.osc.typing import Message
from vmcp.protocol import blendshape, blendshape_apply, bone_transform
from vmcp.typing import BlendShapeKey, Bone, CoordinateVector, Quaternion

from tests.support.avatar import write_avatar
from tests.support.desktop import until
from tests.support.streams import free_port

STRIP = Path(__file__).parents[2] / "docs" / "images" / "avatar.jpg"
SIZE = (560, 560)
MIN_SWING = 12  # pixels
Shape = BlendShapeKey("Shape", {name: name for name in ("A", "I", "Blink", "Blink_L", "Joy")})

# Rotations are Euler angles in degrees, in Unity's axes: the figure faces +Z, and its left is at -X.
STANDING = {Bone.LEFT_UPPER_ARM: (0, 0, 72), Bone.RIGHT_UPPER_ARM: (0, 0, -72)}
WAVING = {Bone.RIGHT_UPPER_ARM: (-90, -35, -38), Bone.RIGHT_LOWER_ARM: (0, -120, 0), Bone.RIGHT_HAND: (0, 0, 0)}
FIST = {
    bone: (0, 0, -85)
    for bone in Bone
    if bone.name.split("_")[:2] in (["RIGHT", it] for it in ("INDEX", "MIDDLE", "RING", "LITTLE"))
}
FIST |= {
    Bone.RIGHT_THUMB_PROXIMAL: (45, 0, 0),
    Bone.RIGHT_THUMB_INTERMEDIATE: (0, 35, 0),
    Bone.RIGHT_THUMB_DISTAL: (0, 55, 0),
}
LOOKING_LEFT = dict.fromkeys((Bone.LEFT_EYE, Bone.RIGHT_EYE), (0, -11, 0))


class Performer:
    """Sends the pose and the face that were last set, 30 times a second."""

    def __init__(self):
        self.is_done = threading.Event()
        self.set_pose()

    def set_pose(self, angles=(), sway=0.0, **shapes):
        self._state = STANDING | dict(angles), sway, shapes

    def run(self, osc, port):
        sender = osc.create_sender("127.0.0.1", port, f"performer {port}").open()
        while not self.is_done.wait(1 / 30):
            sender.send([Message(*each) for each in self._messages(*self._state)])
            osc.run()

    def _messages(self, angles, sway, shapes):
        hips = CoordinateVector(sway * math.sin(9 * time.monotonic()), 0.97, 0)
        rotations = Rotation.from_euler("xyz", [angles.get(bone, (0, 0, 0)) for bone in Bone], degrees=True).as_quat()
        for bone, rotation in zip(Bone, rotations.tolist(), strict=True):
            yield bone_transform(
                bone, hips if bone is Bone.HIPS else CoordinateVector.identity(), Quaternion(*rotation)
            )
        yield from (blendshape(key, float(shapes.get(key.value, 0))) for key in Shape)
        yield blendshape_apply()


@contextmanager
def performing(osc, port):
    performer = Performer()
    (thread := threading.Thread(target=performer.run, args=(osc, port))).start()
    try:
        yield performer
    finally:
        performer.is_done.set()
        thread.join()


class Screenshot:
    """One picture of the window, and where the avatar's colours are in it."""

    def __init__(self, pixels):
        self.pixels, (red, green, blue) = pixels, np.moveaxis(pixels, -1, 0)
        self.irises = (blue > red + 70) & (blue > green + 30)
        self.mouth = (red > 80) & (red > 2.6 * green) & (blue > green + 5)
        self.hair = (red > 150) & (red > 1.5 * green) & (green > blue + 20)
        self.skin = (red > 170) & (red > green + 14) & (green > blue) & (blue > 0.55 * red)

    @property
    def hair_lean(self):
        """Pixels by which the bunches' lower ends are to the side of their upper ends."""
        return mean_column(self.hair[400:]) - mean_column(self.hair[150:230])

    @property
    def hand_top(self):
        """The top row of the raised hand, which is the leftmost patch of skin."""
        blobs, _ = ndimage.label(ndimage.binary_opening(self.skin, iterations=2))
        rows, _ = min(ndimage.find_objects(blobs), key=lambda box: box[1].start)
        return rows.start


def mean_column(mask):
    return np.nonzero(mask)[1].mean() if mask.any() else math.nan


def extent(mask):
    """A mask's height and width, in pixels."""
    return mask.any(axis=1).sum(), mask.any(axis=0).sum()


def save_strip(screenshots):
    tile, columns = (280, 280), 4
    strip = Image.new("RGB", (columns * tile[0], math.ceil(len(screenshots) / columns) * tile[1]))
    for index, (label, screenshot) in enumerate(screenshots.items()):
        picture = ImageOps.fit(Image.fromarray(screenshot.pixels.astype(np.uint8)), tile, Image.Resampling.LANCZOS)
        ImageDraw.Draw(picture).text((10, 8), label, "white", ImageFont.load_default(16))
        strip.paste(picture, (index % columns * tile[0], index // columns * tile[1]))
    strip.save(STRIP, quality=86, subsampling=0, optimize=True)


@pytest.mark.parametrize("version", [0, 1])
def test_a_sender_makes_an_avatar_blink_speak_look_aside_clench_and_swing_its_hair(
    desktop, tmp_path, request, vmc_library, version
):
    def capture():
        return Screenshot(desktop.screenshot(size=SIZE))

    def wait_for(label, condition):
        """Waits for a screenshot that meets `condition` and has stopped changing."""

        def steady():
            screenshot = capture()
            return (
                condition(screenshot)
                and (time.sleep(0.4) or np.abs(capture().pixels - screenshot.pixels).mean() < 0.01)
                and screenshot
            )

        screenshots[label] = until(steady, label)
        return screenshots[label]

    port, screenshots, avatar = free_port(), {}, write_avatar(tmp_path / "pip.vrm", version)
    desktop.start_sound()
    view = ["--clean", "--shot", "bust", "--background", "#333a4d", "--size", "{}x{}".format(*SIZE)]
    view += ["--quality", "low"]
    app = desktop.launch("play", "player", "--live", "vmc", "--listen", port, "--avatar", avatar, *view)
    app.window("Player - Beatstage")
    with performing(vmc_library, port) as performer:
        performer.set_pose(Blink=1, A=1)
        until(lambda: capture().mouth.sum() > 100, "the sender to be heard")
        performer.set_pose()
        rest = wait_for("At rest", lambda it: it.irises.sum() > 200 and extent(it.mouth)[0] < 8)
        eyes, between_eyes = rest.irises.sum(), mean_column(rest.irises)

        performer.set_pose(Blink=1)
        wait_for("Blink", lambda it: it.irises.sum() < 0.02 * eyes and it.hair.any())
        performer.set_pose(Blink_L=1, I=1)  # it faces us, so the eye that stays open is on our left
        wink = wait_for("Blink_L and I", lambda it: mean_column(it.irises) < between_eyes - 15)
        performer.set_pose(A=1)
        wait_for("A", lambda it: it.irises.sum() > 0.9 * eyes and extent(it.mouth)[0] > 2 * extent(wink.mouth)[0])
        assert extent(wink.mouth)[1] > 1.15 * extent(screenshots["A"].mouth)[1]

        performer.set_pose(LOOKING_LEFT | WAVING)
        waving = wait_for("Gaze, and an open hand", lambda it: mean_column(it.irises) > between_eyes + 3)
        performer.set_pose(WAVING | FIST, Joy=1)
        wait_for("Joy, and a fist", lambda it: not it.irises.any() and it.hand_top > waving.hand_top + 20)

        performer.set_pose(sway=0.12)  # which moves the head without turning it
        for way in (-1, 1):
            until(lambda way=way: way * (capture().hair_lean - rest.hair_lean) > MIN_SWING, "the hair to swing")
        screenshots["Hair swings"] = until(
            lambda: abs((it := capture()).hair_lean - rest.hair_lean) > MIN_SWING and it, "more"
        )
        performer.set_pose()
        wait_for("and settles", lambda it: (it.hair != rest.hair).sum() < 0.03 * rest.hair.sum())
    assert app.stderr == ""
    if request.config.getoption("--regenerate") and version == 1:
        save_strip(screenshots)
