"""What a tab may hold, and how a reader refuses one."""

from viewer.storage.files import MEGABYTE

MAX_NOTES = 50_000
MAX_BARS = 20_000
MAX_EVENTS = 400_000  # in all the tracks of a file
MAX_MINUTES = 60
MAX_FRET = 99
MAX_TEXT_BYTES = 3 * MEGABYTE
MAX_GUITAR_PRO_BYTES = 2 * MEGABYTE
MAX_MIDI_BYTES = 1 * MEGABYTE
MAX_XML_BYTES = 30 * MEGABYTE  # zipped or not


class TabError(Exception):
    """The cause and the cure. The caller knows which file it is about."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def damaged(what: str, line: int | None = None) -> TabError:
    return TabError(f"the file is damaged or cut short ({what}). Export or download it again.", line)


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TabError(f"it is over the limit of {limit:,} {things}. Split it into parts.")


def check_seconds(seconds: float, line: int | None = None) -> None:
    if not seconds <= MAX_MINUTES * 60:
        raise TabError(f"it plays for over the limit of {MAX_MINUTES} minutes. Split it into parts.", line)
