"""The choreographer's tools. Each takes a dance and its settings, and gives the settings with one more edit.

Times are in the song, and snap to its counts. An edit stores every step of the phrases that it touches, so that they
come back the same under any seed or release. A step that is partly covered is stored whole, under the one that covers
it, so that the rest of it stays exactly where it was.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from scenes.dancer.assembly import runs_of
from scenes.dancer.dance import EditableDance
from scenes.dancer.edits import MAX_STEP_COUNTS, DanceStep, SectionEdit
from scenes.dancer.phrases import phrase_at
from scenes.dancer.placement import PlacedSegment, TakeCounts, nearest_count
from scenes.dancer.repertoire import Move
from scenes.dancer.settings import DancerSettings

# Moves


def put_move(dance: EditableDance, settings: DancerSettings, move: Move, time: float) -> DancerSettings:
    """Dances a move once, from the count nearest to `time`."""
    first = _count_near(dance, time)
    return _with_steps(dance, settings, _repeats_of(dance, move, range(first, first + move.counts)))


def put_on_phrase(dance: EditableDance, settings: DancerSettings, move: Move, phrase: int) -> DancerSettings:
    """Fills a phrase with a move, to one side and then the other."""
    return _with_steps(dance, settings, _repeats_of(dance, move, dance.editor.phrase_counts[phrase]))


def replace_segment(dance: EditableDance, settings: DancerSettings, segment: DanceStep, move: Move) -> DancerSettings:
    """Fills a segment's counts with a move, which is cut short or repeated to fit."""
    return _with_steps(dance, settings, _repeats_of(dance, move, dance.editor.counts_of(segment)))


# Segments


def mirror_segment(dance: EditableDance, settings: DancerSettings, segment: DanceStep) -> DancerSettings:
    return _with_steps(dance, settings, [replace(segment, mirrored=not segment.mirrored)])


def repeat_segment(dance: EditableDance, settings: DancerSettings, segment: DanceStep) -> DancerSettings:
    """Dances a segment once more, after itself and any repeats that it has already."""
    copy = segment
    while copy in dance.segments:
        copy = _moved(dance, segment, dance.editor.counts_of(copy).stop)
    return _with_steps(dance, settings, [copy])


def drag_segment(dance: EditableDance, settings: DancerSettings, segment: DanceStep, time: float) -> DancerSettings:
    """Moves a segment to start at `time`, over whatever is there. The counts that it leaves are filled."""
    return _with_changed_segment(dance, settings, segment, _moved(dance, segment, _count_near(dance, time)))


def trim_segment(
    dance: EditableDance, settings: DancerSettings, segment: DanceStep, start: float, end: float
) -> DancerSettings:
    """Moves a segment's ends within its `trim_limits`, to show more of its take or less. It keeps one count."""
    times, limits = dance.warp.times, _trim_counts(dance, segment)
    first = int(np.clip(nearest_count(times, start), limits.start, limits.stop - 1))
    stop = int(np.clip(nearest_count(times, end), first + 1, min(limits.stop, first + MAX_STEP_COUNTS)))
    return _with_changed_segment(dance, settings, segment, _placed(dance, segment).step_on(range(first, stop), times))


def trim_limits(dance: EditableDance, segment: DanceStep) -> tuple[float, float]:
    """The song times to which a segment's start and end can be drawn out, before its take or the song runs out."""
    counts = _trim_counts(dance, segment)
    return float(dance.warp.times[counts.start]), float(dance.warp.times[counts.stop])


def remove_segment(dance: EditableDance, settings: DancerSettings, segment: DanceStep) -> DancerSettings:
    """Gives a segment's counts back to the unedited dance or, if it is part of that, to other moves."""
    return _with_steps(dance, settings, _fill(dance, dance.editor.counts_of(segment)))


def reroll_segment(dance: EditableDance, settings: DancerSettings, segment: DanceStep) -> DancerSettings:
    return _with_steps(dance, settings, _match(dance, dance.editor.counts_of(segment)))


# Phrases and sections


def mirror_phrase(dance: EditableDance, settings: DancerSettings, phrase: int) -> DancerSettings:
    return _with_steps(dance, settings, [replace(step, mirrored=not step.mirrored) for step in dance.steps[phrase]])


