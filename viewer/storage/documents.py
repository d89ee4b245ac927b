"""Versioned TOML documents, and the conversion between their tables and dataclasses."""

import itertools
import logging
import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import tomli_w

from viewer.errors import UserError, error_prefix, file_error, file_message, quote
from viewer.storage.atomic import atomic_write
from viewer.storage.files import MEGABYTE, check_share, read_text

log = logging.getLogger(__name__)

MAX_DOCUMENT_BYTES = 2 * MEGABYTE
T = TypeVar("T")


class NewerVersionError(UserError):
    """A document is from a later release. It must be left unchanged for that release."""


@dataclass(frozen=True)
class DocumentFormat:
    """A kind of TOML file, whose header is `format = "beatstage-NAME"` and `version = N`."""

    name: str
    version: int
    needs_header: bool = True  # if not, a file with no header is of version 1
    max_bytes: int = MAX_DOCUMENT_BYTES
    upgrade: Callable[[dict[str, Any], int], None] | None = None  # migrates, in place, a table of that older version

    def matches(self, path: Path) -> bool:
        """Whether a TOML file's header names this format. Parsing and validation are left to `read`."""
        header = rf"""^[ \t"']*format[ \t"']*=[ \t"']+beatstage-{self.name}["']"""
        return bool(re.search(header, read_text(path, self.max_bytes), re.MULTILINE))

    def read(self, path: Path) -> dict[str, Any]:
        """Reads a document and checks its header. Returns its table without `format` and `version`."""
        try:
            table = tomllib.loads(read_text(path, self.max_bytes))
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "nested too deeply"
            raise file_error(path, f"not valid TOML: {cause}. Correct it, or save it again.") from None
        if not self.needs_header:
            table = {"format": f"beatstage-{self.name}", "version": 1} | table
        marker, version = table.pop("format", None), table.pop("version", None)
        if marker != f"beatstage-{self.name}" or type(version) is not int:
            header = f'format = "beatstage-{self.name}" and version = {self.version}'
            raise file_error(path, f"not a Beatstage {self.name} file. One starts with {header}.")
        if version > self.version:
            problem = f"format version {version} is from a newer Beatstage. Upgrade to open it."
            raise NewerVersionError(file_message(path, problem))
        if self.upgrade and version < self.version:
            self.upgrade(table, version)
        return table

    def write(self, path: Path, table: dict[str, Any]) -> None:
        """Writes the header and `table` atomically."""
        header = {"format": f"beatstage-{self.name}", "version": self.version}
        try:
            content = tomli_w.dumps(header | table).encode()
        except UnicodeEncodeError as error:
            line = error.object[: error.end].splitlines()[-1]
            raise file_error(path, f"the name in {quote(line[-40:])} is not Unicode. Rename it.") from None
        with atomic_write(path) as draft:
            draft.write_bytes(content)


@dataclass(frozen=True)
class ManagedDocument(Generic[T]):
    """A document that Beatstage maintains in its own folders, such as the preferences."""

    format: DocumentFormat
    path: Path
    parse: Callable[[dict[str, Any]], T]  # raises `UserError` for a table that cannot be used

    def read(self) -> T | None:
        """Reads and parses the document, and never changes it. Returns None if there is no such file."""
        if not os.path.exists(self.path):  # noqa: PTH110, since Path's may raise
            return None
        table = self.format.read(self.path)
        with error_prefix(self.path):
            return self.parse(table)

    def read_or_set_aside(self) -> T | None:
        """Like `read`, but renames a damaged file to NAME.unreadable.toml and returns None."""
        try:
            return self.read()
        except NewerVersionError:
            raise
        except UserError:
            suffixes = (f".unreadable{f'-{number}' * (number > 1)}.toml" for number in itertools.count(1))
            backup = next(file for file in map(self.path.with_suffix, suffixes) if not file.exists())
            try:
                self.path.replace(backup)
            except OSError as error:
                raise file_error(self.path, f"cannot be set aside ({error.strerror}). Move it away.") from None
            log.warning(file_message(self.path, f"it could not be read, so it has been set aside as {backup.name}."))
            return None

    def write(self, table: dict[str, Any] | None) -> None:
        """Writes `table`, or deletes the file for None. A newer release's file is refused, a damaged one set aside."""
        self.read_or_set_aside()
        with suppress(OSError):  # then writing fails too, and says why
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if table is None:
                self.path.unlink(missing_ok=True)
        if table is not None:
            self.format.write(self.path, table)


def from_table(kind: type[T], table: dict[str, Any], folder: Path) -> T:
    """Converts a TOML table to the dataclass `kind`, with paths relative to `folder`. Unknown keys are refused."""
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for key in table:
        if key not in known:
            choices = get_close_matches(key, known, n=1) or known
            raise UserError(f"there is no key {quote(key)}. Use {', '.join(choices)}.")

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
    """Converts a dataclass to a TOML table. None is left out, and paths are relative to `folder` if it is given."""

    def to_text(path: Path) -> str:
        path = path.absolute()
        if folder is not None and folder.drive == path.drive:
            path = Path(os.path.relpath(path.parent.resolve() / path.name, folder))
        return "./" * path.as_posix().startswith("~") + path.as_posix()  # a leading ~ would mean home

    table = msgspec.to_builtins(value, enc_hook=to_text)
    return {key: item for key, item in table.items() if item is not None}
