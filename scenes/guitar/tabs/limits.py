"""Limits on the size of a tab, and the error with which a reader refuses one."""

from viewer.storage.files import MEGABYTE

MAX_NOTES = 50_000
MAX_BARS = 20_000
MAX_EVENTS = 400_000  # bars, beats and notes in all the tracks of a file
MAX_MINUTES = 60
MAX_TEXT_BYTES = 3 * MEGABYTE
MAX_GUITAR_PRO_BYTES = 2 * MEGABYTE
MAX_MIDI_BYTES = 1 * MEGABYTE
MAX_XML_BYTES = 30 * MEGABYTE  # after unzipping


class BadTabError(Exception):
    """A tab that cannot be played. The message gives the cause and the remedy, and `reading` adds the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def damage_error(detail: str, line: int | None = None) -> BadTabError:
    """The error for a file that breaks the rules of its format."""
    return BadTabError(f"the file is damaged or cut short ({detail}). Export or download it again.", line)


def check_count(count: int, limit: int, noun: str) -> None:
    """Refuses a tab that has more than `limit` of something, which the plural `noun` names."""
    if count > limit:
        raise BadTabError(f"it is over the limit of {limit:,} {noun}. Split it into parts.")


def check_duration(seconds: float, line: int | None = None) -> None:
    """Refuses a tab whose duration is over `MAX_MINUTES`, or NaN."""
    if not seconds <= MAX_MINUTES * 60:
        raise BadTabError(f"it plays for over the limit of {MAX_MINUTES} minutes. Split it into parts.", line)
