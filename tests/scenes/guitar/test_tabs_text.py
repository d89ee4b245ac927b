"""Encodings, and typed tabs that hold several versions."""

import random

import mido
import pytest

from scenes.guitar.arrangement import arrange
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.tabs.reading import is_tab, read_pasted, read_tab
from tests.support import tabs
from tests.support.files import written
from tests.support.tabs import frets, pitches, read_song, staff

TITLES = [("禁じられた遊び", "ギター", "shift_jis"), ("茉莉花", "吉他", "gbk"), ("Кузнечик", "Гитара", "cp1251")]
FIRST, SECOND = staff("|-0--2--|") + "\n", staff("|-5--7--|") + "\n"


@pytest.mark.parametrize(("title", "name", "encoding"), TITLES)
def test_titles_and_names_are_read_in_any_encoding(tmp_path, title, name, encoding):
    song = tabs.study_song()
    song.title, song.tracks[0].name = title, name
    text = (
        tabs.study_musicxml()
        .replace("Guitar", name)
        .replace("<part-list>", f"<movement-title>{title}</movement-title><part-list>")
    )
    (tmp_path / "a.xml").write_bytes(text.replace('"1.0"', '"1.0" encoding="UTF-8"').encode(encoding))
    names = [[(0, mido.MetaMessage("track_name", name=it.encode(encoding).decode("latin_1")))] for it in (title, name)]
    midi = tabs.midi(tmp_path / "a.mid", names[0], names[1] + tabs.midi_note(0, 1, 60))
    for piece in (read_song(tmp_path, song, encoding=encoding), read_tab(tmp_path / "a.xml"), read_tab(midi)):
        assert (piece.title, piece.tracks) == (title, (name,))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("declared", ["UTF-16", "Shift_JIS", "nonsense"])
def test_the_encoding_that_xml_declares_does_not_matter(tmp_path, encoding, declared):
    text = tabs.study_musicxml().replace("Guitar", "Guitarra española").replace('"1.0"', f'"1.0" encoding="{declared}"')
    (tmp_path / "a.xml").write_bytes(text.encode(encoding))
    assert pitches(read_tab(tmp_path / "a.xml")) == tabs.STUDY_PITCHES


def test_names_of_any_bytes_leave_the_notes_alone(tmp_path):
    rng = random.Random(0)
    for _ in range(40):
        name = bytes(rng.choices(range(128, 256), k=rng.randint(1, 9)))
        song = tabs.study_song()
        song.title = song.tracks[0].name = name.decode("latin_1")
        (tmp_path / "a.xml").write_bytes(tabs.study_musicxml().encode().replace(b"Guitar", name))
        for piece in (read_song(tmp_path, song, encoding="latin_1"), read_tab(tmp_path / "a.xml")):
            assert pitches(piece) == tabs.STUDY_PITCHES


@pytest.mark.parametrize("bar_line", "|\u00a6")
@pytest.mark.parametrize("filler", "-\u00b7\u00af\u2013\u2014")
def test_a_staff_in_windows_1252_keeps_its_notes_whatever_is_guessed(tmp_path, filler, bar_line):
    drawn = staff("|-0--2--3--5--|-7b\u00bd--12-----|", "|-1-----------|-------5h7---|", margin=" \u00d73")
    expected = read_pasted(drawn).notes
    assert len(expected) == 27
    for title in ("", "Étude", "Café señor", "Für Élise \u2013 “leicht”"):
        text = f"{title}\n\n" + drawn.replace("-", filler).replace("|", bar_line)
        (path := tmp_path / "a.txt").write_bytes(text.encode("cp1252"))
        assert read_tab(path).notes == expected


