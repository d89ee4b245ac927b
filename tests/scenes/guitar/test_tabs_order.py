import random
from itertools import pairwise

import guitarpro as gp
import pytest

from scenes.guitar.tabs.limits import TabError
from scenes.guitar.tabs.reading import read_pasted, read_tab
from scenes.guitar.tabs.repeats import playing_order
from scenes.guitar.tabs.score import Bar
from tests.support import tabs
from tests.support.files import written
from tests.support.tabs import frets, pitches, read_song, read_xml, staff, times, words, xml_note
from viewer.errors import UserError

SEGNO, CODA = (f"<direction><direction-type><{sign}/></direction-type></direction>" for sign in ("segno", "coda"))


def order_of(signs):
    bars = [Bar(1, (4, 4), 4) for _ in signs]
    for bar, own in zip(bars, signs, strict=True):
        for sign in own.split(","):
            bar.opens_repeat |= sign == "|:"
            bar.plays = int(sign[1:]) if sign[0] == ":" else bar.plays
            bar.endings |= set(map(int, sign[1:])) if sign[0] == "e" else set()
            bar.directions.add(sign)
    return playing_order(bars)


@pytest.mark.parametrize(
    ("signs", "order"),
    [
        ("- :3 - :2", "0 1 0 1 0 1 2 3 2 3"),
        ("- |: e1 :2 e2 -", "0 1 2 3 1 4 5"),
        ("|: e12,:2 -", "0 1 0 1 0 2"),
        ("|: e1,:2 e2,:2 e3", "0 1 0 2 0 3"),
        ("|: e1,:2 e2 - :2", "0 1 0 2 3 4 3 4"),
        ("|: e1,:2 e2 e2 :2", "0 1 0 2 3 4 4"),
        ("|: e1,:2 e2,|: :2", "0 1 0 2 3 2 3"),
        ("|: e1,:3 e2", "0 1 0 1 0 2"),
        ("|: e13,:4 - e24,:4", "0 1 0 2 3 0 1 0 2 3"),
        ("|: |: e1,:2 e2 :2", "0 1 2 1 3 4 0 1 2 1 3 4"),
        ("|: |: e1,:2 e2,:2", "0 1 2 1 3 0 1 2 1 3"),
        ("|: |:,:3 e1,:2 e2", "0 1 1 1 2 0 1 1 1 3"),
        ("- e1 |:,:2 :2 e2", "0 1 2 2 3 0 4"),
        ("|: :2,Fine DaCapoAlFine", "0 1 0 1 2 0 1"),
        ("|: :2,Fine DaCapoAlFine,WithRepeats", "0 1 0 1 2 0 1 0 1"),
        ("|: :2,DaCapo -", "0 1 0 1 0 1 2"),
        ("- Segno DaCoda DaSegnoAlCoda Coda :2", "0 1 2 3 1 2 4 5 4 5"),
        ("|: e1,:2 e2 DaCapo", "0 1 0 2 3 0 2 3"),
        ("|: e1,:2,Fine e2 DaCapoAlFine", "0 1 0 2 3 0 1"),
        ("Segno e12 DaSegno e3", "0 1 2 0 1 2 0 3"),
        ("|:,Segno e1,:2 e2,DaSegno e3", "0 1 0 2 0 3"),
        ("- e1 e2,Fine DaCapo", "0 1 3 0 2"),
        ("Segno:a Segno:b DaSegno:a DaSegno:b", "0 1 2 0 1 2 3 1 2 3"),
        ("Segno DaCoda DaCoda DaSegnoAlCoda Coda DaSegnoAlCoda", "0 1 2 3 0 1 4 5 0 1 2 4 5"),
        ("Segno DaCoda:1 DaCoda:2 DaSegno Coda:1 DaSegno Coda:2", "0 1 2 3 0 1 4 5 0 1 2 6"),
        ("Segno DaCoda Fine DaSegnoAlCoda Coda DaCapoAlFine", "0 1 2 3 0 1 4 5 0 1 2"),
        ("- DaDoubleCoda DaCapoAlDoubleCoda Coda DoubleCoda", "0 1 2 0 1 4"),
        ("|: DaCoda :2 Coda", "0 1 2 0 1 3"),
        ("- DaSegno", "0 1"),
        ("|: Coda :2", "0 1 2 0 1 2"),
        ("DaCoda DaCapoAlCoda -", "0 1 0 2"),
        ("Segno Segno,DaSegno", "0 1 0 1"),
    ],
)
def test_signs_give_the_playing_order(signs, order):
    assert order_of(signs.split()) == list(map(int, order.split()))


