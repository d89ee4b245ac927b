"""Reads a typed tab into a score."""

from copy import copy
from itertools import accumulate

from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.tabs.limits import MAX_BARS, MAX_NOTES, TabError, check_count
from scenes.guitar.tabs.score import Meter, Score, Track, Written, choose_track, quarters
from scenes.guitar.tabs.typed import heading, spacing
from scenes.guitar.tabs.typed.frets import read_frets
from scenes.guitar.tabs.typed.measures import Measure, cut_measures
from scenes.guitar.tabs.typed.remarks import System, read_bar_remarks, read_note_remarks
from scenes.guitar.tabs.typed.staves import Staff, clean_lines, find_staves, is_chord_chart, without_legend
from scenes.guitar.tabs.typed.versions import HEADING_LINES, Version, split_versions


def read_typed(text: str, wanted_track: int | None) -> Score:
    """Only the track that will be chosen is read in full, since each has its own bars."""
    staves = find_staves(clean_lines(text))
    if not staves:
        raise TabError("there is no staff. A tab has six lines such as e|--0--2--|, one for each string.", 1)
    staves = _from_first_notes(staves)
    title = heading.title(staves[0].before[-HEADING_LINES:])
    parts = _parts_of_versions(split_versions(staves))
    if all(len(part[0].rows) != STRINGS for _, part, _ in parts):
        first = parts[0][1][0]
        raise TabError(
            f"this staff has {len(first.rows)} strings, not six. Give a tab for six-string guitar.", first.line
        )
    tracks = [_outline(part, name) for _, part, name in parts]
    chosen = choose_track(tracks, wanted_track) - 1
    (version, part, _), track = parts[chosen], tracks[chosen]
    head = version.shared + version.head
    track.tuning = heading.tuning(version.head if heading.states_tuning(version.head) else head, _labels(part))
    track.capo = heading.capo(version.head if any("capo" in line.lower() for line in version.head) else head)
    if track.capo >= FRETS:
        raise TabError(f"the neck has no room for a capo at fret {track.capo}. Correct the heading.")

    systems = _systems(part, has_meter=any(heading.meter(lines) for lines in [head, *(it.before for it in part)]))
    measures = [measure for _, own in systems for measure in own]
    track.notes = _timed_notes(systems, head)
    if not any(track.notes):
        raise _no_notes(part[0])
    return Score(title, [measure.bar for measure in measures], tracks, is_rhythm_guessed=True)


def _no_notes(staff: Staff) -> TabError:
    return TabError("the staff has no notes. Type fret numbers on its lines.", staff.line)


def _from_first_notes(staves: list[Staff]) -> list[Staff]:
    """Empty staves and a chord chart may come before the music. The text around them is part of the heading."""
    filled = [index for index, staff in enumerate(staves) if staff.has_notes]
    if not filled:
        raise _no_notes(staves[0])
    first = filled[1] if len(filled) > 1 and is_chord_chart(staves[filled[0]]) else filled[0]
    staves[first].before = [line for staff in staves[: first + 1] for line in staff.before]
    return staves[first : filled[-1] + 1]


def _parts_of_versions(versions: list[Version]) -> list[tuple[Version, list[Staff], str]]:
    """With their names. Each instrument comes once before any comes again, so versions do not change its number."""
    firsts: dict[tuple[int, int], tuple[Version, list[Staff], str]] = {}
    others = []
    for number, version in enumerate((it for it in versions if any(staff.has_notes for staff in it.staves)), 1):
        parts = _parts(without_legend(_from_first_notes(version.staves) if number > 1 else version.staves))
        for place, (key, part) in enumerate(parts.items(), 1):
            name = f"Guitar {place}" if key[0] == STRINGS else f"{key[0]} strings"
            if len(versions) > 1:
                name = (version.name or f"Version {number}") + f": {name}" * (len(parts) > 1)
            if firsts.setdefault(key, (version, part, name))[1] is not part:
                others.append((version, part, name))
    return [*firsts.values(), *others]


def _parts(staves: list[Staff]) -> dict[tuple[int, int], list[Staff]]:
    """The staves of each instrument, by its strings and player. In a duet, a line down the left joins the players."""
    parts: dict[tuple[int, int], list[Staff]] = {}
    player = 0
    for before, staff in zip([None, *staves], staves, strict=False):
        column = staff.rows[0].start
        is_joined = staff.before and all(line[column : column + 1] == "|" for line in staff.before)
        is_alike = before and before.rows[-1].shape[-1] == staff.rows[0].shape[-1] and staff.rows[0].body[0] == "|"
        player = player + 1 if is_joined and is_alike else 0
        parts.setdefault((len(staff.rows), player), []).append(staff)
    return parts


