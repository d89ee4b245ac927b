"""Hot reloading: shows each saved version of a script, and keeps the last good one on screen when it has a mistake."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.app.building import BuildResult, build
from viewer.app.host import SceneHost
from viewer.app.scripting.checks import is_valid_value
from viewer.app.scripting.hosting import ScriptScene, wrap_script
from viewer.app.scripting.script import Script, file_content, read_code
from viewer.app.setup import Setup
from viewer.app.terminal import print_message
from viewer.app.worker import WorkerJob
from viewer.errors import CodeError, UserError
from viewer.file_kinds import SCRIPT_SUFFIX
from viewer.performance.settings import PerformanceSettings
from viewer.scene.frame import Frame
from viewer.scene.protocol import Scene
from viewer.scene.settings import Settings, changed_values

CONTEXT_LINES = 2  # that are shown on either side of a mistake
POLL_INTERVAL = 0.1  # seconds


@dataclass(frozen=True)
class ScriptMistake:
    """A mistake in a script or a shader, as the window shows it."""

    file: Path
    line: int | None
    problem: str
    excerpt: dict[int, str]  # by line number

    @classmethod
    def of(cls, error: UserError, script: Path) -> "ScriptMistake":
        if not isinstance(error, CodeError):
            return cls(script, None, str(error).removeprefix(f"{script}: "), {})
        excerpt = {}
        with suppress(UserError):
            lines = enumerate(read_code(error.path).splitlines(), 1) if error.line else ()
            excerpt = {number: text for number, text in lines if abs(number - (error.line or 0)) <= CONTEXT_LINES}
        return cls(error.path, error.line, error.problem, excerpt)


class FileWatcher:
    """Polls files for changes of content, which works however an editor saves and however coarse dates are."""

    def __init__(self) -> None:
        self._known: dict[Path, bytes | None] = {}
        self._last_seen: dict[Path, bytes | None] = {}
        self._next_poll = 0.0

    def watch(self, contents: Mapping[Path, bytes | None]) -> None:
        """Starts to watch those files that are new to it, from these contents."""
        self._known = {**contents, **self._known}

    def changed_files(self, now: float) -> list[Path]:
        """The files that have changed, once two polls in a row agree: a save may empty or remove a file first."""
        if now < self._next_poll:
            return []
        self._next_poll = now + POLL_INTERVAL
        previous, self._last_seen = self._last_seen, {path: file_content(path) for path in self._known}
        if self._last_seen != previous:
            return []
        known, self._known = self._known, dict(self._last_seen)
        return [path for path, content in self._last_seen.items() if content != known[path]]


class Reloader:
    """Watches a script's files, builds each new version behind the one on screen, and swaps it in once it draws."""

    def __init__(self, host: SceneHost, setup: Setup, start_job: Callable[..., WorkerJob] = WorkerJob) -> None:
        """`setup` is of a `ScriptScene`, which the host has or is building."""
        assert issubclass(setup.scene, ScriptScene)
        self.mistake: ScriptMistake | None = None
        self.job: WorkerJob | None = None  # that builds the pending version
        self._host, self._start_job, self._watcher = host, start_job, FileWatcher()
        self._setup, self._document = setup, host.document  # as they were last on screen
        self.scene = self._newest = setup.scene  # the version in use, and the last whose top level ran
        self._pending: type[ScriptScene] | None = None
        self._is_text_stale = False  # whether the Python on disk is not that of `_newest`
        self._rollback: tuple[Scene, Setup, BuildResult] | None = None  # a new version's scene, and what it replaced
        self._failing: Scene | None = None  # the scene on screen, if `mistake` is its own
        self._undrawable: Scene | None = None
        self._last_frame = Frame()
        host.migrate_setup = self._migrate_undo_step
        self._watch_python()

    @property
    def is_on_screen(self) -> bool:
        return isinstance(self._host.scene, ScriptScene)

    def update(self, now: float) -> bool:
        """Looks for saves and advances the pending version, once a frame. Returns whether one has just been shown."""
        host = self._host
        if isinstance(host.scene, ScriptScene) and host.setup:
            self._setup, self._document = host.setup, host.document
            if host.scene.panel_error:
                self._fail_on_screen(host.scene.panel_error)
        if self._failing not in (None, host.scene):  # other settings may have cured it
            self.mistake = self._failing = None
        self._watcher.watch(self.scene.shader_files | self._newest.shader_files)
        try:
            if changed := self._watcher.changed_files(now):
                self._reload(changed)
            return self._advance_pending()
        except UserError as error:
            self.cancel()
            self._report(error)
            self._failing = None
            return False

    def show(self, make_frame: Callable[[], Frame | None], draw: Callable[[Frame], None]) -> None:
        """Draws the frame of the script that is on screen or, if that fails, the last frame that did not."""
        if (scene := self._host.scene) is not self._undrawable:
            frame = None
            try:
                with self.scene.script.locate_errors("frame"):
                    frame = make_frame() or self._last_frame
                    draw(frame)
                self._last_frame = frame
                return
            except CodeError as error:
                self._undrawable = scene if frame else None  # to try again would compile every shader on every frame
                self._fail_on_screen(error)
        draw(self._last_frame)

    def cancel(self) -> None:
        """Drops the pending version."""
        if self.job:
            self.job.cancel()
        self.job = self._pending = None

    def _reload(self, changed: list[Path]) -> None:
        self.cancel()
        script = self._newest.script
        self._is_text_stale |= any(file == script.path or file.suffix == SCRIPT_SUFFIX for file in changed)
        try:
            script = Script.read(script.path) if self._is_text_stale else script
            self._pending = self._newest = wrap_script(replace(script, shader_saves=script.shader_saves + 1))
            self._is_text_stale = False
        finally:
            self._watch_python()

    def _watch_python(self) -> None:
        self._watcher.watch({file: file_content(file) for file in self.scene.script.python_files()})

    def _advance_pending(self) -> bool:
        """Starts or polls the pending version's build, and shows it once it has made a frame and a panel."""
        host, pending = self._host, self._pending
        if pending is None or host.build_result is None or host.is_building:
            return False
        with pending.script.locate_errors():
            setup = _migrate_setup(self._setup, pending)
        if self.job is None and self.is_on_screen and not _needs_build(pending, setup, self.scene, self._setup):
            result = host.build_result.reused_for(setup)
        elif self.job and self.job.poll():
            result, self.job = self.job.result, None
            if not result.is_valid_for(setup):  # it was edited meanwhile
                return False
        else:
            self.job = self.job or self._start_job(build, setup)
            return False
        _smoke_test(result.make_scene(setup), host.transport.time)
        was_on_screen, previous = self.is_on_screen, (self._setup, host.build_result)
        self._swap_in(setup, result)
        self._rollback = (host.scene, *previous) if was_on_screen and host.scene else None
        self._pending = self.mistake = self._failing = None
        if not was_on_screen:
            host.record_undo_step()
        return True

    def _swap_in(self, setup: Setup, result: BuildResult) -> None:
        assert issubclass(setup.scene, ScriptScene)
        self._host.show(setup, result, document=self._document)
        self._setup, self.scene = setup, setup.scene

    def _fail_on_screen(self, error: CodeError) -> None:
        """Reports an error of the version on screen, and rolls it back if the user has not edited it yet."""
        if self._rollback and self._rollback[0] is self._host.scene and not self._host.is_building:
            self._swap_in(*self._rollback[1:])
            self._rollback = self._failing = None
            self._report(error)
        elif self.mistake is None:
            self._failing = self._host.scene
            self._report(error)

    def _report(self, error: UserError) -> None:
        print_message(str(error))
        self.mistake = ScriptMistake.of(error, self.scene.script.path)
        self._watcher.watch({self.mistake.file: file_content(self.mistake.file)})

    def _migrate_undo_step(self, setup: Setup) -> Setup:
        """Brings a setup from the undo history to the present version, so that undo never takes back the code."""
        return _migrate_setup(setup, self.scene) if issubclass(setup.scene, ScriptScene) else setup


