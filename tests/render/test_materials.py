"""Materials from a glTF file to its pixels, against the formulas of glTF and of VRMC_materials_mtoon."""

import base64
import io
import itertools
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.support.models import GltfBuilder, read_model
from tests.support.rendering import CORNERS, DARK, TRIANGLES, WHITE, drawing, glowing, light_of, middle, placed
from viewer.render.geometry import MAX_IDLE_MATERIALS
from viewer.render.materials import GpuMaterials
from viewer.scene.frame import Light, PunctualLight

LIT = replace(DARK, key=Light((0, 0, 1), WHITE))
UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
RAMP = np.dstack([*np.mgrid[2:256:4, 2:256:4][::-1], np.zeros((64, 64))])  # red is U and green is V, as sRGB bytes
SKIN = (250, 205, 180)
TEXTURE = {"index": 0}
KEYS = itertools.count()


@pytest.fixture
def square(tmp_path):
    """Makes a model from a file that has a square with each material, each 10 cm nearer than the last."""

    def make(*materials, images=(), normal=(0, 0, 1), step=0.1, **extensions):
        file, primitives = GltfBuilder(), []
        for index in range(len(materials)):
            data = {"POSITION": CORNERS + np.array([0, 0, step * index]), "NORMAL": [normal] * 4}
            data |= {"TEXCOORD_0": UVS, "TEXCOORD_1": 1 - UVS}
            primitive = {"attributes": {name: file.accessor(values) for name, values in data.items()}}
            primitives.append(primitive | {"indices": file.accessor(TRIANGLES.ravel(), "u2"), "material": index})
        file.json |= {"nodes": [{"mesh": 0}], "meshes": [{"primitives": primitives}], "materials": list(materials)}
        file.json["images"] = [{"uri": png_uri(pixels)} for pixels in images]
        file.json["textures"] = [{"source": index} for index in range(len(images))]
        return placed(replace(read_model(file, tmp_path, **extensions).mesh, key=str(next(KEYS))))

    return make


def png_uri(pixels):
    content = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8, ndmin=3)).save(content, "PNG")
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()


def toon(colour=(1, 1, 1, 1), texture=None, alpha="OPAQUE", **mtoon):
    mtoon["specVersion"] = "1.0"
    pbr = {"baseColorFactor": colour, "baseColorTexture": texture}
    return {"pbrMetallicRoughness": pbr, "alphaMode": alpha, "extensions": {"VRMC_materials_mtoon": mtoon}}


def painted(pixels):
    """The linear colour that a toon material had, if it was not near white."""
    root = 5.5 - np.sqrt(30.25 - 10 * np.asarray(pixels) / 255)
    return root**2 / 0.94


def sampled_uv(pixels, row=16, column=48):
    """Where RAMP was sampled for a pixel, whose own UV is by default about (0.75, 0.25)."""
    return (1.055 * painted(pixels[row, column, :2]) ** (1 / 2.4) - 0.055) * 255 / 256


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_a_toon_shows_as_painted_under_any_strength_of_white_light(draw, square, quality):
    model = square(toon(texture=TEXTURE), images=[SKIN])
    for strength, exposure in ((1, 1), (40, 1), (1, 4)):
        lighting = replace(DARK, key=Light((0, 0, 1), (strength,) * 3))
        pixels = draw(model, lighting=lighting, exposure=exposure, bloom=0.1, quality=quality)
        assert middle(pixels) == pytest.approx(0.973 * np.array(SKIN), abs=3)


def test_skin_takes_a_tint_from_coloured_lights_and_stays_skin(draw, square):
    model = square(toon(texture=TEXTURE), images=[SKIN])
    lighting = replace(LIT, lamps=[PunctualLight((0, 1, 3), (0, 2, 12))])
    red, green, blue = middle(draw(model, lighting=lighting))
    assert red > green and red > 200 and blue / red > 1.05 * SKIN[2] / SKIN[0]


def test_a_toon_takes_a_cast_from_warm_surroundings_and_cool_ones_never_grey_its_skin(draw, square):
    model = square(toon(texture=TEXTURE), images=[SKIN])
    plain, dusk, night = (
        painted(middle(draw(model, lighting=replace(LIT, rim=Light((1, 0, -1), colour)))))
        for colour in ((0, 0, 0), (2, 0.7, 0.2), (0.2, 1, 2))
    )
    assert dusk[2] / dusk[0] < 0.85 * plain[2] / plain[0]
    assert night == pytest.approx(plain, rel=0.05)


