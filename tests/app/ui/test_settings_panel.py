"""The settings panel's tabs and controls, worked with the pointer."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pytest

from scenes import SCENES
from viewer.app.setup import Setup
from viewer.app.ui.settings_panel import group_into_tabs
from viewer.scene.camera import Orbit
from viewer.scene.frame import Frame
from viewer.scene.panel import Choice, Control, Note, Section, ViewButton
from viewer.scene.protocol import Scene, built_in_song
from viewer.scene.settings import Settings, option


@dataclass(frozen=True)
class ShowSettings(Settings):
    cast: tuple[Path, ...] = option((), "files", suffixes=(".who",))
    looks: tuple[Literal["ada", "bo"], ...] = option((), "names")
    stage: Path | None = option(None, "a file", suffixes=(".set",), or_name_in="stage_name")
    stage_name: Literal["studio", "neon"] = option("studio", "a name")
    colour: str = option("green", "a colour", metavar="COLOUR")
    level: float = option(0.0, "a number", limits=(0, 1))
    slow: float = option(0.0, "a number whose edit is slow", limits=(0, 1))
    view: tuple[float, ...] = option((), "a yaw and a time")


class Show(Scene):
    name, title, settings_type = "show", "Show", ShowSettings

    @classmethod
    def soundtrack(cls, settings, progress):
        return built_in_song("click", progress)

    def frame(self, time):
        return Frame()

    def panel(self, time):
        nobody = Choice("Character", "Somebody", {"Nobody": replace(self.settings, cast=())}, file="cast")
        key = ViewButton("Key", lambda camera, time: replace(self.settings, view=(camera.yaw, time)))
        shot = Choice("Shot", "", {"This one": replace(self.settings, view=(0, time))})
        return [
            Section("Character", [Control("cast"), Control("looks")], summary=nobody),
            Section("Stage", [Control("colour"), Control("level")], summary=Control("stage")),
            Section("Slow", [Control("slow", on_release=True)], tab="Stage"),
            Section("Keys", [key, shot], tab="Camera"),
        ]


@pytest.fixture
def app(draw_app):
    return draw_app(Setup.default(Show))


def choose(app, tmp_path, name):
    (tmp_path / name).touch()
    app.app.accept_dialog(tmp_path / name)
    app.settle()


def test_sections_join_their_tabs_and_the_song_has_one_row():
    song = Section("Music", [], summary=Control("music"))
    sections = [Section("A", [Note("a")]), Section("B", [], tab="Music"), song, Section("C", [])]
    tabs = group_into_tabs(sections, "Scene")
    assert {name: [each.title for each in tab.sections] for name, tab in tabs.items()} == {
        "Scene": ["A", "C"],
        "Music": ["B", "Music"],
    }
    assert tabs["Music"].summary == group_into_tabs([], "Scene")["Song"].summary == Control("music")


def test_a_main_choice_is_a_name_or_a_file_whichever_tab_is_open(app, tmp_path):
    app.click("stage", "Choose a file...")
    choose(app, tmp_path, "hall.set")
    assert app.settings.stage == tmp_path / "hall.set"
    app.click("stage", "neon")
    assert app.settings == ShowSettings(stage_name="neon")


def test_a_list_of_files_is_added_to_reordered_and_removed_from(app, tmp_path):
    def cast():
        return "".join(file.stem for file in app.settings.cast)

    app.click("Character", "Choose a file...")
    choose(app, tmp_path, "a.who")
    for name in "bc":
        app.click("Add another...")
        choose(app, tmp_path, f"{name}.who")
    app.click("item", "Move down")
    assert cast() == "bac"
    app.click("item", index=2)
    app.click("Choose a file...")
    choose(app, tmp_path, "d.who")
    app.click("Remove")
    assert cast() == "ad"


def test_a_list_of_names_is_added_to_and_changed(app):
    app.click("add", "bo", "add", "bo", "item", "ada")
    assert app.settings.looks == ("ada", "bo")


def test_a_colour_is_picked_or_typed(app):
    app.click("Stage tab", "colour swatch", "blue")
    assert app.settings.colour == "#0000ff"
    app.press("Esc")
    app.click((app.point("colour")[0] + 85, app.point("colour")[1]))
    app.type("80")
    assert app.settings.colour == "#0000ff"
    app.click("Character tab")
    assert app.settings.colour == "#0000ff80"
    app.click("Stage tab", "Remove")
    assert app.settings.colour == ""


def test_a_sliders_drag_is_one_step_of_undo(app):
    app.click("Stage tab")
    x, y = app.point("level")
    app.drag((x + 40, y), (x + 80, y), (x + 400, y))
    assert app.settings.level == 1
    app.press("Ctrl+Z")
    assert app.settings.level == 0


def test_a_slow_sliders_drag_makes_one_edit(app, monkeypatch):
    app.click("Stage tab")
    (x, y), edits = app.point("slow"), []
    monkeypatch.setattr(app.host, "edit", lambda settings, gesture: edits.append(settings.slow))
    app.drag((x + 40, y), (x + 80, y), (x + 400, y))
    assert edits == [1]


def test_the_view_is_kept_as_it_was_orbited_and_the_orbit_is_reset(app):
    app.host.transport.scrub(12)
    app.drag((300, 200), (350, 200), (400, 200))
    app.click("Camera tab", "Key")
    assert app.settings.view == pytest.approx((-0.6, 12))
    assert app.host.camera == Orbit()


@pytest.mark.parametrize("opener", [["stage"], ["Stage tab", "colour"], ["Stage tab", "colour swatch"], ["speed"]])
def test_esc_closes_a_menu_or_a_field_and_stays_in_the_scene(app, opener):
    app.click(*opener)
    app.type("x")
    app.press("Esc")
    assert not (app.has_menu or app.app.session.in_picker)
    assert app.settings == ShowSettings()


def test_an_open_menu_stays_about_the_time_at_which_it_was_opened(app):
    app.click("Camera tab")
    app.host.transport.seek(7)
    app.host.transport.play()
    app.click("Shot")
    app.host.transport.seek(30)
    app.click("This one")
    assert app.settings.view == pytest.approx((0, 7), abs=0.5)


def test_esc_declines_a_question_and_stays_in_the_scene(app):
    answered = []
    app.app.notices.ask("a", "Well?", {label: lambda it=label: answered.append(it) for label in ("Yes", "Cancel")})
    app.press("Esc")
    assert answered == ["Cancel"] and not app.app.session.in_picker


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.name)
def test_no_tab_has_anything_below_the_fold_but_the_bipeds_dozens_of_parameters(draw_app, scene):
    app = draw_app(Setup.default(scene))
    for title in group_into_tabs(app.host.scene.panel(0), scene.title).keys() - {"Tune"}:
        app.click(f"{title} tab")
        assert app.hidden_height == 0, title
