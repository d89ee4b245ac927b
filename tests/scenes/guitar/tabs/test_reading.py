"""Telling formats apart, encodings, and damaged files of every format."""

import random
import re
import subprocess
import sys

import mido
import pytest

from scenes.guitar.tabs.reading import is_tab, read_tab
from tests.support import tabs
from tests.support.files import written
from tests.support.tabs import pitches, read_gp_song
from viewer.errors import UserError

ASCII_TAB = (
    "Capo 2\nTempo: 90\n\n  |1.  |2.\n" + tabs.staff("|:-0h2--7b9r7-:|-<12>==-5/7-|", margin=" x3") + "    1   3\n"
)
TABLE = "time\tduration\tstring\tfret\tfinger\ttechnique\n0\t0.5\t1\t3\t2\tslide\n0.5\t1\t1\t5\t2\tbend\n"
TITLES = [("禁じられた遊び", "ギター", "shift_jis"), ("茉莉花", "吉他", "gbk"), ("Кузнечик", "Гитара", "cp1251")]


def read_or_refuse(path):
    """Checks that a file gives a valid piece or a clean message, and returns whether it gave a piece."""
    try:
        tabs.assert_valid_piece(read_tab(path))
    except UserError as error:
        assert str(error).startswith(str(path))
        assert str(error).isprintable()
        return False
    return True


@pytest.mark.parametrize("suffix", [".gp3", ".gp5", ".gp", ".musicxml", ".mxl", ".mid", ".txt", ".tsv"])
def test_damaged_bytes_give_a_piece_or_a_message(tmp_path, suffix):
    text = {".txt": ASCII_TAB, ".tsv": TABLE}.get(suffix)
    path = written(tmp_path / f"tab{suffix}", text) if text else tabs.write_study(tmp_path, suffix)
    whole, rng, outcomes = path.read_bytes(), random.Random(suffix), set()
    for _ in range(150):
        data = bytearray(whole[: rng.randrange(len(whole))] if rng.random() < 0.2 else whole)
        for _ in range(rng.randint(1, 4) if data else 0):
            data[rng.randrange(len(data))] = rng.choice([0, 127, 255, rng.randrange(256), rng.choice(whole)])
        path.write_bytes(data)
        outcomes.add(read_or_refuse(path))
    assert False in outcomes


@pytest.mark.parametrize("text", [tabs.study_gpif(), tabs.study_musicxml()], ids=["gpif", "musicxml"])
def test_damaged_values_give_a_piece_or_a_message(tmp_path, text):
    values = [found.span() for found in re.finditer(r'(?<=>)[^<>\n]+(?=<)|(?<==")[^"]+', text)]
    outcomes = {
        read_or_refuse(written(tmp_path / "score.xml", text[:start] + value + text[end:]))
        for start, end in values
        for value in ("", "0", "-1", "nan", "1e300", "999999999")
    }
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", '<!DOCTYPE a [\n<!ENTITY b "ha">]><a>&b;</a>', "line 2: it declares XML entities"),
        ("a.xml", "<score-partwise>\n<part>", "line 2: the file is damaged or cut short"),
        ("a.xml", "<html/>", "this XML is no score"),
        ("a.xml", tabs.musicxml(tabs.xml_note("", 12)), "the score has no notes"),
        ("a.gpx", "BCFZ", "save it as .gp, .gp5 or MusicXML"),
        ("a.gp5", "<html>Not found</html>", "damaged"),
        ("a.mid", "", "the file is empty"),
        ("a.ptb", "ptab\0", "no kind of tab that is read"),
        ("a.txt", "-" * 4_000_000, "over the limit of 3 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_gets_a_message(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        read_tab(written(tmp_path / name, text))


def test_a_misnamed_score_is_known_by_its_start(tmp_path):
    path = tabs.write_study(tmp_path, ".gp5").rename(tmp_path / "study.gp")
    assert read_tab(path).title == "Study"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", ASCII_TAB, True),
        ("a.txt", tabs.staff("0--2--", labels=[""] * 6), True),
        ("a.txt", "Am C G\nla la la\n", True),
        ("a.tsv", TABLE, True),
        ("a.xml", tabs.study_musicxml(), True),
        ("a.GP5", "", True),
        ("a.txt", "0.5\t1\n1.0\t2\n", False),
        ("a.tsv", "time\tbeat\n0.5\t1\n1.0\toops\n1.5\t3\n", False),
        ("a.csv", "time,x,y,z\n0,1,2,3\n", False),
        ("a.xml", "<html/>", False),
        ("a.txt", "\0\0\0", False),
        ("a.wav", ASCII_TAB, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_tabs_are_told_from_other_files(tmp_path, name, text, expected):
    assert is_tab(written(tmp_path / name, text)) is expected


def test_a_missing_file_is_no_tab(tmp_path):
    assert not is_tab(tmp_path / "gone.txt")


def test_text_needs_no_format_library():
    code = "import sys, scenes.guitar.tabs.reading; print({'mido', 'guitarpro'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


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
    raw_names = [string.encode(encoding).decode("latin_1") for string in (title, name)]
    names = [[(0, mido.MetaMessage("track_name", name=raw))] for raw in raw_names]
    midi = tabs.write_midi(tmp_path / "a.mid", names[0], names[1] + tabs.midi_note(0, 1, 60))
    for piece in (read_gp_song(tmp_path, song, encoding=encoding), read_tab(tmp_path / "a.xml"), read_tab(midi)):
        assert (piece.title, piece.tracks) == (title, (name,))


def test_names_of_any_bytes_leave_the_notes_alone(tmp_path):
    rng = random.Random(0)
    for _ in range(40):
        name = bytes(rng.choices(range(128, 256), k=rng.randint(1, 9)))
        song = tabs.study_song()
        song.title = song.tracks[0].name = name.decode("latin_1")
        (tmp_path / "a.xml").write_bytes(tabs.study_musicxml().encode().replace(b"Guitar", name))
        for piece in (read_gp_song(tmp_path, song, encoding="latin_1"), read_tab(tmp_path / "a.xml")):
            assert pitches(piece) == tabs.STUDY_PITCHES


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
