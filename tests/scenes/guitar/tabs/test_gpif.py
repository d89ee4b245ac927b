import pytest

from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.search import finger_piece
from scenes.guitar.tabs.reading import read_pasted, read_tab
from tests.support import tabs
from tests.support.files import written
from tests.support.tabs import frets, pitches, read_gpif_bars, staff, times


def test_a_two_bar_simile_repeats_both_and_may_be_repeated_itself(tmp_path):
    signs = [f"<SimileMark>{kind}</SimileMark>" for kind in ("FirstOfDouble", "SecondOfDouble", "Simple")]
    assert frets(read_tab(written(tmp_path / "a.xml", tabs.gpif([1], [2, 3], *signs)))) == [1, 2, 3] * 2 + [2, 3]
    assert frets(read_pasted(staff("|-1--2--|---%---|-%-|-3-----|"))) == [1, 2] * 3 + [3]


@pytest.mark.parametrize(("feel", "second"), [("Dotted8th", 0.75), ("Scottish8th", 0.25), ("Dotted16th", 0.5)])
def test_guitar_pro_has_dotted_and_scottish_feels(tmp_path, feel, second):
    text = tabs.gpif([1, 2], master=f"<TripletFeel>{feel}</TripletFeel>").replace("Quarter", "Eighth")
    assert times(read_tab(written(tmp_path / "a.xml", text))) == [0, second]


def test_a_rasgueado_is_strummed_stroke_by_stroke(tmp_path):
    pattern = '<Properties><Property name="Rasgueado"><Rasgueado>mii_2</Rasgueado></Property></Properties>'
    piece = read_gpif_bars(tmp_path, [(3, "", pattern)])
    assert (times(piece), [note.attack for note in piece.notes]) == ([0, 0.25, 0.5], ["down", "down", "up"])


@pytest.mark.parametrize(
    ("kind", "fret", "node", "pitch"),
    [
        ("Natural", 3, 3.2, 95),
        ("Natural", 3, 2.7, 98),
        ("Natural", 17, 17, 100),
        ("Artificial", 2, 5, 90),
        ("Tap", 2, 7, 85),
        ("Pinch", 2, 2.4, 102),
    ],
)
def test_a_harmonic_sounds_the_partial_of_its_node(tmp_path, kind, fret, node, pitch):
    properties = f'<Property name="HarmonicType"><HType>{kind}</HType></Property>'
    properties += f'<Property name="HarmonicFret"><HFret>{node}</HFret></Property>'
    (note,) = read_gpif_bars(tmp_path, [(fret, properties, "")]).notes
    assert (note.fret, note.pitch, note.touch) == (fret, pitch, "harmonic")


def test_a_partial_capo_lies_above_the_whole_one_and_no_note_goes_behind_it(tmp_path):
    gpif_property = '<Property name="{}"><It>{}</It></Property>'.format
    capos = (
        gpif_property("CapoFret", 1)
        + gpif_property("PartialCapoFret", 2)
        + gpif_property("PartialCapoStringFlags", "000011")
    )
    piece = read_gpif_bars(tmp_path, [0, 2, (4, gpif_property("Midi", 69), "")], track=capos)
    assert (piece.open_frets, frets(piece), pitches(piece)) == ((3, 3, 1, 1, 1, 1), [3, 5, 5], [67, 69, 69])
    lowered = finger_piece(piece, Guitarist(), transpose=-1).piece
    assert pitches(lowered) == [66, 68, 68]
    assert all(note.fret >= piece.open_frets[note.string - 1] for note in lowered.notes)
