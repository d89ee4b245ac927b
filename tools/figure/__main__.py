"""Writes assets/figures/NAME.vrm for each tools/figure/looks/NAME.toml."""

import argparse
from pathlib import Path

from tools.figure.look import LOOKS, build_figure

FIGURES = Path(__file__).parents[2] / "assets" / "figures"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.figure", description=__doc__)
    looks = {path.stem: path for path in sorted(LOOKS.glob("*.toml"))}
    parser.add_argument("--only", nargs="+", choices=looks, default=list(looks), help="the looks to build")
    parser.add_argument("--out", type=Path, default=FIGURES, help="the folder to write to")
    arguments = parser.parse_args()
    for name in arguments.only:
        path = arguments.out / f"{name}.vrm"
        print(f"{path}: {path.write_bytes(build_figure(looks[name])) / 1000:.0f} kB")


if __name__ == "__main__":
    main()
