"""Reads an ASCII tab into a score: finds its staves, divides them into parts, and reads one part's notes and rhythm."""

import re
from copy import copy
from typing import NamedTuple

from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.tabs.ascii_tab import header, rhythm, symbols
from scenes.guitar.tabs.ascii_tab.header import MAX_HEADER_LINES, TabVersion
from scenes.guitar.tabs.ascii_tab.staves import AsciiMeasure, AsciiStaff, System, find_staves, split_measures
from scenes.guitar.tabs.limits import MAX_BARS, MAX_NOTES, BadTabError, check_count
from scenes.guitar.tabs.score import Meter, TabNote, TabScore, TabTrack, choose_track

_CHORD_CHART_HEADING = re.compile(r"[\W_]*chords?(?: (?:used|shapes|voicings|chart))?[\W_]*", re.IGNORECASE)
_LEGEND_HEADING = re.compile(
    r"[\W_]*(?:(?:tab|tablature|performance|additional|playing|notes and|the) )?"
    r"(?:legend|explanations?|(?:foot)?notes|key|symbols|notation|glossary|abbreviations)"
    r"(?: (?:and|of|to|for|used|&)\b[\w ]{0,30})?[\W_]*",
    re.IGNORECASE,
)


class _Part(NamedTuple):
    """The staves of one instrument in one version, which become a track."""

    name: str
    version: TabVersion
    staves: list[AsciiStaff]

    @property
    def string_count(self) -> int:
        return len(self.staves[0].rows)

    def placeholder_track(self) -> TabTrack:
        """A track with just enough for `choose_track`: the name, the number of strings, and whether it has notes."""
        notes = [[TabNote(0, 1)] for staff in self.staves if staff.has_notes]
        return TabTrack(self.name, notes, (0,) * self.string_count)


def read_ascii_tab(text: str, requested_track: int | None) -> TabScore:
    """The score in a text. Each part has its own bars, so all tracks but the chosen one are placeholders."""
    if not (staves := find_staves(text)):
        raise BadTabError("there is no staff. A tab has six lines such as e|--0--2--|, one for each string.", 1)
    staves = _trim_to_music(staves)
    title = header.parse_title(staves[0].before[-MAX_HEADER_LINES:])
    parts = _find_parts(header.split_versions(staves))
    if all(part.string_count != STRINGS for part in parts):
        problem = f"this staff has {parts[0].string_count} strings, not six"
        raise BadTabError(f"{problem}. Give a tab for six-string guitar.", parts[0].staves[0].line_number)
    tracks = [part.placeholder_track() for part in parts]
    index = choose_track(tracks, requested_track) - 1
    (_, version, staves), track = parts[index], tracks[index]
    track.tuning, track.capo = header.parse_tuning(version, _orient_rows(staves)), header.parse_capo(version)
    if track.capo >= FRETS:
        raise BadTabError(f"the neck has no room for a capo at fret {track.capo}. Correct the heading.")

    header_lines = version.shared_header + version.header
    has_meter = any(map(header.parse_meter, [header_lines, *(staff.before for staff in staves)]))
    systems = _read_systems(staves, has_meter)
    measures = [measure for _, system_measures in systems for measure in system_measures]
    meters = _read_tempos_and_meters(systems, header_lines)
    rhythm.assign_rhythm(measures, meters, header.says_let_ring(header_lines))
    track.notes = _notes_by_bar(measures)
    if not any(track.notes):
        raise _no_notes_error(staves[0])
    return TabScore(title, [measure.bar for measure in measures], tracks, is_rhythm_guessed=True)


def _no_notes_error(staff: AsciiStaff) -> BadTabError:
    return BadTabError("the staff has no notes. Type fret numbers on its lines.", staff.line_number)


def _trim_to_music(staves: list[AsciiStaff]) -> list[AsciiStaff]:
    """Drops an opening chord chart, and empty staves at either end. Text among the opening ones joins the header."""
    filled = [index for index, staff in enumerate(staves) if staff.has_notes]
    if not filled:
        raise _no_notes_error(staves[0])
    first = filled[1] if len(filled) > 1 and _is_chord_chart(staves[filled[0]]) else filled[0]
    staves[first].before = [line for staff in staves[: first + 1] for line in staff.before]
    return staves[first : filled[-1] + 1]


def _is_chord_chart(staff: AsciiStaff) -> bool:
    """Whether a staff only shows the song's chord shapes: a few chords, under a heading that says so."""
    is_short = all(row.body.count("|") <= 2 and len(re.findall(r"\d+", row.body)) <= 12 for row in staff.rows)
    return is_short and any(len(line) < 100 and _CHORD_CHART_HEADING.fullmatch(line) for line in staff.before[-3:])


