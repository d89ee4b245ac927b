"""Loads a script's scene, and wraps it so that its mistakes are only ever messages with a file and a line."""

import copyreg
import inspect
import pickle
import zlib
from abc import ABCMeta
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from weakref import WeakKeyDictionary

from viewer.app.scripting import checks
from viewer.app.scripting.script import Script, file_content, read_code
from viewer.avatar.avatar import Avatar
from viewer.avatar.scene import HumanoidScene
from viewer.errors import CodeError, UserError, quote
from viewer.music.song import Song
from viewer.performance.media import Media
from viewer.performance.scene import PerformanceScene
from viewer.progress import Progress
from viewer.render.glsl import UserShader, built_in_shaders
from viewer.scene.actors import Actor
from viewer.scene.camera import Camera, Ray
from viewer.scene.events import Cue, Event, LiveInput
from viewer.scene.frame import Frame, Model, ProceduralGrid
from viewer.scene.meshes import Mesh
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Scene, SceneType
from viewer.scene.settings import Settings

Drawable = TypeVar("Drawable", Model, ProceduralGrid)
SLOW_HOOKS = ("soundtrack", "build", "playback_song")

_rekeyed_meshes: WeakKeyDictionary[Mesh, Mesh] = WeakKeyDictionary()


class _PickledAsScript(ABCMeta):
    """The metaclass of `ScriptScene`. Its classes are pickled as their script, since no worker could import them."""


