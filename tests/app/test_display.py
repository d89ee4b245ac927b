"""The window's first size, and its automatic quality."""

from types import SimpleNamespace

import pyglet
import pytest

from viewer.app.display import QualityGovernor, default_window_size


@pytest.mark.parametrize(
    ("software", "costs", "expected"),
    [
        (False, {"high": 0.01}, ("high", 1)),
        (False, {"high": 0.04, "medium": 0.016}, ("medium", 1)),
        (True, {"low": 0.03}, ("low", 1)),
        (True, {"low": 0.06}, ("low", 0.75)),
    ],
)
def test_the_governor_settles_on_the_best_that_holds_the_frame_rate(software, costs, expected):
    governor, levels = QualityGovernor(software), []
    for frame in range(3000):
        name, scale = governor.level
        governor.observe(0.5 if frame % 200 == 0 else costs[name] * scale**2, "one scene")
        levels.append(governor.level)
    assert set(levels[1000:]) == {expected}


def test_a_held_quality_stays_and_only_the_render_scale_gives_way():
    governor = QualityGovernor(True, "medium")
    for _ in range(500):
        governor.observe(0.1 * governor.level[1] ** 2, "one scene")
    assert governor.level == ("medium", 0.55)


@pytest.mark.parametrize(
    ("platform", "screen", "expected"),
    [("darwin", (1470, 956), (1280, 800)), ("win32", (2940, 1912), (1280, 800)), ("linux", (1920, 1080), (864, 486))],
)
def test_the_first_window_fits_a_screen_with_two_pixels_to_the_point(monkeypatch, platform, screen, expected):
    monkeypatch.setattr(pyglet, "compat_platform", platform)
    assert default_window_size(SimpleNamespace(width=screen[0], height=screen[1], get_scale=lambda: 2.0)) == expected
