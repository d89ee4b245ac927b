"""Runs Beatstage from this checkout: `python main.py` is the same as `beatstage`."""

import sys

from viewer.app import launch


def main() -> int:
    return launch.main(own_scenes="scenes:SCENES")


if __name__ == "__main__":
    sys.exit(main())