def strain(rng, signs, depth):
    """Adds random nested repeats to `signs`. Returns their bars in full, and as they are played after a jump."""

    def bar(sign="-"):
        signs.append(sign)
        return [len(signs) - 1]

    full, short = [], []
    for _ in range(rng.randint(1, 2)):
        if not depth or rng.random() < 0.3:
            own = brief = bar()
        else:
            first, turns = bar("|:"), rng.randint(2, 3)
            body, brief = (first + it for it in strain(rng, signs, depth - 1))
            if rng.random() < 0.5:
                last = bar(f":{turns}")
                own = (body + last) * turns
            else:
                early = bar("e" + "12"[: turns - 1]) + bar(":2")
                last = bar(f"e{turns}")
                own = (body + early) * (turns - 1) + body + last
            brief = brief + last
        full, short = full + own, short + brief
    return full, short


@pytest.mark.parametrize("seed", range(4))
def test_nested_repeats_multiply_and_a_jump_plays_them_once(seed):
    rng = random.Random(seed)
    for _ in range(100):
        signs = []
        full, short = strain(rng, signs, 3)
        assert order_of(signs) == full, signs
        assert order_of([*signs, "DaCapo"]) == [*full, len(signs), *short, len(signs)], signs
        fine = rng.choice(short)
        signs[fine] += ",Fine"
        assert order_of([*signs, "DaCapoAlFine"]) == [*full, len(signs), *short[: short.index(fine) + 1]], signs


def test_any_signs_come_to_an_end_and_go_back_only_where_one_says_so():
    rng = random.Random(1)
    back = [":2", ":3", "DaCapo", "DaSegno", "DaSegnoAlCoda", "DaCapoAlFine"]
    kinds = [*back, "-", "-", "|:", "e1", "e2", "e12", "e3", "Segno", "Coda", "DaCoda", "Fine"]
    for _ in range(2000):
        signs = ["-", *(",".join(rng.sample(kinds, rng.randint(1, 2))) for _ in range(rng.randint(1, 9)))]
        order = order_of(signs)
        assert order[0] == 0
        assert set(order) <= set(range(len(signs)))
        # An ending for several turns, such as "2, 3.", says so too.
        says_so = [
            any(sign in own for sign in back) or "e12" in own or own.count(",e") + (own[0] == "e") > 1 for own in signs
        ]
        for before, after in pairwise(order):
            assert after > before or any(says_so[after:]), signs


def test_repeats_that_multiply_past_the_limit_are_refused():
    with pytest.raises(TabError, match="20,000 bars"):
        order_of(["|:"] * 30 + [":2"] * 30)


def test_a_count_past_the_limit_is_refused(tmp_path):
    assert len(read_pasted(staff("|-0--|", margin=" x100")).notes) == 100
    song = tabs.study_song()
    read_song(tmp_path, song, suffix=".gp4")
    path = tmp_path / "song.gp4"
    path.write_bytes(path.read_bytes().replace(b"\x18\1\1", b"\x18\xc8\1"))  # its bar's flags, count and ending
    for read in (
        lambda: read_pasted(staff("|-0--|", margin=" x101")),
        lambda: read_pasted(staff("|-0--|", margin=" 123456 times")),
        lambda: read_tab(path),
        lambda: read_xml(
            tmp_path, xml_note("E4", 12) + '<barline><repeat direction="backward" times="500"/></barline>'
        ),
    ):
        with pytest.raises(UserError, match="limit of 100 turns"):
            read()


