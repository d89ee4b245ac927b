"""Mistakes that the user can put right. Each is shown as one line, never as a traceback."""

from collections.abc import Callable
from pathlib import Path


class UserError(Exception):
    """The message names what is wrong and the cure."""


class CodeError(UserError):
    """A mistake in a script or a shader of the user's."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        return about(self.path, self.problem, self.line)


class DownloadNeeded(UserError):
    """A scene needs a file from the internet. Building one never fetches it, since a file alone may have asked."""

    def __init__(self, need: str, cure: str, download: Callable[..., object]) -> None:
        """`need` says what would be fetched from where. `download` takes a `Progress`, and must be picklable."""
        super().__init__(need, cure, download)
        self.need, self.cure, self.download = need, cure, download

    def __str__(self) -> str:
        return f"{self.need} {self.cure}"


def about(path: Path, message: str, line: int | None = None) -> str:
    """`message`, led by the file and the line that it concerns."""
    return f"{path}: {message}" if line is None else f"{path}, line {line}: {message}"


def file_error(path: Path, message: str, line: int | None = None) -> UserError:
    return UserError(about(path, message, line))


def quoted(text: str) -> str:
    """A piece of the user's file, cut short and made safe to print."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def one_line(message: str) -> str:
    """Spells out line breaks and terminal escapes, which file and joint names may hold."""
    if message.isprintable():
        return message
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in message)


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise UserError(f"{name} cannot be {value}. Give a value from {low:g} to {high:g}.")
