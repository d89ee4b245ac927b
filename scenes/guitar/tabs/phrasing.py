"""What notes do to those after them: ties, slurs, slides, ringing on, and stopping a string to play it again."""

import math
from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

from scenes.guitar.neck import FRETS
from scenes.guitar.piece import Note
from scenes.guitar.tabs.ornaments import written_out
from scenes.guitar.tabs.score import Curve, Written

LONGEST_LINK = 4  # quarter notes of silence that a slur or slide may cross
LONGEST_TIE = 0.5  # likewise, as after a grace note


def phrased(notes: list[Written], capo: int, bar_length: Callable[[float], float]) -> list[Written]:
    """Changes `notes`, which are timed from the start of the piece, and returns those that are struck."""
    onsets = sorted({note.start for note in notes})
    rests = _rests(notes)
    for note in notes:
        if note.lasts_to_next and (after := bisect_right(onsets, note.start)) < len(onsets):
            note.length = onsets[after] - note.start
        if note.is_staccato and not note.ring:
            note.length /= 2
    struck = []
    joined = [note for own in _lines(notes) for note in without_doubles(_tied(own))]
    for line in map(without_doubles, _lines(written_out(joined))):
        for note in line:
            if note.ring and note.touch not in ("dead", "muted"):
                own = rests[note.voice]
                rest = own[min(bisect_right(own, note.start), len(own) - 1)] if note.ring == "let ring" else math.inf
                note.length = max(note.length, min(bar_length(note.start), rest - note.start))
        for note, following in pairwise(line):
            if note.string and note.link and following.start - note.end <= LONGEST_LINK:
                _link(note, following)
            if note.string or note.ring:
                note.length = min(note.length, following.start - note.start)
        for note in line:
            reach = max(FRETS - capo, note.fret + note.slide if note.link else note.fret)
            note.slide = min(max(note.fret + note.slide, 1), reach) - note.fret if note.fret else 0
        struck += line
    return struck


def _rests(notes: list[Written]) -> dict[int, list[float]]:
    """Where each voice falls silent."""
    rests: dict[int, list[float]] = {}
    for note in sorted(notes, key=lambda note: note.start):
        own = rests.setdefault(note.voice, [])
        if own and note.start <= own[-1] + 1e-6:
            own[-1] = max(own[-1], note.end)
        else:
            own.append(note.end)
    return rests


def _lines(notes: list[Written]) -> list[list[Written]]:
    """The notes of each string in order, or of each pitch where there is no string."""
    lines: dict[tuple[int, int], list[Written]] = {}
    for note in sorted(notes, key=lambda note: note.start):
        lines.setdefault((note.string, 0 if note.string else note.pitch), []).append(note)
    return list(lines.values())


def _tied(line: list[Written]) -> list[Written]:
    joined: list[Written] = []
    for note in line:
        first = joined[-1] if joined else None
        is_held = note.is_tied and first and first.fret == note.fret and note.start - first.end <= LONGEST_TIE
        if not (first and is_held) or (note.stroke and not first.stroke):
            joined.append(note)
            continue
        length = max(first.length, note.end - first.start)
        if first.bend or note.bend:
            share = (note.start - first.start) / length
            before = tuple((at * share, lift) for at, lift in first.bend or ((0, 0), (1, 0)))
            first.bend = before + tuple((share + at * (1 - share), lift) for at, lift in note.bend)
        first.length, first.link, first.slide = length, note.link, note.slide
        first.vibrato |= note.vibrato and not first.stroke
        first.ring = first.ring or note.ring
    return joined


def without_doubles(line: list[Written]) -> list[Written]:
    """Where voices share a note, the first stands for both."""
    single: list[Written] = []
    for note in line:
        if single and single[-1].start == note.start:
            single[-1].length = max(single[-1].length, note.length)
            single[-1].finger = single[-1].finger or (note.finger if note.fret == single[-1].fret else 0)
        else:
            single.append(note)
    return single


def _link(note: Written, following: Written) -> None:
    frets = following.fret - note.fret
    if not frets or {note.touch, following.touch} & {"dead", "harmonic"}:
        return
    note.length = following.start - note.start
    if note.link != "slur":
        note.slide = frets
    if note.link == "glide" and note.fret and following.fret:
        following.attack = "slid"
    elif note.link != "shift":
        following.attack = "hammer" if frets > 0 else "pull"


def sounded(note: Written, time: float, duration: float, tuning: tuple[int, ...], capo: int) -> Note:
    """At `time`, in seconds, on a guitar that has a capo at this fret on its string."""
    is_dead = note.touch == "dead"
    fret = (capo if is_dead else capo + note.fret) if note.string else 0
    is_open = is_dead or bool(note.string and not note.fret)
    return Note(
        time=time,
        duration=duration,
        pitch=tuning[note.string - 1] + fret + note.overtone if note.string else note.pitch,
        string=note.string,
        fret=fret,
        finger=note.finger if 1 <= note.finger <= 4 and not is_open else 0,
        attack=note.attack,
        touch=note.touch,
        bend=() if is_dead else _whole_curve(note.bend),
        slide=0 if is_dead else note.slide,
        vibrato=note.vibrato,
        strength=min(max(note.strength, 0.1), 1.0),
    )


def _whole_curve(points: Curve) -> Curve:
    """Shares that rise from 0 to 1. A string bends only upwards, and by half an octave at most."""
    curve: list[tuple[float, float]] = []
    for share, lift in points:
        if 0 <= share <= 1 and (not curve or share > curve[-1][0]):
            curve.append((float(share), float(min(lift, 6) if lift > 0 else 0)))
    if not any(lift for _, lift in curve):
        return ()
    return ((0.0, curve[0][1]), *(point for point in curve if 0 < point[0] < 1), (1.0, curve[-1][1]))
