"""The canvas's fonts."""

import numpy as np
import pytest
from imgui_bundle import imgui

from viewer.app.ui.widgets import elide_label
from viewer.render.canvas import FONTS, Canvas, east_asian_font
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.frame import Frame, Label


@pytest.fixture
def context():
    yield (context := headless_context())
    context.release()


def count_distinct_glyphs(context, letters, font):
    renderer = Renderer(context, QUALITIES["low"])
    frames = [Frame(overlay=[Label(letter, (0, 0), 90, font=font)]) for letter in letters]
    pictures = [renderer.render_pixels(frame, (160, 90)) for frame in frames]
    renderer.release()
    return len(np.unique(pictures, axis=0))


@pytest.mark.skipif(not east_asian_font(), reason="needs the system's font for East Asian letters")
@pytest.mark.parametrize("font", FONTS)
def test_each_east_asian_letter_has_its_own_shape(context, font):
    assert count_distinct_glyphs(context, "a歌踊り한", font) == 5


def test_without_that_font_they_share_a_placeholder(context, monkeypatch):
    monkeypatch.setattr("viewer.render.canvas.east_asian_font", lambda: None)
    assert count_distinct_glyphs(context, "aЖ歌踊", "regular") == 3


def test_a_long_name_keeps_both_its_ends(context):
    canvas = Canvas(context)
    canvas.begin((320, 200), 1)
    label = elide_label("rehearsal on the second day, take 07.bvh", 130)
    assert (label[:4], label[-6:], imgui.calc_text_size(label).x <= 130) == ("rehe", "07.bvh", True)
    assert elide_label("take.bvh", 130) == "take.bvh"
    canvas.release()
