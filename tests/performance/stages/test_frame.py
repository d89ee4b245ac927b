"""Every built-in stage shows its performers well from any shot, and follows the song and the settings."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy.ndimage import binary_erosion, distance_transform_edt

from tests.support.stages import CHORUS, VERSE, area_of, on_stage, shot, song_of
from viewer.performance.stages.frame import STAGES
from viewer.performance.stages.palettes import PALETTES, PaletteName
from viewer.performance.stages.settings import MAX_REDUCED_PULSE, StageName
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer

SIZE = (128, 72)
MUSICAL_STAGES = [name for name in STAGES if name != "studio"]
MAX_FLASHING_AREA = 341 * 256 / 4 / (1024 * 768)  # WCAG's quarter of a field of 10 degrees
MEDIUM_SHOT = (0, 1.35, 0), 0.5
SHOTS = [shot(), shot(yaw=-72), shot(yaw=30, pitch=38), shot(pitch=-10, lens=55), shot(*MEDIUM_SHOT, yaw=60)]


@pytest.fixture(scope="module")
def render():
    context = headless_context()
    renderer = Renderer(context, QUALITIES["low"])
    yield lambda frame, size=SIZE: renderer.render_pixels(frame, size).astype(int)
    renderer.release()
    context.release()


def figure_mask(render, frame, size=SIZE, with_scenery=False):
    """The pixels that show the figure, found by making it glow at an exposure that blacks out all else."""
    uniforms = {"set_placement": (0, 0, 0, 1), "wall_plane": (0, 0, 0, 1)}
    glowing = replace(frame.models[0], shader="emitter", tints=np.array([(1e9, 1e9, 1e9, 1)]), uniforms=uniforms)
    models = [glowing, *frame.models[1:] * with_scenery]
    return render(replace(frame, models=models, grids=(), exposure=1e-6), size).min(axis=-1) > 127


def luminance(pixels):
    return (pixels / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)


def test_the_settings_name_every_stage_and_palette():
    assert get_args(StageName) == tuple(STAGES) and get_args(PaletteName) == ("auto", *PALETTES)


@pytest.mark.parametrize("name", STAGES)
def test_a_black_costume_never_vanishes(render, name):
    """It differs from the stage along two thirds of its outline, and the stage beside it is never black."""
    for time, palette in ((VERSE, "auto"), (CHORUS, "auto"), (VERSE, "gold")):
        for camera in SHOTS:
            frame = on_stage(name, time, camera, tint=0.004, palette=palette)
            mask, pixels = figure_mask(render, frame, (256, 144)), render(frame, (256, 144))
            distances, nearest = distance_transform_edt(~mask, return_indices=True)
            beside = (distances > 1) & (distances <= 2)
            stage, costume = pixels[beside], pixels[tuple(nearest[:, beside])]
            assert (np.abs(stage - costume).max(axis=1) >= 10).mean() > 2 / 3, (time, palette, camera)
            assert np.percentile(stage.max(axis=1), 10) > 40, (time, palette, camera)


@pytest.mark.parametrize("name", STAGES)
def test_a_face_is_well_lit_in_a_near_white_light_from_every_side(render, name):
    for time in (VERSE, CHORUS):
        for yaw in (-60, 0, 60):
            frame = on_stage(name, time, shot((0, 1.63, 0), 0.09, yaw))
            colour = np.median(render(frame)[binary_erosion(figure_mask(render, frame))], axis=0)
            assert 135 < colour.mean() < 240 and np.ptp(colour) < 45, (time, yaw, colour)


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize("area", [area_of(1.5, 1.5), area_of(8, 5), area_of(22, 1), area_of(1, 6, (3, 0, 5))])
def test_no_scenery_hides_a_performer_and_none_is_missing_in_any_of_the_director_s_shots(render, name, area):
    random = np.random.default_rng(0)
    for _ in range(8):
        x, z = random.choice([-1, 0, 1], 2) * (area.half_size - 0.8)
        at = area.centre + np.array([x, 0, z])
        angles = random.uniform((-75, -2, 20), (75, 40, 60))
        frame = on_stage(name, camera=shot(np.add(at, (0, 0.95, 0)), random.uniform(1, 3), *angles), area=area, at=at)
        whole, seen = figure_mask(render, frame), figure_mask(render, frame, with_scenery=True)
        assert seen.sum() >= 0.9 * whole.sum() > 0, (at, angles)
        assert not (render(replace(frame, backdrop=(0, 1, 0, 1))) == (0, 255, 0)).all(axis=-1).any(), (at, angles)


def test_no_firework_or_bulb_beside_the_lens_whites_out_the_picture(render):
    among_bulbs = [shot((x, 2.6, -4.45), 0.05, 90, 0) for x in np.linspace(-0.5, 0.5, 12)]
    for camera in [*(shot(yaw=yaw, pitch=25) for yaw in range(50, 110, 2)), *among_bulbs]:
        frame = on_stage("rooftop", 8.6, camera)
        assert render(frame, (32, 18)).mean() - render(replace(frame, grids=()), (32, 18)).mean() < 12, camera


@pytest.mark.parametrize("name", MUSICAL_STAGES)
def test_the_lights_answer_the_beat_and_a_chorus_is_brighter_than_a_verse(render, name):
    song = song_of([0.2, 0.95], kinds=[0, 0])
    verse, chorus, on_beat = (render(on_stage(name, time, song=song, pulse=0.0)) for time in (VERSE, VERSE + 8, 12))
    assert luminance(chorus).mean() > 1.08 * luminance(verse).mean()
    assert ((render(on_stage(name, 12, song=song)) - on_beat).max(axis=-1) > 8).mean() > 0.01


@pytest.mark.parametrize("name", STAGES)
def test_a_picture_depends_only_on_its_time(render, name):
    first = render(on_stage(name))
    for other in STAGES:
        render(on_stage(other, VERSE, area=area_of(4, 3), palette="gold"))
    np.testing.assert_array_equal(render(on_stage(name)), first)


@pytest.mark.parametrize("name", STAGES)
def test_palette_brightness_and_the_key_light_can_be_changed(render, name):
    def figure(**settings):
        return luminance(render(on_stage(name, **settings))) * mask

    mask, usual = figure_mask(render, on_stage(name)), render(on_stage(name))
    warm = render(on_stage(name, palette="gold"))
    assert (warm - usual)[~mask].mean(axis=0) @ (1, 0, -1) > 2
    assert luminance(render(on_stage(name, brightness=1.6))).mean() > 1.15 * luminance(usual).mean()
    assert figure(key_strength=0.3).sum() < 0.9 * figure().sum() < 0.85 * figure(key_strength=2).sum()
    own_yaw = math.degrees(math.atan2(*on_stage(name).lighting.key.direction[::2]))
    from_right = figure(key_yaw=80 - own_yaw) - figure(key_yaw=-80 - own_yaw)
    assert from_right[:, SIZE[0] // 2 :].sum() > 0 > from_right[:, : SIZE[0] // 2].sum()


def flashing_area(luminances):
    """The fraction of a second of pictures that flashes more than three times.

    As in WCAG, a flash is a pair of opposite changes of a tenth of full luminance.
    """
    lowest = highest = luminances[0]
    direction, changes = 0 * lowest, 0 * lowest
    for level in luminances[1:]:
        rises, falls = (level - lowest >= 0.1) & (direction <= 0), (highest - level >= 0.1) & (direction >= 0)
        turns = rises | falls
        direction, changes = np.select([rises, falls], [1, -1], direction), changes + turns
        lowest = np.where(turns, level, np.minimum(lowest, level))
        highest = np.where(turns, level, np.maximum(highest, level))
    return (changes > 6).mean()


def test_flashing_is_found_only_where_it_is_both_fast_and_strong():
    hertz, amplitudes = np.array([4, 2, 4, 2]), np.array([0.1, 0.1, 0.04, 0.04])
    assert flashing_area(0.3 + amplitudes * np.cos(2 * np.pi * hertz * np.linspace(0, 1, 25)[:, None])) == 1 / 4


@pytest.mark.parametrize("name", MUSICAL_STAGES)
def test_a_reduced_pulse_keeps_well_under_the_general_flash_threshold_as_a_fast_chorus_lands(render, name):
    song, times = song_of([0.2, 1.0], tempo=240), np.linspace(4.4, 5.4, 25)
    for camera in (shot(), shot(*MEDIUM_SHOT, yaw=25)):
        frames = [on_stage(name, time, camera, song=song, pulse=MAX_REDUCED_PULSE) for time in times]
        assert flashing_area([luminance(render(frame, (96, 54))) for frame in frames]) < MAX_FLASHING_AREA / 2
