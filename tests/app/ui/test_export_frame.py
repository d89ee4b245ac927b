"""The export dialog, and its frame in the window."""

from pathlib import Path

import pytest

from scenes.sync.scene import Sync
from viewer.app.exporting import PICTURE_FORMATS, SHAPES, ExportPlan
from viewer.app.setup import Setup


class Faulty(Sync):
    def actors(self):
        raise LookupError("on purpose")


@pytest.mark.parametrize("format", PICTURE_FORMATS, ids=lambda format: format.label)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_plan_takes_any_shape_and_comes_back_to_its_size(format, shape):
    plan = ExportPlan.default(format)
    assert plan.with_shape(shape).shape == shape
    assert plan.with_shape(shape).with_shape("wide") == plan


def test_the_picture_has_the_shape_that_the_dialog_or_the_panel_gives_the_export(draw_app):
    def aspect():
        return pytest.approx(app.picture.width / app.picture.height, abs=0.003)

    app = draw_app(Setup.default(Sync))
    whole = app.picture
    app.press("Ctrl+F")
    assert aspect() == 16 / 9
    app.press("Ctrl+E")
    app.click("size", "Upright full HD, 1080 x 1920", "GLB", "Still", "Cancel")
    assert aspect() == 9 / 16
    app.click("Preferences tab", "frame", "square")
    assert aspect() == 1 and app.interface.framed_export.size == (720, 720)
    app.click("Show the export's frame (Ctrl+F)", "off")
    assert app.picture == whole


def test_esc_closes_a_menu_then_the_folder_dialog_then_the_export_dialog(draw_app):
    app = draw_app(Setup.default(Sync))
    app.press("Ctrl+E")
    for opener in ("size", str(Path.cwd())):
        app.click(opener)
        app.press("Esc")
        assert "go" in app.points and not app.has_menu
    app.press("Esc")
    assert not (app.view.dialog or app.app.session.in_picker)


def test_a_scene_whose_actors_fail_can_still_export_pictures(draw_app, warnings, fault_logs):
    app = draw_app(Setup.default(Faulty))
    app.press("Ctrl+E")
    app.click("GLB")
    assert {"MP4", "size", "go"} <= set(app.points)
    assert len(warnings()) == len(fault_logs()) == 1 and "on purpose" in warnings()[0]