def _outline(part: list[Staff], name: str) -> Track:
    """Enough of a track to choose it by."""
    notes = [[Written(0, 1)] for staff in part if staff.has_notes]
    return Track(name, notes, (0,) * len(part[0].rows))


def _labels(part: list[Staff]) -> list[str]:
    """The first that name every string, from string 1. Staves that have the low E on top are turned over."""
    labels = next(filter(all, ([row.label for row in staff.rows] for staff in part)), [])
    if not heading.is_upside_down(labels):
        return labels
    for staff in part:
        staff.rows.reverse()
    return labels[::-1]


def _systems(part: list[Staff], has_meter: bool) -> list[System]:
    check_count(sum(staff.rows[0].body.count("-|") for staff in part), MAX_BARS, "bars")
    systems = [(staff, measures) for staff in part if (measures := cut_measures(staff))]
    if not systems:
        raise _no_notes(part[0])
    read_frets([measure for _, measures in systems for measure in measures])
    for staff, measures in systems:
        read_note_remarks(staff, measures)
    if not has_meter and sum(len(measures) == 1 for _, measures in systems) * 2 > len(systems):
        systems = [(staff, spacing.barred(own[0]) if spacing.is_unbarred(own) else own) for staff, own in systems]
    check_count(sum(len(measures) for _, measures in systems), MAX_BARS, "bars")
    read_bar_remarks(systems)
    return systems


def _timed_notes(systems: list[System], head: list[str]) -> list[list[Written]]:
    """Of each bar. Gives the bars their numbers, lengths and tempos too."""
    measures = [measure for _, own in systems for measure in own]
    habits = spacing.habits_of(measures)
    meters = _read_marks(systems, head)
    unstated = [measure for measure, meter in zip(measures, meters, strict=True) if not meter]
    likely = spacing.likely_meter([spacing.shares_of_bar(measure, habits, None) for measure in unstated])
    for measure, meter in zip(measures, meters, strict=True):
        measure.bar.meter = meter or likely
        measure.bar.length = quarters(measure.bar.meter)
    shares = [spacing.shares_of_bar(measure, habits, measure.bar.meter) for measure in measures]
    spacing.shorten_pickups(measures, habits.lead)
    has_pickup = measures[0].bar.length < quarters(measures[0].bar.meter)
    for number, measure in enumerate(measures, 0 if has_pickup else 1):
        measure.bar.number = number
    onsets = _time_notes(measures, shares, heading.lets_ring(head))
    if not measures[0].bar.tempos:
        measures[0].bar.tempos = [(0, spacing.comfortable_tempo(onsets))]
    notes: list[list[Written]] = []
    count = 0
    for measure in measures:
        is_simile = notes and not measure.onsets and any("%" in cell for cell in measure.cells)
        notes.append(list(map(copy, notes[-1])) if is_simile else [it for own in measure.onsets for it in own.notes])
        check_count(count := count + len(notes[-1]), MAX_NOTES, "notes")
    return notes


def _read_marks(systems: list[System], head: list[str]) -> list[Meter | None]:
    """Puts the tempo marks on their bars, and returns the time signature that is stated for each."""
    meters: list[Meter | None] = []
    meter = None
    for staff, measures in systems:
        lines = staff.before[-HEADING_LINES:] if meters else head
        meter = heading.meter(lines) or meter
        meters += [meter] * len(measures)
        if tempo := heading.tempo(lines):
            measures[0].bar.tempos = [(0, tempo)]
    return meters


def _time_notes(measures: list[Measure], shares: list[list[float]], lets_ring: bool) -> list[float]:
    """Returns all the onsets, in quarter notes from the start."""
    onsets: list[float] = []
    struck_at: dict[int, float] = {}  # by each note's id
    bar_starts = accumulate((measure.bar.length for measure in measures), initial=0.0)
    for measure, own, bar_start in zip(measures, shares, bar_starts, strict=False):
        length = measure.bar.length
        for onset, share in zip(measure.onsets, own, strict=True):
            onsets.append(bar_start + share * length)
            for note in onset.notes:
                note.start, note.length = share * length, (1 - share) * length
                note.lasts_to_next = not lets_ring or note.touch in ("dead", "muted") or bool(note.stroke)
                struck_at[id(note)] = onsets[-1]
        for note, column in measure.holds:
            held = bar_start + spacing.share_at(column, measure, own) * length - struck_at[id(note)]
            if held > 0:
                note.length, note.lasts_to_next = held, False
    return onsets
