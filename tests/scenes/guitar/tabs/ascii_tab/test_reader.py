import csv

import pytest

from scenes.guitar.arrangement import arrange
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.tabs.reading import read_pasted, read_tab
from tests.support.files import written
from tests.support.tabs import (
    ASCII_TABS,
    GUITAR_DATA,
    assert_valid_piece,
    frets,
    needs_real_tabs,
    staff,
    strings_and_frets,
)
from viewer.errors import UserError

EXPECTED = list(csv.reader((ASCII_TABS / "expected.tsv").read_text().splitlines()[1:], delimiter="\t"))
RIFF = staff("|-0--2--|")
FIRST_STAFF, SECOND_STAFF = staff("|-0--2--|") + "\n", staff("|-5--7--|") + "\n"


@pytest.mark.parametrize(("name", "expected"), [row[:2] for row in EXPECTED])
def test_each_way_of_typing_gives_its_notes(name, expected):
    piece = read_tab(ASCII_TABS / name)
    assert strings_and_frets(piece) == expected
    assert piece.is_rhythm_guessed
    assert_valid_piece(piece)


def test_the_players_of_a_duet_are_tracks(tmp_path):
    (path := tmp_path / "duet.txt").write_text((RIFF + " |\n" + staff("|-5--7--|") + "\n") * 2)
    assert frets(read_tab(path)) == [0, 2, 0, 2]
    assert frets(read_tab(path, track=2)) == [5, 7, 5, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Am C G\nla la la", "the pasted tab, line 1: there is no staff"),
        ("", "there is no staff"),
        ("Bass\n" + staff("|-0--|", labels="GDAE"), "line 2: this staff has 4 strings, not six"),
        (staff("|-0--|", labels="eBGDAEB"), "this staff has 7 strings"),
        (staff("|-----|"), "line 1: the staff has no notes"),
        (staff("|" + "-0" * 50_001 + "-|"), "limit of 50,000 notes"),
        ("Tempo: 20\n" + staff("|" + "-0--|" * 10, margin=" x99"), "limit of 60 minutes"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_gets_a_message(text, message):
    with pytest.raises(UserError, match=message):
        read_pasted(text)


@needs_real_tabs
def test_real_pieces_are_read_without_their_legends():
    sor, dowland = (
        read_tab(GUITAR_DATA / "tabs" / "ascii" / f"{name}.txt") for name in ("sor_grand_solo", "dowland_almande")
    )
    assert (sor.title, sor.tuning[-1], sor.tempo, sor.tracks) == ("Grand Solo", 38, 75, ("Guitar 1",))
    assert strings_and_frets(sor).endswith("6:0 5:0 4:0 3:7 2:7 1:10")
    assert strings_and_frets(dowland).startswith("1:0 5:0 1:0 2:3 2:1 4:2 2:0")
    assert dowland.bar_numbers[0] == 0


def test_the_version_of_a_pasted_tab_can_be_chosen():
    text = f"Slow \u224880\n{FIRST_STAFF}Version 2\n{SECOND_STAFF}"
    played = [frets(arrange(GuitarSettings(text=text, track=track)).piece) for track in ("auto", 2, 3)]
    assert played == [[0, 2], [5, 7], [0, 2]]


def test_versions_leave_the_numbers_of_instruments_as_they_were(tmp_path):
    path = written(tmp_path / "a.txt", f"{FIRST_STAFF}Duet version\n{SECOND_STAFF.rstrip()}\n |\n{staff('|-8--9--|')}")
    assert [frets(read_tab(path, track)) for track in (1, 2, 3)] == [[0, 2], [8, 9], [5, 7]]
