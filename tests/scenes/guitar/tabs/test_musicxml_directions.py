import pytest

from tests.support.tabs import read_measures, xml_note, xml_words

SEGNO, CODA = (f"<direction><direction-type><{sign}/></direction-type></direction>" for sign in ("segno", "coda"))


def test_musicxml_follows_da_capo_and_dynamics(tmp_path):
    soft = "<direction><direction-type><dynamics><pp/></dynamics></direction-type></direction>"
    piece = read_measures(
        tmp_path, xml_note("E4", 12) + '<sound fine="yes"/>', soft + xml_note("G4", 12) + '<sound dacapo="yes"/>'
    )
    assert [(note.pitch, note.strength) for note in piece.notes] == [(64, 0.8), (67, 0.4), (64, 0.8)]


@pytest.mark.parametrize(
    ("bars", "order"),
    [
        (["*", SEGNO + "*", "*" + xml_words("To Coda"), "*" + xml_words("D.S. al Coda"), CODA + "*"], "0 1 2 3 1 2 4"),
        (["*" + CODA, "*", "*" + xml_words("Da Capo al Coda"), CODA + "*"], "0 1 2 0 3"),
        (["*" + xml_words("to \U0001d10c"), "*" + xml_words("D.C. al \U0001d10c"), xml_words("Coda") + "*"], "0 1 0 2"),
        (["*" + SEGNO, "*" + xml_words("Fine."), "*" + xml_words("Dal Segno al Fine")], "0 1 2 1"),
        (["*" + xml_words("Fine (2nd time)"), "*" + xml_words("D.C. al Fine")], "0 1 0"),
        (["*" + xml_words("On D.C. go to Coda"), "*" + xml_words("D.C. al Coda"), CODA + "*"], "0 1 0 2"),
        ([SEGNO + "*", xml_words("Tacet on D.S.") + "*", "*" + xml_words("D.S.")], "0 1 2 0 1 2"),
        (['*<sound coda="c"/>', '*<sound dacapo="yes"/>', '<sound coda="c"/>*'], "0 1 0 2"),
        (["*" + xml_words("dim. al fine"), "*" + xml_words("Minuet D. C.")], "0 1 0 1"),
        (["*" + xml_words("Fine"), xml_words("D.C. al Fine") + "*", '*<sound dacapo="yes"/>'], "0 1 2 0"),
        (
            ['*<barline><repeat direction="backward" after-jump="yes"/></barline>', "*" + xml_words("D.C.")],
            "0 0 1 0 0 1",
        ),
        (["*", '<sound forward-repeat="yes"/>*<barline><repeat direction="backward"/></barline>'], "0 1 1"),
        (
            ['*<sound tocoda="c" time-only="3"/>', '*<sound dacapo="yes" time-only="1, 2"/>', '<sound coda="c"/>*'],
            "0 1 0 1 0 2",
        ),
        (
            [
                '*<sound tocoda="b"/>',
                '*<sound dacapo="yes"/>',
                '<sound coda="a"/>*',
                '<barline location="left" coda="b"/>*',
            ],
            "0 1 0 3",
        ),
        (
            [
                "*",
                '<barline location="left"><ending number="1" type="start"/></barline>*',
                "*" + xml_words("D.C.") + '<barline><ending number="1" type="stop"/></barline>',
                "*",
            ],
            "0 1 2 0 3",
        ),
    ],
)
def test_musicxml_jumps_by_its_sounds_or_else_its_words_and_signs(tmp_path, bars, order):
    piece = read_measures(tmp_path, *(bar.replace("*", xml_note("E4", 12)) for bar in bars))
    assert (piece.bar_numbers - 1).tolist() == list(map(int, order.split()))


@pytest.mark.parametrize(
    ("text", "time"),
    [("No swing", 1 / 2), ("Swing Low", 1 / 2), ("Medium-up swing", 2 / 3), ("Swing (\u2669 = 60)", 2 / 3)],
)
def test_words_say_whether_to_swing(tmp_path, text, time):
    assert read_measures(tmp_path, xml_words(text) + xml_note("E4", 3) * 4).notes[1].time == pytest.approx(time)
