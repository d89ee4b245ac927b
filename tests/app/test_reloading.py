"""Saving a script while it plays."""

import os
from dataclasses import replace

import pytest

from scenes.sync.scene import Sync
from tests.support.scenes import InstantJob
from tests.support.scripts import BALL, MISTAKES, PAINT, PANEL_MISTAKES, SHADED, with_build
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.host import SceneHost
from viewer.app.scripting.hosting import load_scene
from viewer.app.scripting.reloading import Reloader
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.scene.camera import Orbit

SECOND = BALL.replace("first", "second")


class Bench:
    """The window's loop, with no window."""

    def __init__(self, path):
        path.write_text(BALL)
        self.path, self.host, self.now = path, SceneHost(SimulatedAudio().transport, InstantJob), 0
        self.host.open(setup := Setup.default(load_scene(path)))
        self.reloader = Reloader(self.host, setup, InstantJob)
        self.run()

    def run(self, frames=5):
        for _ in range(frames):
            self.now += 1
            self.host.poll()
            self.reloader.update(self.now)
            self.host.scene.panel(self.host.transport.time)
            if self.reloader.is_on_screen:
                self.reloader.show(lambda: self.host.scene.frame(self.host.transport.time), self.draw)

    def draw(self, frame):
        if frame.overlay[0].text == "undrawable":
            raise ValueError("the card refuses")
        self.frame, self.label = frame, frame.overlay[0].text

    def save(self, text, name=None):
        self.path.with_name(name or self.path.name).write_text(text)
        self.run()

    def edit(self, **changes):
        self.host.edit(replace(self.host.scene.settings, **changes))
        self.run()


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "my ball.py")


def test_a_save_keeps_the_playhead_the_camera_and_changed_settings_and_needs_no_worker(bench):
    bench.edit(width=2.0)
    host, jobs = bench.host, InstantJob.started
    host.camera = Orbit(yaw=1)
    host.transport.seek(5)
    host.set_loop((4, 8))
    bench.save(SECOND.replace("option(1.0", "option(0.5"))
    assert (bench.label, host.scene.settings.width, host.scene.settings.lift) == ("second", 2, 0.5)
    assert (host.transport.time, host.transport.playing, host.transport.loop) == (5, True, (4, 8))
    assert (host.camera, InstantJob.started) == (Orbit(yaw=1), jobs)


@pytest.mark.parametrize("change", [("(0, 3)", "(0, 2)"), ("width: float = option(1.0", "width: int = option(1")])
def test_a_value_that_no_longer_fits_gives_way_to_the_default(bench, change):
    bench.edit(width=2.5, lift=1.5)
    bench.save(SECOND.replace(*change))
    assert (bench.label, bench.host.scene.settings.width, bench.host.scene.settings.lift) == ("second", 1, 1.5)


@pytest.mark.parametrize(("text", "line", "words"), (MISTAKES | PANEL_MISTAKES).values(), ids=MISTAKES | PANEL_MISTAKES)
def test_a_mistake_is_shown_over_the_last_good_version_until_it_is_corrected(bench, capsys, text, line, words):
    bench.edit(width=2.0)
    good = bench.host.scene
    bench.save(text)
    fault = bench.reloader.mistake
    assert (fault.file, fault.line, bench.host.scene) == (bench.path, line, good)
    assert words in fault.problem
    assert line is None or fault.excerpt[line] == text.splitlines()[line - 1]
    assert capsys.readouterr().err.count("\n") == 1
    bench.save(SECOND)
    assert (bench.reloader.mistake, bench.label, bench.host.scene.settings.width) == (None, "second", 2)


@pytest.mark.parametrize("words", ['"undrawable"', '"second" if time < 9 else 1 / 0'])
def test_a_version_that_fails_once_it_is_on_gives_way_to_the_one_before(bench, words):
    bench.save(BALL.replace('"first"', f'{words} if time else "second"'))
    assert (bench.label, bench.reloader.mistake) == ("second", None)
    bench.host.transport.seek(10)
    bench.run()
    assert bench.label == "first"
    assert bench.reloader.mistake.line in (12, 14)


