"""The order of clicks and keys that arrive within one slow frame."""

from types import SimpleNamespace

import pytest
from imgui_bundle import ImVec2, imgui
from pyglet.window import key, mouse

from viewer.app.input import InputHandler
from viewer.render.canvas import Canvas
from viewer.render.opengl import headless_context

SIZE = (200, 100)
FIELD, BUTTON = (50, 80), (50, 30)  # in pyglet's coordinates, from the bottom left


@pytest.fixture
def canvas():
    context = headless_context()
    canvas = Canvas(context)
    yield canvas
    canvas.release()
    context.release()


@pytest.mark.parametrize(
    ("point", "events", "typed"),
    [(FIELD, ["F1"], "bc"), (BUTTON, ["F1", "click", "B", "C"], "")],
    ids=["field", "button"],
)
def test_keys_that_follow_a_click_wait_for_it_and_are_no_shortcuts_in_a_text_field(canvas, point, events, typed):
    window = SimpleNamespace(push_handlers=lambda handler: None, get_size=lambda: SIZE)
    handler, seen, words = InputHandler(window, canvas.io, print), [], ""
    for frame in range(8):
        if frame == 2:
            handler.on_key_press(key.F1, 0)
            handler.on_mouse_press(*point, mouse.LEFT, 0)
            handler.on_mouse_release(*point, mouse.LEFT, 0)
            handler.on_text("b")
        if frame == 3:
            handler.on_text("c")
        canvas.begin(SIZE, 1, 0.1)
        seen += handler.take_pressed()
        imgui.set_next_window_pos(ImVec2(0, 0))
        imgui.set_next_window_size(ImVec2(*SIZE))
        imgui.begin("panel", None, imgui.WindowFlags_.no_decoration)
        words = imgui.input_text("field", words)[1]
        if imgui.button("button", ImVec2(-1, -1)):
            seen.append("click")
        imgui.end()
        imgui.end_frame()
    assert (seen, words) == (events, typed)
