import pytest

from scenes.guitar.neck import STANDARD_TUNING
from scenes.guitar.tabs.reading import read_pasted, read_tab
from tests.support.files import written
from tests.support.tabs import frets, staff, strings_and_frets, times

RIFF = staff("|-0--2--|")
TEMPO_60 = "Tempo: 60\n\n"
FIRST_STAFF, SECOND_STAFF = staff("|-0--2--|") + "\n", staff("|-5--7--|") + "\n"


@pytest.mark.parametrize(
    ("header", "shifts"),
    [
        ("Tuning: Eb Ab Db Gb Bb Eb", [-1] * 6),
        ("Gtr I (Eb Ab Db Gb Bb Eb) - 'Lead'", [-1] * 6),
        ("Tune down 1/2 step", [-1] * 6),
        ("Tuning: half-step down", [-1] * 6),
        ("Drop D, whole step down", [-2] * 5 + [-4]),
        ("tuning - DADGAD", [-2, -2, 0, 0, 0, -2]),
        ("Tuning (high to low): E B G D A D", [0] * 5 + [-2]),
        ("Open G tuning", [-2, 0, 0, 0, -2, -2]),
        ("Tune the 6th string down to D", [0] * 5 + [-2]),
        ("(6)=D  (3)=F#", [0, 0, -1, 0, 0, -2]),
        ("Chords: C G A F C G\nLet the open G ring\nEtude No. 3 in D\nThe 3rd in a set", [0] * 6),
        ("Standard tuning, not drop D: E A D G B E", [0] * 6),
    ],
)
def test_the_header_gives_the_tuning(header, shifts):
    tuning = read_pasted(f"{header}\n\n{RIFF}").tuning
    assert [pitch - usual for pitch, usual in zip(tuning, STANDARD_TUNING, strict=True)] == shifts


def test_labels_give_the_tuning():
    assert read_pasted(staff("|-0--|", labels=["Eb", "Bb", "Gb", "Db", "Ab", "Db"])).tuning == (63, 58, 54, 49, 44, 37)
    assert read_pasted(staff("|-0--|", labels=["d", "A", "F#", "D", "A", "D"])).tuning == (62, 57, 54, 50, 45, 38)
    assert strings_and_frets(read_pasted(staff("|-3--|", labels="EADGBe"))) == "6:3"


@pytest.mark.parametrize(
    ("header", "capo"),
    [("Capo on 2nd fret", 2), ("CAPO: III", 3), ("capo at the fifth fret", 5), ("4th fret capo", 4), ("No capo", 0)],
)
def test_the_header_gives_the_capo(header, capo):
    piece = read_pasted(f"{header}\n\n{RIFF}")
    assert (piece.capo, piece.notes[0].fret, piece.notes[0].pitch) == (capo, capo, 64 + capo)


@pytest.mark.parametrize(
    ("header", "tempo", "per_bar"),
    [
        ("Tempo: 84\nTime: 3/4", 84, 3),
        ("84 bpm (6/8 time)", 84, 2),
        ("q = 84", 84, 4),
        ("Time: 3/8    tempo: (eighth note) 116 bpm", 58, 3),
        ("Tabbed 12/4/2004, BPM: 90\n1/2 C7", 90, 4),
    ],
)
def test_the_header_gives_tempo_and_time(header, tempo, per_bar):
    piece = read_pasted(f"{header}\n\n{RIFF}")
    assert (piece.tempo, piece.beats.per_bar) == (tempo, per_bar)


def test_tempo_may_change_between_staves():
    assert times(read_pasted(TEMPO_60 + RIFF + "\nAllegro, 120 bpm\n" + RIFF)) == [0, 2, 4, 5]


@pytest.mark.parametrize(
    ("header", "title"),
    [("by me\nTitle: Air", "Air"), ("*** Slow Air ***", "Slow Air"), ("Tempo: 80", "Pasted tab"), ("", "Pasted tab")],
)
def test_the_header_gives_the_title(header, title):
    assert read_pasted(f"{header}\n\n{RIFF}").title == title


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
        *((name, name) for name in ("Version 2 - this is harder", "Version 2 (with intro)", "Solo version")),
        *((name, name) for name in ("2nd version, as he plays it", "Slow Air, arranged by Sor", "Вариант 2")),
    ],
)
def test_each_version_is_a_track(tmp_path, between, name):
    path = written(tmp_path / "a.txt", f"Slow Air\n\n{FIRST_STAFF}{between}\n{SECOND_STAFF}")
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
    assert frets(read_pasted(f"Slow Air\n\n{FIRST_STAFF}{between}\n{SECOND_STAFF}")) == [0, 2, 5, 7]


def test_a_version_has_its_own_header_and_shares_the_first(tmp_path):
    top = "Air\nTempo: 70\nVersion 1: capo 2\nVersion 2: drop D\n\n"
    path = written(tmp_path / "a.txt", f"{top}Version 1\nCapo 2\n{FIRST_STAFF}Version 2\nDrop D\n{SECOND_STAFF}")
    pieces = [read_tab(path, track) for track in (1, 2)]
    headers = [(piece.title, piece.tempo, piece.capo, piece.tuning[-1]) for piece in pieces]
    assert headers == [("Air", 70, 2, 40), ("Air", 70, 0, 38)]


def test_versions_may_be_headed_by_how_hard_they_are():
    assert read_pasted(f"Slow Air\n\nEasy:\n{FIRST_STAFF}Advanced:\n{SECOND_STAFF}").tracks == ("Easy", "Advanced")
