"""Errors that the user can put right, and helpers for their messages. Each is shown as one line, with no traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """An error in the user's input or computer. The message says what is wrong and how to mend it."""


class CodeError(UserError):
    """An error in the user's own script or shader."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        return file_message(self.path, self.problem, self.line)


class DownloadNeeded(UserError):
    """A scene needs a file from the internet. The host must ask first, since opening a file never starts networking."""

    def __init__(self, need: str, cure: str, download: Callable[..., object]) -> None:
        """`need` says what would be downloaded from where. `download` takes a `Progress`, and must be picklable."""
        super().__init__(need, cure, download)
        self.need, self.cure, self.download = need, cure, download

    def __str__(self) -> str:
        return f"{self.need} {self.cure}"


def file_message(path: Path, message: str, line: int | None = None) -> str:
    """`message`, prefixed with the file and the line that it concerns."""
    return f"{path}: {message}" if line is None else f"{path}, line {line}: {message}"


def file_error(path: Path, message: str, line: int | None = None) -> UserError:
    """A `UserError` that names a file, and a line in it if one is given."""
    return UserError(file_message(path, message, line))


@contextmanager
def error_prefix(subject: Path | str) -> Iterator[None]:
    """Prefixes the message of any `UserError` in the block with the file, or the part of one, that it concerns."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{subject}: {error}") from None


def quote(text: str) -> str:
    """Quotes the user's text for a message, escaped and cut to 40 characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def one_line(message: str) -> str:
    """`message` with line breaks and terminal control codes escaped. File and joint names may hold them."""
    if message.isprintable():
        return message
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in message)


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Raises `UserError` unless low <= value <= high. NaN is refused."""
    if not low <= value <= high:
        raise UserError(f"{name} cannot be {value}. Give a value from {low:g} to {high:g}.")