class ScriptScene(HumanoidScene[Any], metaclass=_PickledAsScript):
    """Passes each hook on to a script's scene, checks what it returns, and turns any exception into a `CodeError`.

    Each version of a script has its own subclass of this, from `wrap_script`.
    """

    script: ClassVar[Script]
    inner_type: ClassVar[SceneType]  # the class that the script defines
    shaders: ClassVar[dict[str, str]]  # for each name that has been used, the shader to draw with
    shader_files: ClassVar[dict[Path, bytes | None]]  # all that were looked for, as they were found

    @classmethod
    def has_slow_work(cls) -> bool:
        return any(getattr(cls.inner_type, hook).__module__.partition(".")[0] != "viewer" for hook in SLOW_HOOKS)

    @classmethod
    def soundtrack(cls, settings: Any, progress: Progress) -> Song:
        return cls._call("soundtrack", Song, settings, progress)

    @classmethod
    def build(cls, settings: Any, song: Song, progress: Progress) -> Any:
        with cls.script.locate_errors("build"):
            built = cls.inner_type.build(settings, song, lambda step, done: progress(str(step), float(done)))
            try:
                return pickle.loads(pickle.dumps(built))  # so that `render` refuses what could not reach the window
            except Exception as error:
                problem = f"what build() returns cannot leave its process ({error}). Return plain data."
                raise UserError(problem) from None

    @classmethod
    def needs_beats(cls, settings: Any) -> bool:
        return cls.has_slow_work() or cls._call("needs_beats", bool, settings)

    @classmethod
    def playback_song(cls, song: Song, built: Any) -> Song:
        return cls._call("playback_song", Song, song, built)

    @classmethod
    def tour_settings(cls, seed: int) -> Settings | None:
        return cls._call("tour_settings", (cls.settings_type, type(None)), seed)

    @classmethod
    def with_reduced_flashing(cls, settings: Any) -> Any:
        return cls._call("with_reduced_flashing", cls.settings_type, settings)

    def __init__(self, settings: Any, song: Song, built: Any) -> None:
        super().__init__(settings, song, built)
        self.panel_error: CodeError | None = None
        with self.script.locate_errors(self.inner_type.__name__):
            self._inner = self.inner_type(settings, song, built)
            checks.check_scene(self._inner)
        self.duration, self.takes_strokes = float(self._inner.duration), self._inner.takes_strokes is True
        self._lanes = [] if isinstance(self._inner, PerformanceScene) else self._read_lanes()  # else with its media

    def set_avatars(self, avatars: Sequence[Avatar]) -> None:
        super().set_avatars(avatars)
        if isinstance(self._inner, HumanoidScene):
            self._inner.set_avatars(avatars)

    def set_media(self, media: Media) -> None:
        if isinstance(self._inner, PerformanceScene):
            self._inner.set_media(media)
            self._lanes = self._read_lanes()

    def frame(self, time: float) -> Frame:
        return self._checked_frame("frame", time)

    def upright_frame(self, time: float) -> Frame:
        return self._checked_frame("upright_frame", time)

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        return self._checked_frame("interactive_frame", time, live_input)

    def on_event(self, event: Event, time: float) -> Any:
        return self._call("on_event", (self.settings_type, type(None)), self._inner, event, time) or self.settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        return self._call("cue_for", (Cue, type(None)), self._inner, event, now)

    def grabs(self, ray: Ray, time: float) -> bool:
        return bool(self._call("grabs", object, self._inner, ray, time))

    def panel(self, time: float) -> list[Section]:
        """The script's panel. It is asked for in the midst of drawing, so a mistake is kept in `panel_error`."""
        try:
            with self.script.locate_errors("panel"):
                sections = (inner := self._inner).panel(time)
                own = inner.motion_sections(time) if isinstance(inner, PerformanceScene) else sections
                checks.check_panel(own, self.settings)
                return list(sections)
        except CodeError as error:
            self.panel_error = error
            return self._default_sections(Settings)

    def timeline_lanes(self) -> list[Lane]:
        return self._lanes

    def actors(self) -> Sequence[Actor]:
        with self.script.locate_errors("actors"):
            # A script with `motion` may have a helper of its own that is called `actors`.
            actors = [] if isinstance(self._inner, PerformanceScene) else Scene.actors(self._inner)
            actors = actors or self._call("actors", object, self._inner)
            checks.check_list("what actors() returns", actors, Actor)
            if not actors:
                advice = "Give it a method motion(self, times), or use `render`"
                raise UserError(f"this scene has no motion to export. {advice}.")
        guard = cache(self.script.locate_errors("motion"))  # cached, so that a function which actors share stays one
        return [_guard_actor(actor, guard) for actor in actors]

    def export_camera(self, time: float) -> Camera | None:
        return self._call("export_camera", (Camera, type(None)), self._inner, time)

    def _read_lanes(self) -> list[Lane]:
        """The script's lanes. They are read ahead, since the timeline asks for them in the midst of drawing."""
        with self.script.locate_errors("timeline_lanes"):
            return checks.check_lanes(self._call("timeline_lanes", object, self._inner))

    @classmethod
    def _call(cls, hook: str, returns: type | tuple[type, ...], *arguments: Any) -> Any:
        """Calls a hook of the script's class, and checks the type of its result.

        An attribute of that name that is no function is the script's own data, so the default hook stands in.
        """
        function = getattr(cls.inner_type if callable(getattr(cls.inner_type, hook)) else Scene, hook)
        with cls.script.locate_errors(hook):
            result = function(*arguments)
            checks.check_type(f"what {hook}() returns", result, *(returns if isinstance(returns, tuple) else [returns]))
            return result

    def _checked_frame(self, hook: str, *arguments: Any) -> Frame:
        with self.script.locate_errors("frame"):
            checks.check_frame(frame := getattr(self.inner_type, hook)(self._inner, *arguments))
            models = [replace(self._with_user_shader(model), mesh=_rekey(model.mesh)) for model in frame.models]
            return replace(frame, models=models, grids=[self._with_user_shader(grid) for grid in frame.grids])

    def _with_user_shader(self, drawable: Drawable) -> Drawable:
        """A copy that uses the shader of its name from beside the script, if there is one."""
        if (name := drawable.shader) not in self.shaders:
            shader = UserShader.read(self.script.path.parent / name, self._read_shader)
            if shader is None and f"{name}.frag" not in built_in_shaders():
                raise UserError(f"there is no shader {quote(name)}. Write {name}.frag beside the script.")
            self.shaders[name] = shader or name
        return replace(drawable, shader=self.shaders[name])

    def _read_shader(self, file: Path) -> str | None:
        self.shader_files[file] = file_content(file)
        return read_code(file) if file.is_file() else None


