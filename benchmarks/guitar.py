"""Time and memory from a tab of 2,000 notes that has never been opened to its first picture, start-up included.

python -m benchmarks.guitar TAB OUT.tsv

It writes the tab's first 2,000 notes to OUT.tsv, for `python -m benchmarks.window guitar --tab OUT.tsv`.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.report import Report, run_command
from scenes.guitar.tabs.reading import read_tab

NOTE_COUNT = 2000

if __name__ == "__main__":
    tab, out = map(Path, sys.argv[1:])
    notes = read_tab(tab).notes[:NOTE_COUNT]
    rows = [f"{note.time:.3f}\t{note.duration:.3f}\t{note.string}\t{note.fret}\n" for note in notes]
    out.write_text("time\tduration\tstring\tfret\n" + "".join(rows))
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BEATSTAGE_HOME"] = folder
        still = ["render", "guitar", "--size", "960x540", "--quality", "low", "--out", f"{folder}/still.png"]
        report.add("The first run ever, which compiles and makes the skin", run_command(*still)[0], "s")
        seconds, megabytes = run_command(*still, "--tab", out)
        report.add(f"A piece of {len(rows):,} notes", seconds, "s", most=5)
        report.add("  Peak memory", megabytes, "MB", most=500)
    report.finish()
