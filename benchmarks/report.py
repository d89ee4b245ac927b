"""Prints figures beside their targets."""

import math
import os
import sys
import time
from collections.abc import Callable

from tests.support.desktop import MAIN
from viewer.storage.files import MEGABYTE


class Report:
    def __init__(self) -> None:
        self._missed = False

    def add(self, what: str, value: float, unit: str, least: float = -math.inf, most: float = math.inf) -> None:
        target = f"at least {least:g}" if least > -math.inf else f"at most {most:g}" if most < math.inf else ""
        missed = not least <= value <= most
        self._missed |= missed
        print(f"{what:58}{value:9.2f} {unit:6}{target}{'  MISSED' * missed}", flush=True)

    def finish(self) -> None:
        sys.exit(int(self._missed))


def run_command(*words: object) -> tuple[float, float]:
    """The seconds that `beatstage` takes, and its peak megabytes."""
    start, command = time.perf_counter(), [sys.executable, str(MAIN), *map(str, words)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit("The command failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / MEGABYTE


def best_seconds(work: Callable[[], object], runs: int = 7) -> float:
    """The quickest run, which is the one that other programs disturbed least."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