def test_a_setting_that_breaks_the_scene_holds_the_picture_until_it_is_changed(bench, capsys):
    bench.save(BALL.replace('"first"', "str(1 / self.settings.width)"))
    bench.edit(width=0.0)
    assert (bench.label, bench.reloader.mistake.line, capsys.readouterr().err.count("\n")) == ("1.0", 14, 1)
    bench.edit(width=2.0)
    assert (bench.label, bench.reloader.mistake) == ("0.5", None)


def test_settings_that_raise_refuse_the_edit(bench):
    bench.save(BALL.replace("\nclass Ball", "    def __post_init__(self): assert self.width < 2\nclass Ball"))
    with pytest.raises(UserError, match="line 8: AssertionError"):
        bench.edit(width=2.5)


@pytest.mark.parametrize("start", [os.unlink, lambda path: path.write_text(""), lambda path: path.write_text("class")])
def test_a_save_that_is_caught_halfway_is_no_mistake(bench, capsys, start):
    start(bench.path)
    bench.run(1)
    bench.save(SECOND)
    assert (bench.label, capsys.readouterr().err) == ("second", "")


def test_saves_by_renaming_with_one_date_and_one_size(bench):
    date, draft = bench.path.stat().st_mtime_ns, bench.path.with_name("draft")
    for label in ("12345", "67890"):
        draft.write_text(BALL.replace("first", label))
        os.utime(draft, ns=(date, date))
        draft.replace(bench.path)
        bench.run()
        assert bench.label == label


def test_a_deleted_script_plays_on_and_may_come_back(bench):
    bench.path.unlink()
    bench.run()
    assert "No such file" in bench.reloader.mistake.problem
    bench.edit(seed=1)
    assert (bench.label, bench.host.scene.settings.seed) == ("first", 1)
    bench.save(BALL)
    assert bench.reloader.mistake is None


def test_a_module_beside_the_script_is_watched_and_blamed(bench):
    bench.save("WORD = 'one'\n", "words.py")
    bench.save("import words\n" + BALL.replace('"first"', "words.WORD"))
    bench.save("WORD = 'two'\n", "words.py")
    assert bench.label == "two"
    bench.save("\nWORD = \n", "words.py")
    assert (bench.label, bench.reloader.mistake.file.name, bench.reloader.mistake.line) == ("two", "words.py", 2)
    bench.save("WORD = 'six'\n", "words.py")
    assert (bench.label, bench.reloader.mistake) == ("six", None)


def test_a_shader_is_taken_up_when_it_appears_or_changes_with_no_new_build(bench):
    bench.save(with_build("return 1").replace(BALL, SHADED))
    assert "no shader" in bench.reloader.mistake.problem
    bench.save("", "more.glsl")
    bench.save(PAINT + '#include "more.glsl"', "paint.frag")
    first, jobs = bench.frame.models[-1].shader, InstantJob.started
    bench.save("const int MORE = 1;", "more.glsl")
    assert bench.frame.models[-1].shader != first
    assert (bench.reloader.mistake, InstantJob.started) == (None, jobs)


def test_a_script_with_a_build_is_built_again(bench):
    for number in (1, 2):
        bench.save(with_build(f"return {number}").replace('"first"', "str(self.built)"))
        assert bench.label == str(number)


def test_a_mesh_is_uploaded_again_only_if_its_shape_has_changed(bench):
    bench.save(BALL.replace("sphere()", "mesh([(0, 0, 0), (1, 0, 0), (0, self.settings.width, 0)], [(0, 1, 2)])"))
    keys = []
    for changes in ({}, {"lift": 2.0}, {"width": 2.0}):
        bench.edit(**changes)
        keys.append(bench.frame.models[-1].mesh.key)
    assert keys[0] == keys[1] != keys[2]


def test_undo_takes_back_settings_and_never_code(bench):
    bench.edit(width=2.0)
    bench.edit(width=3.0)
    bench.save(SECOND)
    for step, width in ((-1, 2), (-1, 1), (1, 2)):
        bench.host.step_history(step)
        bench.run()
        assert (bench.label, bench.host.scene.settings.width) == ("second", width)


def test_a_save_brings_the_script_back_from_another_scene(bench):
    bench.edit(width=2.0)
    bench.host.open(Setup.default(Sync))
    bench.run()
    assert not bench.reloader.is_on_screen
    bench.save(SECOND)
    assert (bench.label, bench.host.scene.settings.width) == ("second", 2)
    assert bench.host.transport.duration == bench.host.scene.duration > 0