def _needs_build(scene: type[ScriptScene], setup: Setup, old_scene: type[ScriptScene], old: Setup) -> bool:
    if scene.inner_type is old_scene.inner_type:  # only a shader was saved
        return False
    has_same_files = _host_inputs(setup.settings) == _host_inputs(old.settings)
    return scene.has_slow_work() or old_scene.has_slow_work() or not has_same_files


def _host_inputs(settings: Settings) -> tuple[object, ...]:
    """The values by which the host, and not a script's own `build`, decides what to read."""
    names = [name for name, it in PerformanceSettings.describe().items() if it.option.rebuilds and name != "seed"]
    return isinstance(settings, PerformanceSettings), *(getattr(settings, name, None) for name in (*names, "figure"))


def _smoke_test(scene: Scene, time: float) -> None:
    scene.frame(time)
    scene.panel(time)
    if isinstance(scene, ScriptScene) and scene.panel_error:
        raise scene.panel_error


def _migrate_setup(setup: Setup, scene: type[ScriptScene]) -> Setup:
    """The setup for another version of its script. Changed settings stay if they still fit; the rest take defaults."""
    old, settings = setup.settings, scene.settings_type()
    if type(old) is type(settings):
        return replace(setup, scene=scene)
    for name, value in changed_values(old).items():
        if (setting := settings.describe().get(name)) and is_valid_value(setting, value):
            with suppress(UserError):
                settings = replace(settings, **{name: value})
    return replace(setup, scene=scene).with_settings(settings)
