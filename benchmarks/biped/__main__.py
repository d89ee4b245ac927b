"""Measures the figures on the biped's manual pages.

python -m benchmarks.biped [PART...] [--music FOLDER]
"""

import argparse
from pathlib import Path

from benchmarks.biped import simbicon, sok, tracking
from benchmarks.report import Report

if __name__ == "__main__":
    parts = {"gaits": simbicon.gaits, "switches": simbicon.switches, "pushes": simbicon.pushes}
    parts |= {"tracking": tracking.measure, "sok": sok.measure}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--music", type=Path, help="a folder of .beats files to step to")
    arguments, report = parser.parse_args(), Report()
    for name in arguments.parts or parts:
        parts[name](report)
    if arguments.music:
        simbicon.beat(report, arguments.music)
    report.finish()
