"""Undo and redo."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")
DEPTH = 500


class History(Generic[T]):
    def __init__(self) -> None:
        self._states: list[T] = []
        self._index = -1
        self._gesture: Hashable = None

    def record(self, state: T, gesture: Hashable = None) -> None:
        """States in a row from one `gesture`, such as a drag, are undone together."""
        merges = gesture is not None and gesture == self._gesture
        self._states = [*self._states[: self._index + (not merges)], state][-DEPTH:]
        self._index, self._gesture = len(self._states) - 1, gesture

    def end_gesture(self) -> None:
        self._gesture = None

    def peek(self, step: int) -> T | None:
        """The state that an undo (-1) or a redo (1) leads to."""
        return self._states[self._index + step] if 0 <= self._index + step < len(self._states) else None

    def move(self, step: int) -> None:
        self._index, self._gesture = self._index + step, None
