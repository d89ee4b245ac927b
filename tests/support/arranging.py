"""A scene whose timeline is a row of letters, with a browser of more. Each run of one letter is a span."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from viewer.api import copies, cube
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame
from viewer.scene.panel import Arrangement, Browser, BrowserEntry, Choice, Inspector, Lane, Note, Section
from viewer.scene.protocol import Scene, built_in_song
from viewer.scene.settings import Settings, option

STEPS, STEP = 160, 0.5  # of the grid, and the seconds of each
LONGEST = 12  # steps to which a span can be trimmed
ROW = "".join(8 * letter for letter in "abcdefghijklmnopqrst")
BLUE = (0.1, 0.2, 0.4, 1)


@dataclass(frozen=True)
class LetterSettings(Settings):
    row: str = option(ROW, "a letter for each step")


class Letters(Scene):
    name, title, settings_type = "letters", "Letters", LetterSettings
    keys = {"X": "Strike out"}  # noqa: RUF012
    previewed: list  # each call of a preview, as the entry's name and the step

    @classmethod
    def soundtrack(cls, settings, progress):
        return built_in_song("click", progress)

    def frame(self, time):
        return Frame()

    def on_event(self, event, time):
        return self.replaced("-", event.selection.time if event.selection else time)

    def panel(self, time):
        inspector = Inspector("Letters", lambda selection: [Note(f"At {self.run_at(selection.time)[2]}")])
        return [Section("Letters", [inspector, BROWSER])]

    def timeline_lanes(self):
        captions = [(first * STEP, last * STEP, letter) for first, last, letter in self.runs()]
        grid = np.arange(STEPS + 1) * STEP
        arrangement = Arrangement(grid, "step", self.inserted, self.moved, self.trimmed, self.limits)
        bars = [(start, start + 8.0, "") for start in range(0, 80, 8)]

        def choices(time):
            return [Choice("Letter", "", {"Capital": partial(self.replaced, self.run_at(time)[2].upper(), time)})]

        return [
            Lane("Bars", [], captions=bars, replace=lambda name, time: self.written(name[0], time // 8 * 8, 16)),
            Lane("Letters", [], captions=captions, choices=choices, replace=self.replaced, arrangement=arrangement),
        ]

    def runs(self):
        lengths = [(letter, len(list(run))) for letter, run in groupby(self.settings.row)]
        ends = np.cumsum([length for _, length in lengths]).tolist()
        return [(end - length, end, letter) for (letter, length), end in zip(lengths, ends, strict=True)]

    def run_at(self, time):
        return next((run for run in self.runs() if time < run[1] * STEP), self.runs()[-1])

    def written(self, letter, time, steps, settings=None):
        row, first = (settings or self.settings).row, round(time / STEP)
        return replace(self.settings, row=(row[:first] + letter * steps + row[first + steps :])[:STEPS])

    def replaced(self, name, time):
        """Gives half of the span to the name's first letter, and half to its last."""
        first, last, _ = self.run_at(time)
        filled = self.written(name[-1], first * STEP, last - first)
        return self.written(name[0], first * STEP, (last - first) // 2, filled)

    def inserted(self, name, time):
        return self.written(name[0], time, 4)

    def moved(self, time, start):
        first, last, _ = self.run_at(time)
        return self.trimmed(time, start, start + (last - first) * STEP)

    def trimmed(self, time, start, end):
        return self.written(self.run_at(time)[2], start, round((end - start) / STEP), self.replaced("-", time))

    def limits(self, time):
        first, last, _ = self.run_at(time)
        return (last - LONGEST) * STEP, (first + LONGEST) * STEP


def _preview(name, step):
    Letters.previewed.append((name, step))
    return [copies(cube(), (0, 0.5 + step % 2 / 2, 0), (1, 1, 1))]


def _entry(name, title, group):
    return BrowserEntry(name, title, group, "4 steps", BLUE, 4, partial(_preview, name))


ENTRIES = [
    _entry("X", "Running man", "hip-hop"),
    _entry("Y", "Box step ##1", "pop"),
    _entry("Z", "Running leap", "pop"),
]
ENTRIES += [_entry(f"W{number}", f"Walk {number}", "walks") for number in range(600)]
BROWSER = Browser(ENTRIES, "Letters", Camera(), lambda time: time / STEP)