@pytest.mark.parametrize(
    ("bars", "order"),
    [
        (["*", SEGNO + "*", "*" + words("To Coda"), "*" + words("D.S. al Coda"), CODA + "*"], "0 1 2 3 1 2 4"),
        (["*" + CODA, "*", "*" + words("Da Capo al Coda"), CODA + "*"], "0 1 2 0 3"),
        (["*" + words("to \U0001d10c"), "*" + words("D.C. al \U0001d10c"), words("Coda") + "*"], "0 1 0 2"),
        (["*" + SEGNO, "*" + words("Fine."), "*" + words("Dal Segno al Fine")], "0 1 2 1"),
        (["*" + words("Fine (2nd time)"), "*" + words("D.C. al Fine")], "0 1 0"),
        (["*" + words("On D.C. go to Coda"), "*" + words("D.C. al Coda"), CODA + "*"], "0 1 0 2"),
        ([SEGNO + "*", words("Tacet on D.S.") + "*", "*" + words("D.S.")], "0 1 2 0 1 2"),
        (['*<sound coda="c"/>', '*<sound dacapo="yes"/>', '<sound coda="c"/>*'], "0 1 0 2"),
        (["*" + words("dim. al fine"), "*" + words("Minuet D. C.")], "0 1 0 1"),
        (["*" + words("Fine"), words("D.C. al Fine") + "*", '*<sound dacapo="yes"/>'], "0 1 2 0"),
        (['*<barline><repeat direction="backward" after-jump="yes"/></barline>', "*" + words("D.C.")], "0 0 1 0 0 1"),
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
                "*" + words("D.C.") + '<barline><ending number="1" type="stop"/></barline>',
                "*",
            ],
            "0 1 2 0 3",
        ),
    ],
)
def test_musicxml_jumps_by_its_sounds_or_else_its_words_and_signs(tmp_path, bars, order):
    piece = read_xml(tmp_path, *(bar.replace("*", xml_note("E4", 12)) for bar in bars))
    assert (piece.bar_numbers - 1).tolist() == list(map(int, order.split()))


def test_guitar_pro_5_may_have_two_signs_in_a_bar(tmp_path):
    song = tabs.study_song()
    song.measureHeaders[0].direction = gp.DirectionSign("Segno")
    song.measureHeaders[1].direction = gp.DirectionSign("Fine")
    song.measureHeaders[3].fromDirection = gp.DirectionSign("Da Segno al Fine")
    read_song(tmp_path, song)
    path = tmp_path / "song.gp5"
    path.write_bytes(path.read_bytes().replace(b"\1\0\xff\xff\2\0\xff\xff", b"\2\0\xff\xff\2\0\xff\xff"))
    assert read_tab(path).bar_numbers.tolist() == [1, 2, 3, 1, 2, 4, 2]


def test_a_two_bar_simile_repeats_both_and_may_be_repeated_itself(tmp_path):
    signs = [f"<SimileMark>{it}</SimileMark>" for it in ("FirstOfDouble", "SecondOfDouble", "Simple")]
    assert frets(read_tab(written(tmp_path / "a.xml", tabs.gpif_of([1], [2, 3], *signs)))) == [1, 2, 3] * 2 + [2, 3]
    assert frets(read_pasted(staff("|-1--2--|---%---|-%-|-3-----|"))) == [1, 2] * 3 + [3]


def test_musicxml_similes_fill_rests_and_leave_written_notes(tmp_path):
    sign = '<attributes><measure-style><{0}-repeat type="start">{1}</{0}-repeat></measure-style></attributes>'.format
    rest = xml_note("", 12)
    bars = xml_note("E4", 12), xml_note("G4", 12), sign("measure", 2) + rest, "", xml_note("A4", 12)
    assert pitches(read_xml(tmp_path, *bars)) == [64, 67, 64, 67, 69]
    piece = read_xml(tmp_path, xml_note("E4", 3) + xml_note("G4", 3) + sign("beat", "") + xml_note("", 6), rest)
    assert (pitches(piece), times(piece)) == ([64, 67] * 4, [at / 2 for at in range(8)])


def test_a_power_chords_shape_in_the_margin_is_no_count():
    assert len(read_pasted(staff("|-0--|", margin=" x799")).notes) == 1
