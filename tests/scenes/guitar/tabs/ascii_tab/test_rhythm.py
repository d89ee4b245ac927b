import random

import pytest

from scenes.guitar.tabs.reading import read_pasted
from tests.support.tabs import durations, staff, times

TEMPO_60 = "Tempo: 60\n\n"
RIFF = staff("|-0--2--|")


@pytest.mark.parametrize("seed", range(40))
def test_an_even_grid_gives_exact_onsets(seed):
    rng = random.Random(seed)
    beats, line, onsets = rng.choice([2, 3, 4]), "|", []
    for bar in range(rng.randint(1, 3)):
        slots, width = beats * rng.choice([1, 2, 3, 4]), rng.choice([3, 4])
        struck = rng.sample(range(slots), rng.randint(1, slots))
        cells = [str(rng.randint(0, 15)) * (slot in struck) for slot in range(slots)]
        line += "-" + "".join(cell.ljust(width, "-") for cell in cells) + "|"
        onsets += [beats * (bar + slot / slots) for slot in sorted(struck)]
    assert onsets == times(read_pasted(f"Time: {beats}/4\n" + TEMPO_60 + staff(line)))


@pytest.mark.parametrize(
    ("line", "onsets"),
    [
        ("|-0-----3--5--|", [0, 2, 3]),
        ("|----2--3--5--|", [1, 2, 3]),
        ("|--0---2---3---5---|", [0, 1, 2, 3]),
        ("|-0--2--3--5--7--|", [0, 0.8, 1.6, 2.4, 3.2]),
        ("|-10---12---3---5---|", [0, 1, 2, 3]),
        ("|-0--2--|-0-----2-----|", [0, 2, 4, 6]),
        ("|-0--|------|-2--|", [0, 8]),
        ("||*-0--2--3--5--*||", [0, 1, 2, 3, 4, 5, 6, 7]),
        ("||*0--2--3--5-*||", [0, 1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_spacing_is_rhythm(line, onsets):
    assert onsets == times(read_pasted(TEMPO_60 + staff(line)))


def test_staves_without_bar_lines_keep_one_speed():
    short, long = "|-0-2-3-5-7-5-3-2" + "-" * 43 + "|", "|" + "-0-2-3-5" * 4 + "-" * 27 + "|"
    assert [index / 2 for index in range(24)] == times(read_pasted(TEMPO_60 + staff(short) + "\n" + staff(long)))


def test_a_narrow_first_bar_is_an_anacrusis():
    piece = read_pasted(TEMPO_60 + staff("|-0--|" + "-0--2--3--5--|" * 3))
    assert list(range(13)) == times(piece)
    assert piece.bar_numbers.tolist() == [0, 1, 2, 3]
    assert piece.beats.positions[:3].tolist() == [4, 1, 2]


def test_a_note_lasts_to_the_next_or_along_its_hold():
    piece = read_pasted(TEMPO_60 + staff("|-0--2--3--5--|-------7-----|", "|-1===========|====---------|"))
    assert durations(piece) == [5, 1, 1, 1, 3, 2]


def test_let_ring_holds_a_note_until_its_string_is_struck_or_the_bar_ends():
    piece = read_pasted("Let ring\n" + TEMPO_60 + staff("|-0-----0-----|-0--|", "|----1--------|----|"))
    assert durations(piece) == [2, 3, 2, 4]


def test_quick_notes_get_a_slower_tempo():
    assert read_pasted(staff("|" + "-0" * 16 + "-|")).tempo < read_pasted(RIFF).tempo
