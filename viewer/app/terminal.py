"""The terminal: the top-level help, messages and progress on standard error, and signals that ask to stop."""

import logging
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from viewer.errors import one_line
from viewer.progress import Progress, no_progress

DESCRIPTION = "Animation that never drifts from its music. Opens the picker, or the scene that suits the files."
COMMAND_SUMMARIES = {  # here, so that `beatstage --help` need not import the commands
    "play": "Plays a scene in the window.",
    "render": "Renders a still, a video, a GIF, a PNG sequence or the sound alone. Needs no display.",
    "export": "Exports a scene's motion as NPZ points, BVH, a skinned GLB or a CSV sensor log.",
    "kiosk": "Runs an unattended fullscreen show; with no file, a tour of the scenes.",
    "stream": "Streams a take as VMC, to try live mode with no suit.",
    "info": "Shows what is read from a take, a song, a tab, a scenario, a beats file, a setup or a show.",
    "beats": "Prints a song's beats: seconds, and position in the bar.",
    "library": "Lists the motion libraries, or fetches those of real mocap.",
    "doctor": "Checks OpenGL, the display and the sound, and says what to install.",
}
USAGE = """\
usage: beatstage [FILE ...] [--size WxH] [--fullscreen] [--no-ui] [--start S] [--quality low|medium|high]
       beatstage COMMAND [--help]"""


def format_listing(title: str, summaries: Mapping[str, str]) -> str:
    return "\n".join([f"{title}:", *(f"  {name:13}{summary}" for name, summary in summaries.items())])


def print_message(message: str) -> None:
    """Prints an error or a warning on standard error, as one line."""
    print(f"beatstage: {one_line(message)}", file=sys.stderr)


class WarningPrinter(logging.Handler):
    """Prints log records, except the repeats of a fault that occurs on every frame."""

    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "is_repeat", False):
            print_message(record.getMessage())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yields a `Progress` that draws a bar if standard error is a terminal. The bar is erased afterwards."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    description = progress.TextColumn("{task.description}", markup=False)
    columns = description, progress.BarColumn(), progress.TimeRemainingColumn()
    console, shares_screen = Console(stderr=True), sys.stdout.isatty()  # then results are printed above the bar
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=shares_screen) as display:
        task = display.add_task("", total=1.001)  # a task that reaches its total stops estimating
        yield lambda step, fraction: display.update(task, description=one_line(step), completed=fraction)


def treat_termination_as_ctrl_c() -> None:
    """Makes SIGTERM and SIGHUP raise `KeyboardInterrupt`, so they leave no half-written file. `nohup` still works."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
