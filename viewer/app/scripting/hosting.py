"""The scene that stands between the host and a script, so that the script's mistakes are only ever messages."""

import copyreg
import inspect
import pickle
import zlib
from abc import ABCMeta
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from viewer.app.scripting.checks import check_frame, check_panel, check_scene, check_settings
from viewer.app.scripting.script import Script, read_code
from viewer.app.scripting.watching import content_of
from viewer.errors import CodeError, UserError, quote
from viewer.motion.formats.motion_file import MotionFile
from viewer.motion.formats.npz import Points
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.render.glsl import UserShader, built_in_shaders
from viewer.scene.characters import Character
from viewer.scene.frame import Frame, Model, ProceduralGrid
from viewer.scene.meshes import Mesh
from viewer.scene.panel import Section
from viewer.scene.protocol import Scene, SceneType
from viewer.scene.settings import Settings

Shaded = TypeVar("Shaded", Model, ProceduralGrid)
SLOW_HOOKS = ("soundtrack", "build", "heard")

_keyed: WeakKeyDictionary[Mesh, Mesh] = WeakKeyDictionary()


class _ScriptedType(ABCMeta):
    """Its classes are pickled as their script, since no worker could import them."""


class Scripted(Scene[Any], metaclass=_ScriptedType):
    """Each version of a script has a subclass of this, from `scene_of`."""

    script: ClassVar[Script]
    own_type: ClassVar[SceneType]  # the script's
    shaders: ClassVar[dict[str, str]]  # for each name that has been used, the one to draw with
    shader_files: ClassVar[dict[Path, bytes | None]]  # all that were looked for, as they were found

    @classmethod
    def has_slow_work(cls) -> bool:
        return any(getattr(cls.own_type, hook).__module__.partition(".")[0] != "viewer" for hook in SLOW_HOOKS)

    @classmethod
    def soundtrack(cls, settings: Any, progress: Progress) -> Song:
        with cls.script.blamed("soundtrack"):
            song = cls.own_type.soundtrack(settings, progress)
            if not isinstance(song, Song):
                raise UserError("soundtrack() must return a Song.")
            return song

    @classmethod
    def build(cls, settings: Any, song: Song, progress: Progress) -> Any:
        with cls.script.blamed("build"):
            built = cls.own_type.build(settings, song, lambda step, done: progress(str(step), float(done)))
            try:
                return pickle.loads(pickle.dumps(built))  # so that `render` refuses what could not reach the window
            except Exception as error:
                raise UserError(
                    f"what build() returns cannot leave its process ({error}). Return plain data."
                ) from None

    @classmethod
    def needs_beats(cls, settings: Any) -> bool:
        return cls.has_slow_work()

    def __init__(self, settings: Any, song: Song, built: Any) -> None:
        super().__init__(settings, song, built)
        self.panel_fault: CodeError | None = None
        with self.script.blamed(self.own_type.__name__):
            self._own = self.own_type(settings, song, built)
            check_scene(self._own)
        self.duration = float(self._own.duration)

    def frame(self, time: float) -> Frame:
        with self.script.blamed("frame"):
            check_frame(frame := self._own.frame(time))
            models = [replace(self._shaded(model), mesh=_keyed_by_shape(model.mesh)) for model in frame.models]
            return replace(frame, models=models, grids=[self._shaded(grid) for grid in frame.grids])

    def panel(self, time: float) -> list[Section]:
        """It is called in the midst of drawing the panels, so it keeps its error in `panel_fault`."""
        try:
            with self.script.blamed("panel"):
                check_panel(sections := self._own.panel(time), self.settings)
                return list(sections)
        except CodeError as fault:
            self.panel_fault = fault
            return self.sections

    def point_blocks(self, times: np.ndarray) -> Iterable[Points]:
        with self.script.blamed("motion"):
            return list(self._own.point_blocks(times))

    def clip(self, times: np.ndarray, fps: float) -> MotionFile:
        with self.script.blamed("motion"):
            return self._own.clip(times, fps)

    def characters(self) -> list[Character]:
        with self.script.blamed("motion"):
            return self._own.characters()

    def _shaded(self, drawn: Shaded) -> Shaded:
        """With the script's own shader of that name, if it has one."""
        if (name := drawn.shader) not in self.shaders:
            own = UserShader.read(self.script.path.parent / name, self._read_shader)
            if own is None and f"{name}.frag" not in built_in_shaders():
                raise UserError(f"there is no shader {quote(name)}. Write {name}.frag beside the script.")
            self.shaders[name] = own or name
        return replace(drawn, shader=self.shaders[name])

    def _read_shader(self, file: Path) -> str | None:
        self.shader_files[file] = content_of(file)
        return read_code(file) if file.is_file() else None


def load_scene(path: Path) -> type[Scripted]:
    """Runs the file as code. Only the command line may say which."""
    return scene_of(Script.read(path))


@cache
def scene_of(script: Script) -> type[Scripted]:
    own = _only_scene(script)
    with script.blamed("build"):
        if not inspect.ismethod(own.build) and not isinstance(inspect.getattr_static(own, "build"), staticmethod):
            raise UserError("build() runs before there is a scene. Put @classmethod above it.")
    with script.blamed(getattr(own.settings_type, "__name__", own.__name__)):
        check_settings(own.settings_type)
    script.adopt(own.settings_type)
    if (validate := own.settings_type.__post_init__) is not Settings.__post_init__:  # the panel's edits run it
        own.settings_type.__post_init__ = script.blamed()(validate)  # type: ignore[method-assign]
    own.title = str(getattr(own, "title", own.__name__))
    names = {"name": script.path.name, "title": own.title, "summary": ""}
    parts = {"script": script, "own_type": own, "settings_type": own.settings_type, "shaders": {}, "shader_files": {}}
    scene: Any = _ScriptedType(own.__name__, (Scripted,), names | parts)
    return scene


copyreg.pickle(_ScriptedType, lambda scene: (scene_of, (scene.script,)))  # type: ignore[attr-defined]


def _only_scene(script: Script) -> SceneType:
    """Those that another builds on do not count."""
    defined = list(dict.fromkeys(_scenes_defined_in(script)))
    scenes = [it for it in defined if not any(issubclass(other, it) for other in defined if other is not it)]
    if not scenes:
        raise CodeError(script.path, "there is no scene here. Write a subclass of viewer.api.Scene.")
    with script.blamed(scenes[-1].__name__):
        if len(scenes) > 1:
            raise UserError(f"a script holds one scene, not {' and '.join(it.__name__ for it in scenes)}. Keep one.")
        if inspect.isabstract(scenes[0]):
            raise UserError(f"{scenes[0].__name__} draws nothing. Give it a method frame(self, time).")
    return scenes[0]


def _scenes_defined_in(script: Script) -> Iterator[SceneType]:
    for value in vars(script.module()).values():
        if inspect.isclass(value) and issubclass(value, Scene) and value.__module__ == script.module_name:
            yield value


def _keyed_by_shape(mesh: Mesh) -> Mesh:
    """The renderer takes meshes with one key to be the same, which an edit or a setting may have made untrue."""
    if mesh not in _keyed:
        shape = zlib.crc32(mesh.vertices.tobytes() + mesh.triangles.tobytes())
        coarse = mesh.coarse and _keyed_by_shape(mesh.coarse)
        _keyed[mesh] = replace(mesh, key=f"{mesh.key} {len(mesh.vertices)} {shape}", coarse=coarse)
    return _keyed[mesh]
