"""The operator's way out: a key chord, and then the show's PIN if it has one."""

import math

CHORD = "Ctrl+Shift+Q"
PROMPT_SECONDS = 15.0
TRIES, LOCKED_SECONDS = 3, 60.0


class Lock:
    def __init__(self, pin: str) -> None:
        self.is_open = False
        self._pin, self._typed, self._wrong = pin, "", 0
        self._asking_until = self._locked_until = -math.inf

    def press(self, key: str, now: float) -> None:
        if key == CHORD:
            self.is_open, self._typed, self._asking_until = not self._pin, "", now + PROMPT_SECONDS
        elif key == "Esc":
            self._asking_until = -math.inf
        elif self._locked_until <= now < self._asking_until:
            if key == "Enter":
                self.is_open, self._typed, self._wrong = self._typed == self._pin, "", self._wrong + 1
                self._locked_until = now + LOCKED_SECONDS * (self._wrong % TRIES == 0)
            elif key.isdecimal():
                self._typed = (self._typed + key)[:20]

    def prompt(self, now: float) -> str:
        """What to show, if anything."""
        if now >= self._asking_until:
            return ""
        if now < self._locked_until:
            return "Too many tries. Wait a minute."
        return "PIN, then Enter:  " + "\u2022" * len(self._typed)