def _drop_legend(staves: list[AsciiStaff]) -> list[AsciiStaff]:
    """The staves before a heading such as Legend or Notes in the tab's second half. Those under it are examples."""
    for index in range((len(staves) + 1) // 2, len(staves)):
        if any(len(line) < 100 and _LEGEND_HEADING.fullmatch(line) for line in staves[index].before):
            return staves[:index]
    return staves


def _find_parts(versions: list[TabVersion]) -> list[_Part]:
    """The parts of all versions. Each instrument's first part comes first, so that versions do not renumber tracks."""
    firsts: dict[tuple[int, int], _Part] = {}
    others = []
    filled = [version for version in versions if any(staff.has_notes for staff in version.staves)]
    for number, version in enumerate(filled, 1):
        music = _drop_legend(_trim_to_music(version.staves) if number > 1 else version.staves)
        instruments = _group_by_instrument(music)
        for instrument_number, ((string_count, player), staves) in enumerate(instruments.items(), 1):
            name = f"Guitar {instrument_number}" if string_count == STRINGS else f"{string_count} strings"
            if len(versions) > 1:
                name = (version.name or f"Version {number}") + (f": {name}" if len(instruments) > 1 else "")
            part = _Part(name, version, staves)
            if firsts.setdefault((string_count, player), part) is not part:
                others.append(part)
    return [*firsts.values(), *others]


def _group_by_instrument(staves: list[AsciiStaff]) -> dict[tuple[int, int], list[AsciiStaff]]:
    """Staves by their number of strings and their player. In a duet, a line of | down the left joins the players."""
    instruments: dict[tuple[int, int], list[AsciiStaff]] = {}
    player = 0
    for previous, staff in zip([None, *staves], staves, strict=False):
        top = staff.rows[0]
        is_joined = staff.before and all(line[top.column : top.column + 1] == "|" for line in staff.before)
        is_aligned = previous and previous.rows[-1].bar_lines == top.bar_lines and top.body[0] == "|"
        player = player + 1 if is_joined and is_aligned else 0
        instruments.setdefault((len(staff.rows), player), []).append(staff)
    return instruments


def _orient_rows(staves: list[AsciiStaff]) -> list[str]:
    """Reverses the rows of staves that have the low E on top. Returns the first full set of labels, from string 1."""
    labels = next(filter(all, ([row.label for row in staff.rows] for staff in staves)), [])
    if [label.upper() for label in labels[1:]] != list("ADGBE"):
        return labels
    for staff in staves:
        staff.rows.reverse()
    return labels[::-1]


def _read_systems(staves: list[AsciiStaff], has_meter: bool) -> list[System]:
    """Splits staves into measures and reads their symbols. Adds bar lines if most have none and no meter is stated."""
    check_count(sum(staff.rows[0].body.count("-|") for staff in staves), MAX_BARS, "bars")
    systems = [(staff, measures) for staff in staves if (measures := split_measures(staff))]
    if not systems:
        raise _no_notes_error(staves[0])
    symbols.read_frets([measure for _, measures in systems for measure in measures])
    for staff, measures in systems:
        symbols.read_note_annotations(staff, measures)
    if not has_meter and sum(len(measures) == 1 for _, measures in systems) * 2 > len(systems):
        systems = [(staff, rhythm.add_bar_lines(measures)) for staff, measures in systems]
    check_count(sum(len(measures) for _, measures in systems), MAX_BARS, "bars")
    symbols.read_bar_annotations(systems)
    return systems


def _read_tempos_and_meters(systems: list[System], header_lines: list[str]) -> list[Meter | None]:
    """Puts the tempo before each staff on its first bar. Returns the stated meter in force at each measure."""
    meters: list[Meter | None] = []
    meter = None
    for staff, measures in systems:
        lines = staff.before[-MAX_HEADER_LINES:] if meters else header_lines
        meter = header.parse_meter(lines) or meter
        meters += [meter] * len(measures)
        if tempo := header.parse_tempo(lines):
            measures[0].bar.tempos = [(0, tempo)]
    return meters


def _notes_by_bar(measures: list[AsciiMeasure]) -> list[list[TabNote]]:
    """Each measure's notes. One that holds only a simile sign, %, has copies of the previous one's."""
    bars: list[list[TabNote]] = []
    count = 0
    for measure in measures:
        notes = [note for chord in measure.chords for note in chord.notes]
        is_simile = bars and not notes and any("%" in cell for cell in measure.cells)
        bars.append(list(map(copy, bars[-1])) if is_simile else notes)
        check_count(count := count + len(bars[-1]), MAX_NOTES, "notes")
    return bars
