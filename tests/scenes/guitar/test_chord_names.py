"""The names of chords, and where a piece changes chord."""

import csv

import pytest

from scenes.guitar.chord_names import chord_name, find_chord_changes
from scenes.guitar.neck import STANDARD_TUNING
from scenes.guitar.tabs.reading import read_pasted
from tests.support.tabs import GUITAR_DATA, needs_real_tabs, staff


def chord_pitches(frets):
    """The pitches of a chord written from the low E: "x32010"."""
    return [pitch + int(fret) for pitch, fret in zip(STANDARD_TUNING[::-1], frets, strict=True) if fret != "x"]


def changes_in(*lines):
    return find_chord_changes(read_pasted("Tempo: 60\nTime: 4/4\n\n" + staff(*lines)))


@pytest.mark.parametrize(
    ("frets", "name"),
    [
        ("x32010", "C"),
        ("x02210", "Am"),
        ("320001", "G7"),
        ("x32310", "C7"),
        ("xx0233", "Dsus4"),
        ("2x221x", "F#m7b5"),
        ("2x0232", "D/F#"),
        ("332010", "C/G"),
        ("3x2210", "Am/G"),
        ("x02010", "Am7"),
        ("022xxx", "E5"),
        ("x13331", "Bb"),
        ("466444", "G#m"),
        ("xxxxx0", ""),
        ("x32xxx", ""),
        ("xxxxxx", ""),
    ],
)
def test_shapes_have_their_usual_names(frets, name):
    assert chord_name(chord_pitches(frets)) == chord_name(chord_pitches(frets)[::-1]) == name


def test_a_cluster_has_no_name():
    assert chord_name([60, 61, 62]) == ""


def test_struck_chords_change_when_they_are_struck():
    lines = ["|-0--0--0--3--|-0--1--3--5--|", "|-1--1--1--0--|-------------|", "|-0--0--2--0--|-------------|"]
    lines += ["|-2--2--2--0--|-------------|", "|-3--3--0--2--|-------------|", "|----------3--|-------------|"]
    assert changes_in(*lines) == [(0, "C"), (2, "Am"), (3, "G"), (4, "")]


def test_arpeggios_spell_chords_by_the_bar_or_half_bar():
    lines = ["|-------0-------0-|-------0-------0-|", "|-----1-------1---|-----1-------1---|"]
    lines += ["|---2-------2-----|---0-------2-----|", "|---------2-------|-----------------|"]
    assert changes_in(*lines, "|-0---------------|-3-------0-------|") == [(0, "Am"), (4, "C"), (6, "Am")]


@pytest.mark.parametrize("tune", ["0-2-4-5-7-9-11-12", "0-2-4-7-4-2-0-2", "0-1-2-3-4-5-6-7", "0-4-7-4-0-4-7-4"])
def test_scales_and_tunes_are_no_chords(tune):
    assert changes_in(f"|-{tune}-|") == []


@needs_real_tabs
def test_a_dictionary_agrees_on_common_chords():
    kinds = {"major": "", "minor": "m"} | {kind: kind for kind in ("7", "m7", "maj7", "sus2", "sus4", "m7b5")}
    agrees = []
    for row in csv.DictReader((GUITAR_DATA / "fingering" / "chords.tsv").read_text().splitlines(), delimiter="\t"):
        root, kind = row["name"].split()
        if row["check"] == "ok" and kind in kinds:
            pitches = chord_pitches(row["frets"].split())
            if chord_name([min(pitches), min(pitches) + 7]) == f"{root}5":
                agrees.append(chord_name(pitches) == (root + kinds[kind]).replace("Abm7", "G#m7"))
    assert sum(agrees) > 0.95 * len(agrees) > 200
