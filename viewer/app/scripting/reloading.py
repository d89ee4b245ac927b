"""Puts each saved version of a script on the stage, and keeps the last good one there when it has a mistake."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.app.building import BuildResult, build
from viewer.app.host import SceneHost
from viewer.app.scripting import SCRIPT_SUFFIX
from viewer.app.scripting.checks import holds
from viewer.app.scripting.hosting import Scripted, scene_of
from viewer.app.scripting.script import Script, read_code
from viewer.app.scripting.watching import Watcher, content_of
from viewer.app.setup import Setup
from viewer.app.terminal import print_message
from viewer.app.worker import WorkerJob
from viewer.errors import CodeError, UserError
from viewer.scene.frame import Frame
from viewer.scene.protocol import Scene
from viewer.scene.settings import changed_values

AROUND = 2  # lines that are shown either side of a mistake


@dataclass(frozen=True)
class Fault:
    """A mistake, as the window shows it."""

    file: Path
    line: int | None
    problem: str
    excerpt: dict[int, str]  # by line number

    @classmethod
    def of(cls, error: UserError, script: Path) -> "Fault":
        if not isinstance(error, CodeError):
            return cls(script, None, str(error).removeprefix(f"{script}: "), {})
        excerpt = {}
        with suppress(UserError):
            lines = enumerate(read_code(error.path).splitlines(), 1)
            excerpt = {number: text for number, text in lines if error.line and abs(number - error.line) <= AROUND}
        return cls(error.path, error.line, error.problem, excerpt)


class Reloader:
    def __init__(self, host: SceneHost, setup: Setup, start_job: Callable[..., WorkerJob] = WorkerJob) -> None:
        """`setup` is of a `Scripted` scene, and the stage has it or is loading it."""
        assert issubclass(setup.scene, Scripted)
        self.fault: Fault | None = None
        self.job: WorkerJob | None = None  # building the coming version
        self._host, self._start_job, self._watcher = host, start_job, Watcher()
        self._setup, self._document = setup, host.document  # as they were last on show
        self.scene = self._newest = setup.scene  # the version in use, and the last whose top level ran
        self._coming: type[Scripted] | None = None
        self._is_text_stale = False  # the Python on disk is not that of `_newest`
        self._way_back: tuple[Scene, Setup, BuildResult] | None = None  # a new version's scene, and what it replaced
        self._failing: Scene | None = None  # the scene on show, if `fault` is its own
        self._undrawable: Scene | None = None
        self._held = Frame()  # the last that was drawn
        host.migrate_setup = self._renewed
        self._watch_python()

    @property
    def is_on_show(self) -> bool:
        return isinstance(self._host.scene, Scripted)

    def update(self, now: float) -> bool:
        """Call this once a frame. Returns whether a new version has just come on."""
        host = self._host
        if isinstance(host.scene, Scripted) and host.setup:
            self._setup, self._document = host.setup, host.document
            if host.scene.panel_fault:
                self._fail_on_show(host.scene.panel_fault)
        if self._failing not in (None, host.scene):  # other settings may have cured it
            self.fault = self._failing = None
        self._watcher.watch(self.scene.shader_files | self._newest.shader_files)
        try:
            if saved := self._watcher.saved(now):
                self._read(saved)
            return self._bring_on()
        except UserError as error:
            self.cancel()
            self._report(error)
            self._failing = None
            return False

    def show(self, picture: Callable[[], Frame | None], draw: Callable[[Frame], None]) -> None:
        """Draws the picture of the script that is on show or, if that fails, the last one that did not."""
        if (scene := self._host.scene) is not self._undrawable:
            frame = None
            try:
                with self.scene.script.blamed("frame"):
                    frame = picture() or self._held
                    draw(frame)
                self._held = frame
                return
            except CodeError as error:
                self._undrawable = scene if frame else None  # to try again would compile every shader on every frame
                self._fail_on_show(error)
        draw(self._held)

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
        self.job = self._coming = None

    def _read(self, saved: list[Path]) -> None:
        self.cancel()
        script = self._newest.script
        self._is_text_stale |= any(file == script.path or file.suffix == SCRIPT_SUFFIX for file in saved)
        try:
            script = Script.read(script.path) if self._is_text_stale else script
            self._coming = self._newest = scene_of(replace(script, shader_saves=script.shader_saves + 1))
            self._is_text_stale = False
        finally:
            self._watch_python()

    def _watch_python(self) -> None:
        self._watcher.watch({file: content_of(file) for file in self.scene.script.python_files()})

    def _bring_on(self) -> bool:
        host, coming = self._host, self._coming
        if coming is None or host.build_result is None or host.is_building:
            return False
        with coming.script.blamed():
            setup = _carried(self._setup, coming)
        if self.job is None and self.is_on_show and not _needs_building(coming, setup, self.scene, self._setup):
            built = host.build_result.reused_for(setup)
        elif self.job and self.job.poll():
            built, self.job = self.job.result, None
            if not built.is_valid_for(setup):  # it was edited meanwhile
                return False
        else:
            self.job = self.job or self._start_job(build, setup)
            return False
        _try_out(built.make_scene(setup), host.transport.time)
        was_on_show, before = self.is_on_show, (self._setup, host.build_result)
        self._put_on(setup, built)
        self._way_back = (host.scene, *before) if was_on_show and host.scene else None
        self._coming = self.fault = self._failing = None
        if not was_on_show:
            host.record_undo_step()
        return True

    def _put_on(self, setup: Setup, built: BuildResult) -> None:
        assert issubclass(setup.scene, Scripted)
        self._host.show(setup, built, document=self._document)
        self._setup, self.scene = setup, setup.scene

    def _fail_on_show(self, error: CodeError) -> None:
        """A version that the user has not edited yet gives way to the one before it."""
        if self._way_back and self._way_back[0] is self._host.scene and not self._host.is_building:
            self._put_on(*self._way_back[1:])
            self._way_back = self._failing = None
            self._report(error)
        elif self.fault is None:
            self._failing = self._host.scene
            self._report(error)

    def _report(self, error: UserError) -> None:
        print_message(str(error))
        self.fault = Fault.of(error, self.scene.script.path)
        self._watcher.watch({self.fault.file: content_of(self.fault.file)})

    def _renewed(self, setup: Setup) -> Setup:
        """Undo takes back edits of the settings, never those of the code."""
        return _carried(setup, self.scene) if issubclass(setup.scene, Scripted) else setup


def _needs_building(scene: type[Scripted], setup: Setup, old_scene: type[Scripted], old: Setup) -> bool:
    if scene.own_type is old_scene.own_type:
        return False
    is_same_song = (setup.settings.music, setup.settings.beats) == (old.settings.music, old.settings.beats)
    return scene.has_slow_work() or old_scene.has_slow_work() or not is_same_song


def _try_out(scene: Scene, time: float) -> None:
    scene.frame(time)
    scene.panel(time)
    if isinstance(scene, Scripted) and scene.panel_fault:
        raise scene.panel_fault


def _carried(setup: Setup, scene: type[Scripted]) -> Setup:
    """For another version. Settings that the user has changed stay if they still fit; the rest take its defaults."""
    old, settings = setup.settings, scene.settings_type()
    if type(old) is type(settings):
        return replace(setup, scene=scene)
    for name, value in changed_values(old).items():
        if (setting := settings.describe().get(name)) and holds(setting, value):
            with suppress(UserError):
                settings = replace(settings, **{name: value})
    return replace(setup, scene=scene).with_settings(settings)
