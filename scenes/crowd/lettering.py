"""The points on which people stand to spell a word, in the single-stroke font of assets/crowd/letters.toml."""

import textwrap
import tomllib
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np

from viewer.errors import UserError, quote
from viewer.storage.folders import ASSETS

MAX_LETTERS, MAX_LINE_LETTERS = 12, 7
MAX_WORD_POINTS = 200
FONT_SCALES = (1.7, 1.4, 1.14, 0.95)  # metres for each unit of the font; the largest with few enough points is used
LETTER_GAP, SPACE_WIDTH, LINE_HEIGHT = 2.0, 2.0, 8.5  # units of the font
STROKE_SPACING = 1.13  # metres between neighbours along a stroke
MIN_SPACING = 0.95  # metres between any two points
MIN_CORNER_ANGLE = 1.0  # radians by which a stroke bends at a corner


def normalise_word(word: str) -> str:
    """The word in capitals, with no accents and with a heart for "<3". Refuses one that the font cannot spell."""
    letters = unicodedata.normalize("NFKD", " ".join(word.replace("<3", "♥").upper().split()))
    letters = "".join(letter for letter in letters if unicodedata.category(letter) != "Mn")
    if not 0 < len(letters) <= MAX_LETTERS:
        raise UserError(f"the crowd cannot spell {quote(word)}. Give from 1 to {MAX_LETTERS} letters at a time.")
    if unknown := [letter for letter in letters if letter != " " and letter not in _font()]:
        signs = " ".join(sign for sign in _font() if not sign.isalnum())
        raise UserError(f"the crowd cannot spell {quote(unknown[0])}. Use A to Z, 0 to 9 and {signs}")
    return letters


def word_points(word: str) -> np.ndarray:
    """The points (count, 2) that spell `word`, in metres about its centre."""
    lines = textwrap.wrap(normalise_word(word), MAX_LINE_LETTERS, break_long_words=False, break_on_hyphens=False)
    strokes = [stroke - (0, row * LINE_HEIGHT) for row, line in enumerate(lines) for stroke in _line_strokes(line)]
    for scale in FONT_SCALES:
        if len(points := _sample_strokes([stroke * scale for stroke in strokes])) <= MAX_WORD_POINTS:
            break
    return points - (points.min(axis=0) + points.max(axis=0)) / 2


def _line_strokes(letters: str) -> list[np.ndarray]:
    """The strokes of one line of text, centred on x = 0."""
    strokes, left = [], 0.0
    for letter in letters:
        glyph = _font().get(letter, [])
        strokes += [stroke + np.array([left, 0]) for stroke in glyph]
        left += max(stroke[:, 0].max() for stroke in glyph) + LETTER_GAP if glyph else SPACE_WIDTH
    return [stroke - np.array([(left - LETTER_GAP) / 2, 0]) for stroke in strokes]


def _sample_strokes(strokes: list[np.ndarray]) -> np.ndarray:
    """Points along `strokes`, none too close to another. Corners are placed first, as they give a letter its shape."""
    runs = [_resample(run) for stroke in strokes for run in _split_at_corners(stroke @ (1, 1j))]  # as x + iy
    candidates = [run[end] for run in runs for end in (0, -1)] + [point for run in runs for point in run[1:-1]]
    points = candidates[:1]
    for point in candidates[1:]:
        if np.abs(np.array(points) - point).min() >= MIN_SPACING:
            points.append(point)
    return np.column_stack([np.real(points), np.imag(points)])


def _split_at_corners(points: np.ndarray) -> list[np.ndarray]:
    steps = np.diff(points)
    corners = np.flatnonzero(np.abs(np.angle(steps[1:] / steps[:-1])) > MIN_CORNER_ANGLE) + 1
    return [points[start : end + 1] for start, end in pairwise([0, *corners, len(points) - 1])]


def _resample(points: np.ndarray) -> np.ndarray:
    distances = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    return np.interp(np.linspace(0, distances[-1], int(distances[-1] / STROKE_SPACING + 1e-6) + 1), distances, points)


@cache
def _font() -> dict[str, list[np.ndarray]]:
    """Each letter's strokes, as points (count, 2)."""
    table = tomllib.loads((ASSETS / "crowd" / "letters.toml").read_text(encoding="utf-8"))
    return {
        letter: [np.array([divmod(int(point), 10) for point in stroke.split()], float) for stroke in text.split(",")]
        for letter, text in table.items()
    }
