"""Writes assets/figures/NAME.vrm for the looks that are named, or for all of them."""

import argparse
from pathlib import Path

from tools.figure.look import LOOKS, build_figure

FIGURES = Path(__file__).parents[2] / "assets" / "figures"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.figure", description=__doc__)
    parser.add_argument("looks", nargs="*", type=Path, help="TOML files; by default those in tools/figure/looks")
    parser.add_argument("--out", type=Path, default=FIGURES, help="the folder to write to")
    arguments = parser.parse_args()
    for look in arguments.looks or sorted(LOOKS.glob("*.toml")):
        path = arguments.out / f"{look.stem}.vrm"
        print(f"{path}: {path.write_bytes(build_figure(look)) / 1000:.0f} kB")


if __name__ == "__main__":
    main()