@pytest.mark.parametrize(
    ("between", "name"),
    [
        ("Version 2", "Version 2"),
        ("--- Easy arrangement ---", "Easy arrangement"),
        ("[Alternate version]", "Alternate version"),
        ("Legend\n" + staff("|-9h11--|") + "\nSlow Air (live)", "Slow Air (live)"),
        ("=" * 30 + "\nSLOW AIR\n", "SLOW AIR"),
        ("Slow Air\nTabbed by another", "Slow Air"),
        ("Title: Quick Air", "Title: Quick Air"),
        ("\nSlow Air (Tarrega)\n" + "=" * 18, "Slow Air (Tarrega)"),
        *((it, it) for it in ("Version 2 - this is harder", "Version 2 (with intro)", "2nd version, as he plays it")),
        *((it, it) for it in ("Solo version", "Slow Air, arranged by Sor", "Вариант 2")),
    ],
)
def test_each_version_is_a_track(tmp_path, between, name):
    path = written(tmp_path / "a.txt", f"Slow Air\n\n{FIRST}{between}\n{SECOND}")
    assert read_tab(path).tracks == ("Version 1", name)
    assert [frets(read_tab(path, track)) for track in (None, 2)] == [[0, 2], [5, 7]]


@pytest.mark.parametrize(
    "between",
    [
        "[Verse 2]",
        "Chorus (live version)",
        "In the live version he plays",
        "Slow air",
        "Slow air, easy come easy go",
        "Slow air\n\n" + "-" * 30 + "\nChorus",
        "\n" + "-" * 30 + "\nChorus\nSlow air",
        "A better version of me",
        "Live version adds:",
        "Version 2 has this as well",
        "Gtr 2 (studio version)",
        "Riff A\nVersion 2",
        "Version 2 (chorus)",
        "Transcription (c) 1998",
        "Made by Power Tab version 1.7",
        "Easy",
        "Slow Air - page 2\n" + "-" * 30,
    ],
)
def test_sections_lyrics_and_remarks_start_no_version(between):
    assert frets(read_pasted(f"Slow Air\n\n{FIRST}{between}\n{SECOND}")) == [0, 2, 5, 7]


def test_a_version_has_its_own_heading_and_shares_the_first(tmp_path):
    top = "Air\nTempo: 70\nVersion 1: capo 2\nVersion 2: drop D\n\n"
    path = written(tmp_path / "a.txt", f"{top}Version 1\nCapo 2\n{FIRST}Version 2\nDrop D\n{SECOND}")
    pieces = [read_tab(path, track) for track in (1, 2)]
    assert [(it.title, it.tempo, it.capo, it.tuning[-1]) for it in pieces] == [("Air", 70, 2, 40), ("Air", 70, 0, 38)]


def test_the_version_of_a_pasted_tab_can_be_chosen():
    text = f"Slow \u224880\n{FIRST}Version 2\n{SECOND}"
    played = [frets(arrange(GuitarSettings(text=text, track=track)).piece) for track in ("auto", 2, 3)]
    assert played == [[0, 2], [5, 7], [0, 2]]


def test_versions_leave_the_numbers_of_instruments_as_they_were(tmp_path):
    path = written(tmp_path / "a.txt", f"{FIRST}Duet version\n{SECOND.rstrip()}\n |\n{staff('|-8--9--|')}")
    assert [frets(read_tab(path, track)) for track in (1, 2, 3)] == [[0, 2], [8, 9], [5, 7]]


@pytest.mark.parametrize("suffix", [".tsv", ".txt"])
@pytest.mark.parametrize(
    "text",
    [
        "NO_OF_FRAMES\t1\nNO_OF_MARKERS\t1\nFREQUENCY\t100\nDESCRIPTION\t--\nMARKER_NAMES\twrist\n",
        "Take\tone\nName\tWrist\nUnits\tmm\nFrame\tX\tY\tZ\n1\t300\t200\t1100\n",
        "X Y Z\n" + "-1.5 -2.5 -3.5\n" * 12,
    ],
)
def test_a_table_of_markers_is_no_tab(tmp_path, suffix, text):
    assert not is_tab(written(tmp_path / f"take{suffix}", text))


def test_versions_may_be_headed_by_how_hard_they_are():
    assert read_pasted(f"Slow Air\n\nEasy:\n{FIRST}Advanced:\n{SECOND}").tracks == ("Easy", "Advanced")
