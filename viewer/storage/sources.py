"""Digests of Beatstage's own source and data, by which the cache knows what an update has made stale."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

OUR_PACKAGES = ("viewer", "scenes")
# At any depth, since slow modules are imported inside functions. `ast` would take a third of a second at each start.
_IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)


@cache
def source_digest(module: str) -> str:
    """A digest of a loaded module's source, and of all that it imports, however indirectly, from us or its package."""
    packages = {*OUR_PACKAGES, module.partition(".")[0]}
    found, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in found and name.partition(".")[0] in packages:
            found[name], imported = _read_module(name)
            waiting += imported
    return hashlib.sha256(b"".join(digest for _, digest in sorted(found.items()))).hexdigest()[:32]


@cache
def folder_digest(folder: Path) -> str:
    """A digest of the names and contents of all the files below it."""
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:32]


@cache
def _read_module(name: str) -> tuple[bytes, tuple[str, ...]]:
    """The SHA-256 of its file and the names that it imports; nothing for a name that is no module's."""
    package, *parts = name.split(".")
    if not (top := getattr(sys.modules.get(package), "__file__", None)):
        return b"", ()
    stem = Path(top).parent.joinpath(*parts)
    for file in (Path(f"{stem}.py"), stem / "__init__.py") if parts else (Path(top),):
        if file.is_file():
            source = file.read_bytes()
            home = name if file.stem == "__init__" else name.rpartition(".")[0]
            return hashlib.sha256(source).digest(), tuple(_imports(source.decode(errors="replace"), home))
    return b"", ()


def _imports(source: str, package: str) -> Iterator[str]:
    """Absolute names. Whatever follows `import` may be a module, so each such word is given too."""
    for origin, names, plain in _IMPORT.findall(source):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = f"{package.rsplit('.', dots - 1)[0]}.{origin[dots:]}".rstrip(".")
        yield plain or origin
        yield from (f"{origin}.{word}" for word in re.findall(r"\w+", names))
