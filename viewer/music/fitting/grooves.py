"""Makes up songs on the accompaniment styles of MMA, with random chords, a tune and, over bare drums, a riff."""

import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.music.fitting.performances import DRUMS, NOTE, Piece, read_midi

STYLES = Path("/usr/share/mma/lib")
BARS = 32
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_CHORDS = ("C", "Dm", "Em", "F", "G", "Am")
_TUNE_PROGRAMS = (0, 11, 22, 26, 29, 30, 40, 52, 53, 54, 56, 65, 73, 80, 81, 85)
_TEMPOS = {  # by a word in the style's name
    "metal|mtl|thr|punk|hrk|dnb": (120, 205),
    "slow|bal|lullaby|hymn|ambient|serenade|bolero|spiritual|trip|128|68": (60, 100),
    "hip|rb|rnb|r.b|reggae|soul|funk|16": (78, 118),
    "fast|quick|bebop|vien|jive|charles|dixie|twi|ska|salsa|mambo": (140, 215),
    "house|techno|trance|rave|dance|disco": (116, 150),
    "": (88, 170),
}


def style_files() -> list[Path]:
    return sorted(
        path for path in STYLES.glob("*/*.mma") if not re.search("metronome|count|none|ending|intro", path.stem)
    )


def make_up(style: Path, random: np.random.Generator) -> Piece | None:
    text = style.read_text(encoding="latin-1")
    grooves = [name for name in re.findall(r"(?im)^DefGroove\s+(\S+)", text) if not re.search("(?i)intro|end", name)]
    if not grooves:
        return None
    loop = np.repeat(random.integers(len(_CHORDS), size=random.choice([4, 8])), random.choice([1, 1, 2]))
    degrees = np.resize(loop, BARS)
    lines, section = [f"Use {style}"], random.choice([4, 8])
    for bar, degree in enumerate(degrees):
        lines += [f"Groove {random.choice(grooves)}"] * int(bar % section == 0) + [_CHORDS[degree]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "song.mma").write_text("\n".join(lines) + "\n")
        failed = subprocess.run(["mma", "song.mma"], cwd=folder, capture_output=True, check=False).returncode
        piece = None if failed else read_midi(Path(folder, "song.mid"))
    if piece is None or (per_bar := round((piece.notes["beat"].max() + 0.5) / BARS)) not in (2, 3, 4, 5):
        return None
    notes, programs = list(piece.notes.tolist()), dict(piece.programs)
    if (piece.notes["channel"] == DRUMS).all():
        notes += _riff(degrees, per_bar, random)
        rock = re.search("mtl|thr|punk|hrk|rock", style.stem)
        programs |= {
            1: int(random.choice([29, 30] if rock else [4, 27, 50, 62, 81, 90])),
            2: int(random.integers(33, 40)),
        }
    if random.random() < 0.7:
        notes += _tune(degrees, per_bar, random)
        programs[0] = int(random.choice(_TUNE_PROGRAMS))
    tempos = next(span for words, span in _TEMPOS.items() if re.search(words, style.stem.lower()))
    return replace(
        piece, notes=np.array(notes, NOTE), programs=programs, tempo=random.uniform(*tempos), per_bar=per_bar
    )


def _rhythm(beats: int, density: float, random: np.random.Generator) -> list[tuple[float, float]]:
    """Starts and lengths on a grid of sixteenths, likelier on the stronger ones."""
    chances = np.resize([1, random.choice([0, 0.4]), 0.8, random.choice([0, 0.5])], 4 * beats) * density
    starts = np.flatnonzero(random.random(4 * beats) < chances) / 4
    return list(zip(starts, np.diff(starts, append=beats), strict=True))


def _riff(degrees: np.ndarray, per_bar: int, random: np.random.Generator) -> list[tuple]:
    """Power chords on channel 1 and a bass on channel 2."""
    notes = []
    for channel, lowest, intervals in ((1, 40, (0, 7, 12)), (2, 28, (0,))):
        rhythms = [_rhythm(per_bar, random.uniform(0.4, 2), random) for _ in range(BARS // 8)]
        held = random.uniform(0.5, 1)
        for bar, degree in enumerate(degrees):
            root = lowest + (_SCALE[degree] - lowest) % 12
            for start, length in rhythms[bar // 8]:
                notes += [(bar * per_bar + start, length * held, channel, root + step, 105) for step in intervals]
    return notes


def _tune(degrees: np.ndarray, per_bar: int, random: np.random.Generator) -> list[tuple]:
    """Two-bar phrases on channel 0, sung a little early or late."""
    notes, looseness = [], random.choice([0, 0.03, 0.08])
    rhythms = [_rhythm(2 * per_bar - 1, random.uniform(0.3, 0.9), random) for _ in range(3)]
    for bar in range(0, BARS, 2):
        step = degrees[bar] + 2 * random.integers(3)
        for start, length in rhythms[random.integers(3)]:
            beat = max(0, bar * per_bar + start + random.normal(0, looseness))
            notes.append((beat, 0.95 * length, 0, 60 + 12 * (step // 7) + _SCALE[step % 7], random.integers(85, 120)))
            step += random.integers(-2, 3)
    return notes