def repeat_phrase(dance: EditableDance, settings: DancerSettings, phrase: int) -> DancerSettings:
    """Dances a phrase again in the next one that does not repeat it already, as far as that one lasts."""
    own, *later = dance.editor.phrase_counts[phrase:]
    for counts in later:
        shift, counts_of = counts.start - own.start, dance.editor.counts_of
        steps = [_moved(dance, step, counts_of(step).start + shift, counts.stop) for step in dance.steps[phrase]]
        if any(step.counts and step not in dance.segments for step in steps):
            return _with_steps(dance, settings, steps)
    return settings


def reroll_phrase(dance: EditableDance, settings: DancerSettings, phrase: int) -> DancerSettings:
    """Has a phrase danced another way, even if it was pinned or edited."""
    cleared = _without_pins(dance, _without_steps(dance, settings, {phrase}), {phrase})
    rerolled = replace(cleared, rerolls=(*settings.rerolls, _middle_of(dance, range(phrase, phrase + 1))))
    return rerolled if settings.follow else _with_phrases_stored(dance, rerolled, {phrase})  # a build searches a video


def toggle_pin(dance: EditableDance, settings: DancerSettings, phrase: int) -> DancerSettings:
    """Pins every step of a phrase or, if it has pins, removes them."""
    if phrase in dance.pinned_phrases:
        return _without_pins(dance, settings, {phrase})
    return replace(settings, pins=(*settings.pins, *map(str, dance.steps[phrase])))


def revert_phrase(dance: EditableDance, settings: DancerSettings, phrase: int) -> DancerSettings:
    """Gives a phrase back to the choreographer, in the style and at the energy of its section."""
    return _without_pins(dance, _without_steps(dance, _without_rerolls(dance, settings, {phrase}), {phrase}), {phrase})


def section_edit(dance: EditableDance, phrase: int) -> SectionEdit:
    """The style and the energy that the user has set for a phrase's section. Both may be left to the choreographer."""
    section = dance.editor.section_of(phrase)
    edits = [edit for edit in dance.edits.sections if phrase_at(dance.phrases, edit.time) in section]
    return edits[-1] if edits else SectionEdit(_middle_of(dance, section))


def set_section(
    dance: EditableDance, settings: DancerSettings, phrase: int, style: str = "", energy: float | None = None
) -> DancerSettings:
    """Choreographs a phrase's section again, in a style and at an energy from 0 to 1. Its pinned phrases stay."""
    section = dance.editor.section_of(phrase)
    lines = [str(edit) for edit in dance.edits.sections if phrase_at(dance.phrases, edit.time) not in section]
    phrases = set(section) - dance.pinned_phrases
    cleared = _without_steps(dance, settings, phrases)
    if not settings.follow:  # a video's re-rolls stay, since changing them needs a build
        cleared = _without_rerolls(dance, cleared, phrases)
    if not style and energy is None:
        return replace(cleared, sections=tuple(lines))
    lines.append(str(SectionEdit(_middle_of(dance, section), style, energy)))
    return _with_phrases_stored(dance, replace(cleared, sections=tuple(lines)), phrases)


# Making steps


def _repeats_of(dance: EditableDance, move: Move, counts: range) -> list[DanceStep]:
    """Steps that fill `counts` with a move, in a mirror every other time."""
    sides = cycle([move.step, replace(move.step, mirrored=True)])
    return [_moved(dance, next(sides), first, counts.stop) for first in counts[:: move.counts]]


def _moved(dance: EditableDance, step: DanceStep, first: int, stop: int | None = None) -> DanceStep:
    """A step that starts on the count `first` instead. It is cut short at the count `stop`, or by the song's end."""
    times = dance.warp.times
    first = min(first, len(dance.timeline))
    counts = range(first, min(first + step.counts, stop or len(dance.timeline), len(dance.timeline)))
    take_counts = TakeCounts.of(step, dance.editor.take_of(step), dance.editor.database)
    return take_counts.cut(step, take_counts.first, counts, times)


def _fill(dance: EditableDance, counts: range) -> list[DanceStep]:
    """Steps for counts that a segment has left: the unedited dance's, unless those are the very ones that left."""
    steps = []
    for planned, own in runs_of(dance.editor.plan, counts):
        has_left = planned is dance.timeline[own.start]
        steps += _match(dance, own) if has_left else [planned.step_on(own, dance.warp.times)]
    return steps


def _match(dance: EditableDance, counts: range) -> list[DanceStep]:
    """Other steps for some counts. They are stored, so the roll need only differ from one edit to the next."""
    editor, steps, roll = dance.editor, [], zlib.crc32(" ".join(map(str, dance.edits.steps)).encode())
    for phrase, whole in enumerate(editor.phrase_counts):
        if own := _overlap(whole, counts):
            steps += editor.match(own, dance.timeline, section_edit(dance, phrase), roll, [dance.timeline, editor.plan])
    return steps


