import random
import re
import struct
import subprocess
import sys

import pytest
from guitarpro.gp3 import GP3File

from scenes.guitar.tabs.reading import is_tab, read_tab
from tests.support import tabs
from tests.support.files import written
from viewer.errors import UserError

TYPED = "Capo 2\nTempo: 90\n\n  |1.  |2.\n" + tabs.staff("|:-0h2--7b9r7-:|-<12>==-5/7-|", margin=" x3") + "    1   3\n"
TABLE = "time\tduration\tstring\tfret\tfinger\ttechnique\n0\t0.5\t1\t3\t2\tslide\n0.5\t1\t1\t5\t2\tbend\n"


def read_or_refuse(path):
    """Whether it was read."""
    try:
        tabs.assert_sound(read_tab(path))
    except UserError as error:
        assert str(error).startswith(str(path))
        assert str(error).isprintable()
        return False
    return True


@pytest.mark.parametrize("suffix", [".gp3", ".gp5", ".gp", ".musicxml", ".mxl", ".mid", ".txt", ".tsv"])
def test_spoilt_bytes_give_a_piece_or_a_message(tmp_path, suffix):
    text = {".txt": TYPED, ".tsv": TABLE}.get(suffix)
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
def test_spoilt_values_give_a_piece_or_a_message(tmp_path, text):
    values = [found.span() for found in re.finditer(r'(?<=>)[^<>\n]+(?=<)|(?<==")[^"]+', text)]
    outcomes = {
        read_or_refuse(written(tmp_path / "score.xml", text[:start] + value + text[end:]))
        for start, end in values
        for value in ("", "0", "-1", "nan", "1e300", "999999999")
    }
    assert outcomes == {True, False}


def test_a_zip_bomb_is_refused_even_if_it_lies_about_its_size(tmp_path):
    path = tabs.zipped(tmp_path / "bomb.gp", {"Content/score.gpif": " " * 31_000_000})
    with pytest.raises(UserError, match="unzips to 31 MB, over the limit of 30 MB"):
        read_tab(path)
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 31_000_000), struct.pack("<I", 1000)))
    with pytest.raises(UserError, match="damaged"):
        read_tab(path)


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
        ("a.txt", TYPED, True),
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
        ("a.wav", TYPED, False),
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


def test_a_spoilt_count_of_beats_is_refused_before_they_are_read(tmp_path, monkeypatch):
    path = tabs.write_study(tmp_path, ".gp4")
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(b"\2\0\0\0")] + struct.pack("<i", 10**6) + bytes(10**6))
    beats, read_beat = [], GP3File.readBeat
    monkeypatch.setattr(GP3File, "readBeat", lambda *given: beats.append(1) or read_beat(*given))
    with pytest.raises(UserError, match="damaged"):
        read_tab(path)
    assert 0 < len(beats) < 10
