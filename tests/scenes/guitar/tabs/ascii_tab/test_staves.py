import pytest

from scenes.guitar.tabs.reading import read_pasted, read_tab
from tests.support.tabs import staff, strings_and_frets

RIFF = staff("|-0--2--|")


@pytest.mark.parametrize(
    "text",
    [
        RIFF + RIFF,
        RIFF.replace("\n", "\n\n") * 2,
        "-" * 30 + "\n" + RIFF + "-" * 30 + "\n" + RIFF,
        "  C5-----|\n" + RIFF + "\n  |--3--|\n" + RIFF + "   let ring----|",
        RIFF + "\n" + staff("|-7--9--|", labels="GDAE") + "\n" + RIFF,
        RIFF + "\n" + RIFF + "\nLegend\n------\n" + staff("|-5h7--|"),
        staff("|--Song:-Air--|", "|--Tabbed-2011--|", "|--Enjoy--|") + "\n" + RIFF + RIFF,
        "Chords used:\n" + staff("|-3--5--|", "|-3--5--|") + "\n" + RIFF + RIFF,
        "Notes:\n\n" + RIFF + "\n" + RIFF,
        "".join(f"> {line}\n" for line in (RIFF + "\n" + RIFF).splitlines()),
        staff("|-0--2--|", labels="123456") + "\n" + staff("|-0--2--|", labels=["e:", "B:", "G:", "D:", "A:", "E:"]),
        (RIFF + "\n" + RIFF).replace("|", "I"),
    ],
)
def test_staves_are_told_from_what_surrounds_them(text):
    assert strings_and_frets(read_pasted(text)) == "1:0 1:2 1:0 1:2"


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