def test_the_shade_boundary_follows_the_shift_and_its_texture(draw, square):
    shift = {"shadingShiftFactor": -1.5, "shadingShiftTexture": {"index": 0, "scale": 2}, "shadingToonyFactor": 0.5}
    model = square(toon((0, 0, 0, 1), shadeColorFactor=(0.5, 0.5, 0.5), **shift), images=[RAMP])
    row = painted(draw(replace(model, scenery=True), lighting=LIT)[32, :, 0])
    lit = np.clip(0.5 + (1 - 1.5 + 2 * RAMP[0, :, 0] / 255), 0, 1)
    assert row == pytest.approx(0.5 * (1 - lit) / 1.2, abs=0.02)  # the least ambient light is a fifth of the direct


def test_gi_equalisation_evens_out_ambient_light(draw, square):
    lighting = replace(LIT, sky=(0.45, 0.45, 0.45), ground=(0.15, 0.15, 0.15))

    def up_less_down(factor):
        material = toon((0.5, 0.5, 0.5, 1), shadeColorFactor=(0.5, 0.5, 0.5), giEqualizationFactor=factor)
        up, down = (painted(middle(draw(square(material, normal=(0, y, 0.6)), lighting=lighting))) for y in (0.8, -0.8))
        return (up - down)[0]

    assert [up_less_down(it) for it in (0, 0.5, 1)] == pytest.approx(0.5 * 0.24 / 1.3 * np.array([1, 0.5, 0]), abs=0.01)


@pytest.mark.parametrize(("mix", "light"), [(0, 1), (1, 0.5), (0.5, 0.75)])
def test_the_rim_follows_its_texture_and_its_lighting_mix(draw, square, mix, light):
    rim = {"parametricRimColorFactor": (1, 1, 1), "parametricRimFresnelPowerFactor": 2, "parametricRimLiftFactor": 0.3}
    material = toon((0, 0, 0, 1), rimMultiplyTexture=TEXTURE, rimLightingMixFactor=mix, **rim)
    model = replace(square(material, images=[(255, 188, 0)], normal=(0.8, 0, 0.6)), scenery=True)
    pixels = draw(model, lighting=replace(DARK, key=Light((0, 0, 1), (0.5**4,) * 3)))
    assert painted(middle(pixels)) == pytest.approx(light * (1 - 0.6 + 0.3) ** 2 * np.array([1, 0.5, 0]), abs=0.01)


@pytest.mark.parametrize(
    ("speeds", "mask", "uv"),
    [
        ({"ScrollX": -0.2, "ScrollY": 0.1}, 255, (0.35, 0.45)),
        ({"ScrollX": -0.2}, 128, (0.55, 0.25)),
        ({"Rotation": np.pi / 4}, 255, (0.25, 0.25)),
        ({"Rotation": np.pi / 4, "ScrollY": 0.2}, 255, (0.25, 0.65)),
    ],
)
def test_uvs_turn_and_then_scroll_with_song_time(draw, square, speeds, mask, uv):
    factors = {f"uvAnimation{name}SpeedFactor": speed for name, speed in speeds.items()}
    model = square(toon(texture=TEXTURE, uvAnimationMaskTexture={"index": 1}, **factors), images=[RAMP, (0, 0, mask)])
    assert sampled_uv(draw(replace(model, scenery=True), lighting=LIT, time=2)) == pytest.approx(uv, abs=0.025)


def test_vrm_0_s_uv_animation_counts_turns_and_has_v_upwards(draw, square):
    floats = {"_UvAnimRotation": 0.125, "_UvAnimScrollY": -0.2}
    unity = {"shader": "VRM/MToon", "floatProperties": floats, "textureProperties": {"_MainTex": 0}}
    model = square({}, images=[RAMP], VRM={"materialProperties": [unity]})
    assert sampled_uv(draw(replace(model, scenery=True), lighting=LIT, time=2)) == pytest.approx(
        (0.25, 0.65), abs=0.025
    )


@pytest.mark.parametrize(
    ("info", "uv"),
    [
        ({}, (0.75, 0.25)),
        ({"texCoord": 1}, (0.25, 0.75)),
        ({"extensions": {"KHR_texture_transform": {"rotation": np.pi / 2, "offset": (0.2, 1)}}}, (0.45, 0.25)),
    ],
)
def test_each_texture_has_its_own_transform_and_uv_set(draw, square, info, uv):
    shrunk = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": (0.1, 0.1)}}}
    material = toon((0, 0, 0, 1), shrunk) | {"emissiveFactor": WHITE, "emissiveTexture": TEXTURE | info}
    assert sampled_uv(draw(square(material, images=[RAMP]))) == pytest.approx(uv, abs=0.025)


def test_an_occlusion_map_dims_ambient_light_alone(draw, square):
    material = {"pbrMetallicRoughness": {"metallicFactor": 0}, "occlusionTexture": {"index": 0, "strength": 0.5}}
    model = replace(square(material, images=[(51, 0, 0)]), scenery=True)
    lighting = replace(DARK, key=Light((0, 0, 1), (0.5, 0, 0)), sky=(0, 0.5, 0), ground=(0, 0.5, 0))
    assert light_of(middle(draw(model, lighting=lighting))) == pytest.approx([0.5, 0.3, 0], abs=0.025)


