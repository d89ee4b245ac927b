"""The entry point of the `beatstage` command: finds the installed scenes, and hands them to the command line.

The audio and worker processes import this module too, so it imports everything else inside `main`.
"""

import sys


def main(own_scenes: str = "") -> int:
    """Runs the command in `sys.argv`, and returns its exit status.

    A checkout, which may not be installed, names its `own_scenes` in the form of an entry point: "module:NAME".
    """
    from viewer.app.plugins import help_text, load_scenes, scene_entry_points
    from viewer.app.terminal import treat_termination_as_ctrl_c

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # for names outside its code page
    entries = scene_entry_points(own_scenes)
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print(help_text(entries))
        return 0
    from viewer.app.cli import run

    treat_termination_as_ctrl_c()
    return run(load_scenes(entries), sys.argv[1:])
