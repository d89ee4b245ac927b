import random
from itertools import pairwise

import pytest

from scenes.guitar.tabs.limits import BadTabError
from scenes.guitar.tabs.reading import read_pasted, read_tab
from scenes.guitar.tabs.repeats import playing_order
from scenes.guitar.tabs.score import Bar
from tests.support import tabs
from tests.support.tabs import read_gp_song, read_measures, staff, xml_note
from viewer.errors import UserError


def order_of(signs):
    """The playing order of bars given as signs joined by commas: |: opens, :3 closes, e12 is a volta, or a name."""
    bars = [Bar(1, (4, 4), 4) for _ in signs]
    for bar, bar_signs in zip(bars, signs, strict=True):
        for sign in bar_signs.split(","):
            bar.opens_repeat |= sign == "|:"
            bar.play_count = int(sign[1:]) if sign[0] == ":" else bar.play_count
            bar.volta_passes |= set(map(int, sign[1:])) if sign[0] == "e" else set()
            bar.directions.add(sign)
    return playing_order(bars)


def add_section(rng, signs, depth):
    """Adds random nested repeats to `signs`. Returns their bars in full, and as they are played after a jump."""

    def bar(sign="-"):
        signs.append(sign)
        return [len(signs) - 1]

    full, short = [], []
    for _ in range(rng.randint(1, 2)):
        if not depth or rng.random() < 0.3:
            section = once = bar()
        else:
            first, passes = bar("|:"), rng.randint(2, 3)
            body, once = (first + inner for inner in add_section(rng, signs, depth - 1))
            if rng.random() < 0.5:
                last = bar(f":{passes}")
                section = (body + last) * passes
            else:
                early = bar("e" + "12"[: passes - 1]) + bar(":2")
                last = bar(f"e{passes}")
                section = (body + early) * (passes - 1) + body + last
            once = once + last
        full, short = full + section, short + once
    return full, short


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


@pytest.mark.parametrize("seed", range(4))
def test_nested_repeats_multiply_and_a_jump_plays_them_once(seed):
    rng = random.Random(seed)
    for _ in range(100):
        signs = []
        full, short = add_section(rng, signs, 3)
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
        # A volta for several passes, such as "2, 3.", says so too.
        says_so = [
            any(sign in bar for sign in back) or "e12" in bar or bar.count(",e") + (bar[0] == "e") > 1 for bar in signs
        ]
        for before, after in pairwise(order):
            assert after > before or any(says_so[after:]), signs


def test_repeats_that_multiply_past_the_limit_are_refused():
    with pytest.raises(BadTabError, match="20,000 bars"):
        order_of(["|:"] * 30 + [":2"] * 30)


def test_a_count_past_the_limit_is_refused(tmp_path):
    assert len(read_pasted(staff("|-0--|", margin=" x100")).notes) == 100
    song = tabs.study_song()
    read_gp_song(tmp_path, song, suffix=".gp4")
    path = tmp_path / "song.gp4"
    path.write_bytes(path.read_bytes().replace(b"\x18\1\1", b"\x18\xc8\1"))  # its bar's flags, count and ending
    for read in (
        lambda: read_pasted(staff("|-0--|", margin=" x101")),
        lambda: read_pasted(staff("|-0--|", margin=" 123456 times")),
        lambda: read_tab(path),
        lambda: read_measures(
            tmp_path, xml_note("E4", 12) + '<barline><repeat direction="backward" times="500"/></barline>'
        ),
    ):
        with pytest.raises(UserError, match="limit of 100 turns"):
            read()


def test_a_negative_count_plays_once_even_under_a_jump():
    assert order_of([":-1,Fine", "DaCapoAlFine"]) == [0, 1, 0]
