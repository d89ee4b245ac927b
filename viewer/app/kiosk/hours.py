"""Opening hours, as a show lists them."""

import re
from dataclasses import dataclass
from datetime import datetime

from viewer.errors import UserError, quoted

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY = 24 * 60  # minutes
_TO = r"\s*(?:[-\u2013\u2014]|\bto\b)\s*"
_TIME = r"(\d{1,2})(?:[:.](\d\d))?\s*(am|pm)?"
_HOURS = re.compile(rf"(\D*?)[\s:,]*{_TIME}{_TO}{_TIME}")


@dataclass(frozen=True)
class Hours:
    days: frozenset[int]  # on which it opens; Monday is 0
    opens: int  # minutes from midnight
    length: int  # minutes, which may run past the next midnight

    @classmethod
    def parse(cls, text: str) -> "Hours":
        try:
            if not (match := _HOURS.fullmatch(text.strip().lower()[:200])):
                raise ValueError(text)
            opens, closes = _minutes(*match.groups()[1:4]), _minutes(*match.groups()[4:])
            if closes <= opens and not match[7] and opens <= 12 * 60 < closes + 12 * 60 and match[5][0] != "0":
                raise UserError(f"{quoted(text)} could end that afternoon or that night. Add am or pm to both times.")
            return cls(_days(match[1]), opens, (closes - opens - 1) % DAY + 1)
        except ValueError:
            raise UserError(f'{quoted(text)} are no opening hours. Write "Mon-Fri 09:00-17:30".') from None

    def include(self, moment: datetime) -> bool:
        """`moment` is local time."""
        minute = moment.weekday() * DAY + moment.hour * 60 + moment.minute
        return any((minute - day * DAY - self.opens) % (7 * DAY) < self.length for day in self.days)


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    minutes = 60 * (int(hour) % 12 + 12 * (half == "pm") if half else int(hour)) + int(minute or 0)
    if minutes > DAY or int(minute or 0) > 59 or (half and int(hour) > 12):
        raise ValueError(hour)
    return minutes


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for part in re.split("[,&]", "mon-sun" if text in ("", "daily") else text):
        first, *last = (_day(name.strip(" .")) for name in re.split(_TO, part, maxsplit=1))
        days |= {(first + step) % 7 for step in range(((last or [first])[0] - first) % 7 + 1)}
    return frozenset(days)


def _day(name: str) -> int:
    return [len(name) > 1 and day.startswith(name) for day in DAYS].index(True)
