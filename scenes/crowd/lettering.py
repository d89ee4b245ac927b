"""Where people stand to spell a word, in the letters of assets/crowd/letters.toml."""

import textwrap
import tomllib
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np

from viewer.errors import UserError, quote
from viewer.storage.folders import ASSETS

MAX_LETTERS, LINE_LETTERS = 12, 7
MOST_SPOTS = 200
UNITS = (1.7, 1.4, 1.14, 0.95)  # metres for each step of the letters' grid: the largest that needs few enough people
STEP, NEAREST = 1.13, 0.95  # metres between neighbours on a stroke, and between any two
SHARP = 1.0  # radians
LETTER_GAP, SPACE, LINE_HEIGHT = 2.0, 2.0, 8.5  # steps of the grid


def spelling(word: str) -> str:
    """In capitals with no accents. "<3" is a heart."""
    letters = unicodedata.normalize("NFKD", " ".join(word.replace("<3", "♥").upper().split()))
    letters = "".join(letter for letter in letters if unicodedata.category(letter) != "Mn")
    if not 0 < len(letters) <= MAX_LETTERS:
        raise UserError(f"the crowd cannot spell {quote(word)}. Give from 1 to {MAX_LETTERS} letters at a time.")
    if unknown := [letter for letter in letters if letter != " " and letter not in _strokes()]:
        signs = " ".join(sign for sign in _strokes() if not sign.isalnum())
        raise UserError(f"the crowd cannot spell {quote(unknown[0])}. Use A to Z, 0 to 9 and {signs}")
    return letters


def spots_of(word: str) -> np.ndarray:
    """(count, 2) metres about the word's middle."""
    lines = textwrap.wrap(spelling(word), LINE_LETTERS, break_long_words=False, break_on_hyphens=False)
    strokes = [stroke - (0, row * LINE_HEIGHT) for row, line in enumerate(lines) for stroke in _line(line)]
    for unit in UNITS:
        if len(spots := _along([stroke * unit for stroke in strokes])) <= MOST_SPOTS:
            break
    return spots - (spots.min(axis=0) + spots.max(axis=0)) / 2


def _line(letters: str) -> list[np.ndarray]:
    strokes, left = [], 0.0
    for letter in letters:
        own = _strokes().get(letter, [])
        strokes += [stroke + np.array([left, 0]) for stroke in own]
        left += max(stroke[:, 0].max() for stroke in own) + LETTER_GAP if own else SPACE
    return [stroke - np.array([(left - LETTER_GAP) / 2, 0]) for stroke in strokes]


def _along(strokes: list[np.ndarray]) -> np.ndarray:
    """Corners come first, since they give a letter its shape."""
    runs = [_evenly(run) for stroke in strokes for run in _between_corners(stroke @ (1, 1j))]
    wanted = [run[end] for run in runs for end in (0, -1)] + [spot for run in runs for spot in run[1:-1]]
    spots = wanted[:1]
    for spot in wanted[1:]:
        if np.abs(np.array(spots) - spot).min() >= NEAREST:
            spots.append(spot)
    return np.column_stack([np.real(spots), np.imag(spots)])


def _between_corners(points: np.ndarray) -> list[np.ndarray]:
    """Points are complex. A gentle bend is no corner."""
    steps = np.diff(points)
    corners = np.flatnonzero(np.abs(np.angle(steps[1:] / steps[:-1])) > SHARP) + 1
    return [points[start : end + 1] for start, end in pairwise([0, *corners, len(points) - 1])]


def _evenly(points: np.ndarray) -> np.ndarray:
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    return np.interp(np.linspace(0, lengths[-1], int(lengths[-1] / STEP + 1e-6) + 1), lengths, points)


@cache
def _strokes() -> dict[str, list[np.ndarray]]:
    table = tomllib.loads((ASSETS / "crowd" / "letters.toml").read_text(encoding="utf-8"))
    return {
        letter: [np.array([divmod(int(point), 10) for point in stroke.split()], float) for stroke in text.split(",")]
        for letter, text in table.items()
    }
