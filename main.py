"""Hands the list of scenes to the command line."""

import sys


def main() -> int:
    # Imported here because the audio and worker processes load this module too, and must start quickly.
    from scenes import SCENES
    from viewer.app.cli import run

    return run(SCENES, sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
