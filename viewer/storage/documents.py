"""TOML documents that carry their format's name and version, and the typed values in them."""

import itertools
import logging
import os
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import tomli_w

from viewer.errors import UserError, about, file_error, quoted
from viewer.storage.files import MEGABYTE, read_text, written_whole
from viewer.storage.shares import check_share

log = logging.getLogger(__name__)

MAX_BYTES = 2 * MEGABYTE
T = TypeVar("T")


class NewerVersionError(UserError):
    """The file is from a later release, which must find it as it left it."""


@dataclass(frozen=True)
class DocumentFormat:
    name: str
    version: int
    needs_header: bool = True  # or else a file that has none is of version 1
    max_bytes: int = MAX_BYTES

    def marks(self, path: Path) -> bool:
        """Whether that TOML file says that it is of this format."""
        return self._parse(path).get("format") == f"beatstage-{self.name}"

    def read(self, path: Path) -> dict[str, Any]:
        """The document's keys, less `format` and `version`."""
        table = self._parse(path)
        if not self.needs_header:
            table = {"format": f"beatstage-{self.name}", "version": 1} | table
        marker, version = table.pop("format", None), table.pop("version", None)
        if marker != f"beatstage-{self.name}" or type(version) is not int:
            header = f'format = "beatstage-{self.name}" and version = {self.version}'
            raise file_error(path, f"not a Beatstage {self.name} file. One starts with {header}.")
        if version > self.version:
            problem = f"format version {version} is from a newer Beatstage. Upgrade to open it."
            raise NewerVersionError(about(path, problem))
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

    def _parse(self, path: Path) -> dict[str, Any]:
        try:
            return tomllib.loads(read_text(path, self.max_bytes))
        except (ValueError, RecursionError) as error:
            problem = error if isinstance(error, ValueError) else "nested too deeply"
            raise file_error(path, f"not valid TOML: {problem}. Correct it, or save it again.") from None


@dataclass(frozen=True)
class KeptDocument(Generic[T]):
    """A document that Beatstage keeps in its own folders, such as the preferences.

    Reading never changes it. One from a newer release is never written, and a damaged one is set aside first.
    """

    format: DocumentFormat
    path: Path
    parse: Callable[[dict[str, Any]], T]  # raises `UserError` for a table that cannot be used

    def read(self) -> T | None:
        """None if there is no such file."""
        if not os.path.exists(self.path):  # noqa: PTH110, since Path's may raise
            return None
        table = self.format.read(self.path)
        try:
            return self.parse(table)
        except UserError as error:
            raise file_error(self.path, str(error)) from None

    def read_to_replace(self) -> T | None:
        """As `read`, but a damaged file is renamed to NAME.unreadable.toml, and so gives None."""
        try:
            return self.read()
        except NewerVersionError:
            raise
        except UserError:
            endings = (f".unreadable{f'-{number}' * (number > 1)}.toml" for number in itertools.count(1))
            aside = next(file for file in map(self.path.with_suffix, endings) if not file.exists())
            try:
                self.path.replace(aside)
            except OSError as error:
                raise file_error(self.path, f"cannot be set aside ({error.strerror}). Move it away.") from None
            log.warning(about(self.path, f"it could not be read, so it has been set aside as {aside.name}."))
            return None

    def write(self, table: dict[str, Any] | None) -> None:
        """None removes the file."""
        self.read_to_replace()
        with suppress(OSError):  # then writing fails too, and says why
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if table is None:
                self.path.unlink(missing_ok=True)
        if table is not None:
            self.format.write(self.path, table)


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
        path = folder / os.path.expanduser(text)  # noqa: PTH111
        check_share(path, folder)
        return Path(os.path.normpath(path))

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
