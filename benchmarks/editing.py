"""Processor time from each kind of edit to the dancer's next frame, and from its undo, with no window.

python -m benchmarks.editing SONG [LIBRARY]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.dancer import editing
from scenes.dancer.dance import EditableDance
from scenes.dancer.phrases import phrase_at
from scenes.dancer.repertoire import list_moves
from scenes.dancer.scene import Dancer
from scenes.dancer.settings import DancerSettings
from viewer.app.building import BuildResult, build
from viewer.app.setup import Setup
from viewer.progress import no_progress

TARGET = 0.3  # seconds
PLACES = 5  # in the song, at which each edit is tried


def edits_at(dance: EditableDance, settings: DancerSettings, now: float) -> dict[str, Callable[[], DancerSettings]]:
    """Each kind of edit at a song time, by its name."""
    segment, phrase, moves = dance.segment_at(now), phrase_at(dance.phrases, now), list_moves(dance.editor)
    move, style = moves[phrase % len(moves)], (dance.section_styles or [""])[-1]
    calls: dict[str, tuple] = {
        "Put a move": (editing.put_move, move, now),
        "Fill a phrase with a move": (editing.put_on_phrase, move, phrase),
        "Mirror a segment": (editing.mirror_segment, segment),
        "Drag a segment": (editing.drag_segment, segment, segment.time + 1),
        "Trim a segment": (editing.trim_segment, segment, segment.time + 1, segment.until),
        "Re-roll a phrase": (editing.reroll_phrase, phrase),
        "Set a section's style and energy": (editing.set_section, phrase, style, 0.9),
    }
    return {name: partial(tool, dance, settings, *arguments) for name, (tool, *arguments) in calls.items()}


def seconds_to_frame(result: BuildResult, edit: Callable[[], DancerSettings], now: float) -> float:
    start = time.process_time()
    result.make_scene(Setup(Dancer, edit())).frame(now)
    return time.process_time() - start


if __name__ == "__main__":
    song, *library = map(Path, sys.argv[1:])
    settings = DancerSettings(music=song, library=library[0] if library else None, figure=("mira",))
    result, report = build(Setup(Dancer, settings), no_progress), Report()
    times: dict[str, list[float]] = {"Undo": []}
    for now in np.linspace(0, result.data.warp.times[-1], PLACES + 2)[1:-1].tolist():
        seconds_to_frame(result, lambda: settings, now)
        for name, edit in edits_at(result.data, settings, now).items():
            times.setdefault(name, []).append(seconds_to_frame(result, edit, now))
            times["Undo"].append(seconds_to_frame(result, lambda: settings, now))
    for name, seconds in times.items():
        report.add(f"{name}: median", float(np.median(seconds)), "s", most=TARGET)
        report.add("  Longest", max(seconds), "s", most=TARGET)
    report.finish()