def load_scene(path: Path) -> type[ScriptScene]:
    """Runs a file as code, and returns its scene. Only the command line may say which file."""
    return wrap_script(Script.read(path))


@cache
def wrap_script(script: Script) -> type[ScriptScene]:
    """Runs one version of a script, checks its scene's class, and returns the class that wraps it."""
    inner = _find_scene(script)
    with script.locate_errors("build"):
        if not inspect.ismethod(inner.build) and not isinstance(inspect.getattr_static(inner, "build"), staticmethod):
            raise UserError("build() runs before there is a scene. Put @classmethod above it.")
    with script.locate_errors(getattr(inner.settings_type, "__name__", inner.__name__)):
        bases: tuple[Any, ...] = PerformanceScene, HumanoidScene, Scene
        checks.check_settings(inner.settings_type, next(it.settings_type for it in bases if issubclass(inner, it)))
    with script.locate_errors(inner.__name__):
        checks.check_hooks(inner)
    script.make_picklable(inner.settings_type)
    if not (validate := inner.settings_type.__post_init__).__module__.startswith("viewer."):  # the panel's edits run it
        inner.settings_type.__post_init__ = script.locate_errors()(validate)  # type: ignore[method-assign]
    inner.title = str(getattr(inner, "title", inner.__name__))
    keys = inner.keys if isinstance(inner.keys, Mapping) else {}  # anything else is the script's own data
    attributes = {"name": script.path.name, "title": inner.title, "summary": "", "settings_type": inner.settings_type}
    attributes |= {"keys": {str(key): str(help) for key, help in keys.items()}, "steers": inner.steers is True}
    attributes |= {"script": script, "inner_type": inner, "shaders": {}, "shader_files": {}}
    scene: Any = _PickledAsScript(inner.__name__, (ScriptScene,), attributes)
    return scene


copyreg.pickle(_PickledAsScript, lambda scene: (wrap_script, (scene.script,)))  # type: ignore[attr-defined]


def _find_scene(script: Script) -> SceneType:
    """The one scene that a script defines. A class that another there derives from does not count."""
    classes = (value for value in vars(script.module()).values() if inspect.isclass(value))
    defined = dict.fromkeys(it for it in classes if issubclass(it, Scene) and it.__module__ == script.module_name)
    scenes = [it for it in defined if not any(issubclass(other, it) for other in defined if other is not it)]
    if not scenes:
        raise CodeError(script.path, "there is no scene here. Write a subclass of viewer.api.Scene.")
    with script.locate_errors(scenes[-1].__name__):
        if len(scenes) > 1:
            raise UserError(f"a script holds one scene, not {' and '.join(it.__name__ for it in scenes)}. Keep one.")
        if inspect.isabstract(scenes[0]):
            raise UserError(f"{scenes[0].__name__} draws nothing. Give it a method frame(self, time).")
    return scenes[0]


def _guard_actor(actor: Actor, guard: Callable[..., Any]) -> Actor:
    """The actor, with each of its functions wrapped by `guard`, which locates their errors in the script."""
    values = vars(actor) | {"motion": actor.motion and actor.clip}
    return replace(actor, **{name: guard(value) for name, value in values.items() if callable(value)})


def _rekey(mesh: Mesh) -> Mesh:
    """A copy whose key depends on its shape. The renderer uploads one mesh for each key, and an edit may change it."""
    if mesh not in _rekeyed_meshes:
        checksum = zlib.crc32(mesh.vertices.tobytes() + mesh.triangles.tobytes())
        coarse = mesh.coarse and _rekey(mesh.coarse)
        _rekeyed_meshes[mesh] = replace(mesh, key=f"{mesh.key} {len(mesh.vertices)} {checksum}", coarse=coarse)
    return _rekeyed_meshes[mesh]
