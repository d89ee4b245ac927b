"""TOML documents that carry their format's name and version, and the typed values in them."""

import os
import tomllib
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w

from viewer.errors import UserError, file_error, quoted
from viewer.storage.files import MEGABYTE, read_text, written_whole

MAX_BYTES = 2 * MEGABYTE
T = TypeVar("T")


@dataclass(frozen=True)
class DocumentFormat:
    name: str
    version: int
    needs_header: bool = True  # or else a file that has none is of version 1
    max_bytes: int = MAX_BYTES

    def read(self, path: Path) -> dict[str, Any]:
        """The document's keys, less `format` and `version`."""
        try:
            table = tomllib.loads(read_text(path, self.max_bytes))
        except (ValueError, RecursionError) as error:
            problem = error if isinstance(error, ValueError) else "nested too deeply"
            raise file_error(path, f"not valid TOML: {problem}. Correct it, or save it again.") from None
        if not self.needs_header:
            table = {"format": f"beatstage-{self.name}", "version": 1} | table
        marker, version = table.pop("format", None), table.pop("version", None)
        if marker != f"beatstage-{self.name}" or type(version) is not int:
            header = f'format = "beatstage-{self.name}" and version = {self.version}'
            raise file_error(path, f"not a Beatstage {self.name} file. One starts with {header}.")
        if version > self.version:
            raise file_error(path, f"format version {version} is from a newer Beatstage. Upgrade to open it.")
        return table

    def write(self, path: Path, table: dict[str, Any]) -> None:
        header = {"format": f"beatstage-{self.name}", "version": self.version}
        try:
            content = tomli_w.dumps(header | table).encode()
        except UnicodeEncodeError as error:
            line = error.object[: error.end].splitlines()[-1]
            raise file_error(path, f"the name in {quoted(line[-40:])} is not Unicode. Rename it.") from None
        with written_whole(path) as draft:
            draft.write_bytes(content)


def from_table(kind: type[T], table: dict[str, Any], folder: Path) -> T:
    """The dataclass that `table` describes, with its paths taken from `folder`."""
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for key in table:
        if key not in known:
            choices = get_close_matches(key, known, n=1) or known
            raise UserError(f"there is no key {quoted(key)}. Use {', '.join(choices)}.")

    def to_path(_: type, text: Any) -> Path:
        if not isinstance(text, str) or "\0" in text:
            raise TypeError("Expected a path in quotes")
        return Path(os.path.normpath(folder / os.path.expanduser(text)))  # noqa: PTH111

    try:
        return msgspec.convert(table, kind, strict=False, dec_hook=to_path)
    except msgspec.ValidationError as error:
        raise UserError(f"{str(error).replace('`$.', '`')}. Correct that value.") from None


def to_table(value: Any, folder: Path | None = None) -> dict[str, Any]:
    """A dataclass as TOML can hold it: no None, and paths relative to `folder` if one is given."""

    def to_text(path: Path) -> str:
        path = path.absolute()
        if folder is not None and folder.drive == path.drive:
            path = Path(os.path.relpath(path.parent.resolve() / path.name, folder))
        return "./" * path.as_posix().startswith("~") + path.as_posix()  # a leading ~ would mean home

    table = msgspec.to_builtins(value, enc_hook=to_text)
    return {key: item for key, item in table.items() if item is not None}
