"""A script's text: runs it as a module, and finds the line of it at which an error arose."""

import ast
import importlib
import sys
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from viewer.errors import CodeError, UserError
from viewer.storage.files import MEGABYTE, read_text

MAX_BYTES = 2 * MEGABYTE  # of a script or a shader

_sibling_modules: dict[str, Path] = {}  # the modules that scripts have imported from beside themselves


def read_code(path: Path) -> str:
    """The text of a script or a shader. A file that an editor has emptied is no mistake in itself."""
    return "" if path.is_file() and not path.stat().st_size else read_text(path, MAX_BYTES)


@dataclass(frozen=True)
class Script:
    """One version of a script. It carries its text, so a worker runs that version whatever is on disk by then."""

    path: Path
    text: str
    module_name: str = field(default_factory=lambda: f"script_{uuid.uuid4().hex}")  # pickle finds its classes there
    shader_saves: int = 0  # since the text was read

    @classmethod
    def read(cls, path: Path) -> "Script":
        return cls(path.absolute(), read_code(path))

    def module(self) -> ModuleType:
        """The script as a module. It is run once in each process."""
        if self.module_name not in sys.modules:
            module = sys.modules[self.module_name] = ModuleType(self.module_name)
            module.__file__ = str(self.path)
            with self.locate_errors(), _importing_from(self.path.parent):
                exec(compile(self.text, self.path, "exec", dont_inherit=True), vars(module))
        return sys.modules[self.module_name]

    def make_picklable(self, cls: type) -> None:
        """Lets pickle find a class from a module beside the script, even after a later version has imported it anew."""
        if cls.__module__ in _sibling_modules:
            cls.__module__, cls.__qualname__ = self.module_name, f"_adopted_{cls.__name__}"
            setattr(self.module(), cls.__qualname__, cls)

    def python_files(self) -> list[Path]:
        """The script, and the modules that it has imported from beside itself."""
        return [self.path, *(file for file in _sibling_modules.values() if file.parent == self.path.parent)]

    @contextmanager
    def locate_errors(self, definition: str = "", except_for: type[UserError] = CodeError) -> Iterator[None]:
        """Turns any exception but those of the type `except_for` into a `CodeError` with a file and a line.

        The line is the last of the user's that ran, or else that of the class or function called `definition`.
        """
        try:
            yield
        except (except_for, BrokenPipeError):
            raise
        except (Exception, SystemExit) as error:
            locations = [(Path(it.filename), it.lineno) for it in traceback.extract_tb(error.__traceback__)]
            if isinstance(error, SyntaxError) and error.filename:
                locations.append((Path(error.filename), error.lineno))
            in_script = [location for location in locations if location[0].parent == self.path.parent]
            file, line = in_script[-1] if in_script else (self.path, self._definition_line(definition))
            raise CodeError(file, _describe_error(error), line) from None

    def _definition_line(self, definition: str) -> int | None:
        nodes = ast.walk(ast.parse(self.text)) if definition else ()
        kinds = ast.ClassDef | ast.FunctionDef
        return max((node.lineno for node in nodes if isinstance(node, kinds) and node.name == definition), default=None)


def _describe_error(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, SystemExit):
        return "a scene cannot exit. Remove this call."
    words = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {words}".removesuffix(": ")


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Lets a script import the modules beside it, afresh. They come last, so none can stand in for a library."""
    earlier = {name: sys.modules.pop(name) for name in _sibling_modules if name in sys.modules}
    known, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # it is dated in whole seconds, so it would hide a quick second save
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_bytecode
        for name in set(sys.modules) - known:
            if (file := folder / f"{name}.py") == Path(vars(sys.modules[name]).get("__file__") or ""):
                _sibling_modules[name] = file
        sys.modules.update(earlier | sys.modules)  # the version on show still needs those that failed to import


def file_content(path: Path) -> bytes | None:
    """A file's bytes, to tell whether it has changed; None if it is not there, or cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError:
        return None
