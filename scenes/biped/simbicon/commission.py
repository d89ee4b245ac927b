"""Carries out `beatstage search-gait`: from its options to a file and a report."""

from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path

from scenes.biped.simbicon.command import SearchOptions
from scenes.biped.simbicon.gait import Gait, read_gait, write_gait
from scenes.biped.simbicon.machine import BEAT, WALK
from scenes.biped.simbicon.repertoire import find_gait, paper_gaits, shipped_gaits
from scenes.biped.simbicon.search import Aim, cost, search
from viewer.errors import UserError
from viewer.progress import Progress
from viewer.storage.files import check_writable

EXAM = 24  # ordeals that the search has not met


def commission(options: SearchOptions, progress: Progress) -> Iterator[str]:
    if len(options.start) != 1 or not options.out:
        raise UserError("Give one gait to start from, and --out for the one that is found.")
    start = _gait_called(options.start[0], options.planar)
    check_writable(options.out)
    earlier = f"{start.made_by}; " if start.made_by and options.start[0].suffix else ""
    start = replace(
        start, made_by=earlier + _recipe(options), tempo=start.tempo if options.tempo == "auto" else options.tempo
    )
    start = replace(start, speed=options.speed if options.cruise else None)
    walk = shipped_gaits(start.planar)[WALK] if options.switches else None
    aim = Aim(options.speed, options.hardship, options.grace, options.faith, options.flight, walk)
    found = search(start, aim, options.generations, options.daring, options.seed, progress)
    write_gait(options.out, found)

    progress("Trying both gaits", 0)
    before, after = (cost(gait, aim, [options.seed, options.generations], EXAM) for gait in (start, found))
    yield f"{'Cost':12}{'before':>8}{'after':>8}"
    for name in before | after:
        yield f"{name:12}" + "".join(f"{costs[name]:8.2f}" if name in costs else " " * 8 for costs in (before, after))


def _gait_called(typed: Path, planar: bool) -> Gait:
    if typed.suffix:
        return read_gait(typed)
    name, planar = find_gait(str(typed), planar)
    if name == BEAT:
        raise UserError(f"There is a gait for each range of tempo. Start from one of them, such as {BEAT}-112.")
    return (shipped_gaits(planar) | paper_gaits(planar))[name]


def _recipe(options: SearchOptions) -> str:
    """The command, less its output and its defaults."""
    words = ["beatstage search-gait", options.start[0].name]
    for field in fields(options)[2:]:
        if (value := getattr(options, field.name)) != field.default:
            words.append(f"--{field.name}" if value is True else f"--{field.name} {value:g}")
    return " ".join(words)
