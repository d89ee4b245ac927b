"""The terminal: warnings, mistakes and progress on standard error, and requests to stop."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from viewer.errors import one_line
from viewer.progress import Progress, unwatched


def treat_stops_as_ctrl_c() -> None:
    """So that `kill`, or closing the terminal, leaves no half-written file. What `nohup` ignores stays ignored."""
    for stop in signal.Signals:
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)


def complain(message: str) -> None:
    print(f"beatstage: {one_line(message)}", file=sys.stderr)


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "is_repeat", False):  # of a fault that comes on every frame
            complain(record.getMessage())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown only on a terminal, and gone when the work is done."""
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeRemainingColumn(),
    )
    console, shares_screen = Console(stderr=True), sys.stdout.isatty()  # then results are printed above the bar
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=shares_screen) as display:
        task = display.add_task("", total=1.001)  # a task that reaches its total stops estimating
        yield lambda step, done: display.update(task, description=one_line(step), completed=done)
