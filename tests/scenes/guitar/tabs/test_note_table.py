import pytest

from scenes.guitar.tabs.reading import read_tab
from tests.support.files import written
from tests.support.tabs import assert_valid_piece, strings_and_frets
from viewer.errors import UserError

HEADER = "time\tduration\tstring\tfret\tfinger\ttechnique\n"


def read_table(folder, text):
    return read_tab(written(folder / "notes.tsv", text))


@pytest.mark.parametrize(
    "text",
    [
        "time\tduration\tstring\tfret\n0.1\t0.5\t5\t3\n0.6\t0.25\t1\t26\n",
        "\ufeffMy tune;;;\r\nTime (s);Duration;String;Fret\r\n0,1;0,5;5;3\r\n;;;\r\n0,6;0,25;1;26\r\n",
        '"fret","string","time","duration","bar"\n26.0,1.0,0.6,0.25,1\n3,5,0.1,0.5,1\n',
        "time duration  string fret\n0.1  0.5  5  3\n0.6  0.25 1  26\n",
    ],
)
def test_a_table_reads_however_it_is_saved(tmp_path, text):
    piece = read_table(tmp_path, text)
    assert strings_and_frets(piece) == "5:3 1:26"
    assert [(note.time, note.duration, note.pitch) for note in piece.notes] == [(0.1, 0.5, 48), (0.6, 0.25, 90)]
    assert (piece.title, piece.tempo, piece.is_rhythm_guessed) == ("notes", 120, False)
    assert_valid_piece(piece)


@pytest.mark.parametrize(
    "word", ["", "bend", "slide", "dead", "harmonic", "hammer", "pull", "slid", "vibrato", "muted"]
)
def test_every_technique_reads_back(tmp_path, word):
    assert read_table(tmp_path, f"{HEADER}0\t1\t3\t7\t2\t{word}\n").notes[0].technique == word


def test_a_slide_goes_to_the_next_note_on_its_string(tmp_path):
    piece = read_table(tmp_path, f"{HEADER}0\t1\t3\t7\t2\tslide\n0.5\t1\t1\t3\t\trasgueado\n1\t1\t3\t12\tT\n")
    assert [(note.slide, note.finger) for note in piece.notes] == [(5, 2), (0, 0), (0, 0)]


def test_a_string_sounds_one_note_at_a_time(tmp_path):
    piece = read_table(tmp_path, f"{HEADER}0\t1\t3\t7\n0\t3\t3\t7\t2\n2\t1\t3\t5\n")
    assert [(note.duration, note.finger) for note in piece.notes] == [(2, 2), (1, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "line 1: there are no notes"),
        ("time\tstring\tfret\n0\t1\t1\n", "line 1: the header needs one duration column"),
        ("0\t1\t1\t1\n", "line 1: there is no header"),
        (HEADER + "0\t1\t7\t1\n", "line 2: '7' is no string"),
        (HEADER + "0\t1\t1\t1.5\n", "line 2: '1.5' is no fret"),
        (HEADER + "0\t1\t1\t1\t5\n", "line 2: '5' is no finger"),
        (HEADER + "\n0\t1\t1\n", "line 3: this note has no fret"),
        (HEADER + "soon\t1\t1\t1\n", "line 2: 'soon' is not a usable number"),
        (HEADER + "-1\t1\t1\t1\n", "line 2: a note starts at 0 s or later"),
        (HEADER + "9000\t1\t1\t1\n", "line 2: it plays for over the limit"),
    ],
)
def test_a_bad_table_gets_a_message(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_table(tmp_path, text)