def _count_near(dance: EditableDance, time: float) -> int:
    return nearest_count(dance.warp.times[:-1], time)


def _overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def _placed(dance: EditableDance, segment: DanceStep) -> PlacedSegment:
    return dance.timeline[dance.editor.counts_of(segment).start]


def _trim_counts(dance: EditableDance, segment: DanceStep) -> range:
    """The counts of the song that a segment would have, if all of its take were danced."""
    placed = _placed(dance, segment)
    first = placed.counts.start - placed.take_counts.first
    return range(max(first, 0), min(first + len(placed.take_counts.times) - 1, len(dance.timeline)))


def _middle_of(dance: EditableDance, phrases: range) -> float:
    """A time that stays within these phrases when the beats are corrected."""
    return round(max(float(dance.phrases[phrases[0]].times[0] + dance.phrases[phrases[-1]].times[-1]) / 2, 0), 2)


# Storing them


def _with_changed_segment(
    dance: EditableDance, settings: DancerSettings, old: DanceStep, new: DanceStep
) -> DancerSettings:
    """Puts a `new` step in place of an `old` segment, and fills the counts that it leaves on either side."""
    was, now = dance.editor.counts_of(old), dance.editor.counts_of(new)
    before, after = range(was.start, min(now.start, was.stop)), range(max(now.stop, was.start), was.stop)
    is_part_of_old = _overlap(was, now) == now and _placed(dance, old).step_on(now, dance.warp.times) == new
    fills = _fill(dance, before) + _fill(dance, after)
    return _with_steps(dance, settings, fills if is_part_of_old else [*fills, new])


def _with_steps(dance: EditableDance, settings: DancerSettings, steps: Sequence[DanceStep]) -> DancerSettings:
    """Lays `steps` over the dance, and stores the rest of their phrases."""
    if not (steps := [step for step in steps if step.counts]):
        return settings
    stored = _with_phrases_stored(dance, settings, set[int]().union(*map(dance.editor.phrases_of, steps)))
    return _with_stored_steps(dance, settings, [*stored.dance_edits().steps, *steps])


def _with_phrases_stored(dance: EditableDance, settings: DancerSettings, phrases: set[int]) -> DancerSettings:
    """Stores what the `settings` have danced in these phrases, under their edited steps. Nothing changes yet."""
    editor, edits = dance.editor, settings.dance_edits()
    timeline = editor.arrange(replace(edits, steps=()))
    runs = (run for phrase in sorted(phrases) for run in runs_of(timeline, editor.phrase_counts[phrase]))
    return _with_stored_steps(dance, settings, [*(each.step_on(own, editor.times) for each, own in runs), *edits.steps])


def _with_stored_steps(dance: EditableDance, settings: DancerSettings, steps: Sequence[DanceStep]) -> DancerSettings:
    """The settings with these edited steps alone, but for any that later ones wholly cover."""
    covered, kept = set[int](), []
    for step in reversed(steps):
        counts = dance.editor.counts_of(step)
        if not (counts and covered.issuperset(counts)):
            kept.append(str(step))
        covered.update(counts if dance.editor.place(step) else ())
    return replace(settings, edits=tuple(reversed(kept)))


def _without_steps(dance: EditableDance, settings: DancerSettings, phrases: set[int]) -> DancerSettings:
    """Removes the edited steps in these phrases. One that runs on into another keeps its counts there."""
    editor, steps = dance.editor, []
    for step in settings.dance_edits().steps:
        if phrases.isdisjoint(own := editor.phrases_of(step)):
            steps.append(step)
        elif placed := editor.place(step):
            parts = (_overlap(editor.counts_of(step), editor.phrase_counts[each]) for each in sorted({*own} - phrases))
            steps += [placed.step_on(part, editor.times) for part in parts]
    return _with_stored_steps(dance, settings, steps)


def _without_pins(dance: EditableDance, settings: DancerSettings, phrases: set[int]) -> DancerSettings:
    pins = (pin for pin in dance.pins if phrases.isdisjoint(dance.editor.phrases_of(pin)))
    return replace(settings, pins=tuple(map(str, pins))) if phrases & dance.pinned_phrases else settings


def _without_rerolls(dance: EditableDance, settings: DancerSettings, phrases: set[int]) -> DancerSettings:
    rerolls = (time for time in settings.rerolls if phrase_at(dance.phrases, time) not in phrases)
    return replace(settings, rerolls=tuple(rerolls))