def test_blended_toons_follow_the_render_queue_and_blend_as_painted(draw, square):
    skin = toon((0.8, 0.8, 0.8, 1))
    last, first = (
        toon(tint, alpha="BLEND", renderQueueOffsetNumber=n)
        for tint, n in (((0.8, 0, 0, 0.5), 0), ((0, 0.8, 0, 0.5), -1))
    )
    pixels = draw(replace(square(skin, last, first), scenery=True), lighting=LIT)
    assert painted(middle(pixels)) == pytest.approx([0.6, 0.4, 0.2], abs=0.01)


@pytest.mark.parametrize("step", [0.1, -0.1])
def test_panes_of_one_mesh_are_sorted_by_depth(draw, square, step):
    glass = {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": (0, 0, 0, 0.5), "metallicFactor": 0}}
    model = square(glass | {"emissiveFactor": (1, 0, 0)}, glass | {"emissiveFactor": (0, 1, 0)}, step=step)
    assert light_of(middle(draw(model)))[:2] == pytest.approx([0.25, 0.5] if step > 0 else [0.5, 0.25], rel=0.03)


def test_a_toon_s_head_takes_no_shadow(draw, square):
    model, blocker = square(toon((0.8, 0.8, 0.8, 1))), glowing(0, (1.8, 0, 1.5), size=0.6)
    blocker = replace(blocker, mesh=replace(blocker.mesh.mirror((1, 1, -1)), key="away"))
    lighting = replace(DARK, key=Light((1.8, 0, 1.5), WHITE))
    head_bone = int(model.mesh.vertices["bones"][0, 0])
    body, head = (draw(replace(model, head_bone=bone), blocker, lighting=lighting) for bone in (None, head_bone))
    assert painted(middle(body)) == pytest.approx(painted(middle(head)) * 0.2 / 1.2, abs=0.01) and head.min() > 200


@pytest.mark.parametrize(
    "extensions", [{"VRMC_materials_mtoon": {"specVersion": "1.0"}}, {"KHR_materials_unlit": {}}, {}]
)
def test_a_black_costume_catches_the_rim_light(draw, square, extensions):
    material = {"pbrMetallicRoughness": {"baseColorFactor": (0, 0, 0, 1)}, "extensions": extensions}
    lighting = replace(DARK, rim=Light((1, 0, -0.6), (0.5, 1, 1.5)))
    edge, front = (middle(draw(square(material, normal=it), lighting=lighting)) for it in ((0.95, 0, 0.31), (0, 0, 1)))
    assert edge.max() > 100 and front.max() < 30


def test_a_warm_rim_lightens_navy_and_leaves_it_blue(draw, square):
    navy = (0.02, 0.03, 0.2)
    model = square(toon((*navy, 1), shadeColorFactor=navy), normal=(0.98, 0, 0.2))
    rimmed = replace(LIT, rim=Light((1, 0, -0.6), (2.4, 0.9, 0.2)))
    plain, (red, green, blue) = (middle(draw(model, lighting=lighting)) for lighting in (LIT, rimmed))
    assert green > plain[1] + 20 and blue > red > plain[0] + 20


def test_a_cutaway_takes_only_what_is_between_the_eye_and_the_room(draw, square):
    wall = square(toon())
    in_the_way, behind = (replace(wall, cutaway=np.array([plane])) for plane in ((0, 0, 1, 0.5), (0, 0, -1, 0.5)))
    cut, whole = draw(in_the_way, lighting=LIT), draw(behind, lighting=LIT)
    assert cut[:28].max() <= 1 and cut[33:].min() > 200 and whole.min() > 200


def test_replaced_models_leave_the_gpu_but_those_in_use_stay(square, monkeypatch):
    uploads, releases = [], []
    for name, calls in (("__init__", uploads), ("release", releases)):
        monkeypatch.setattr(GpuMaterials, name, counting(getattr(GpuMaterials, name), calls))
    first_cast, second_cast = ([square(toon()) for _ in range(MAX_IDLE_MATERIALS + 2)] for _ in range(2))
    with drawing() as draw:
        for cast in [first_cast, second_cast] * 3:  # as in a cross-fade
            draw(*cast, quality="low")
        assert (len(uploads), len(releases)) == (2 * len(first_cast), 0)
        for model in [square(toon()) for _ in range(20)]:  # as when a user tries one avatar after another
            draw(model, quality="low")
        assert len(uploads) - len(releases) == MAX_IDLE_MATERIALS + 2


def counting(method, calls):
    def counted(*arguments):
        calls.append(None)
        return method(*arguments)

    return counted
