"""Reading beats files, and extending beats over a whole song."""

import numpy as np
import pytest

from tests.support.files import written
from viewer.errors import UserError
from viewer.music.beats import Beats, extend_beats, read_beats


@pytest.mark.parametrize(
    "row", ["{}\t{}\n", "{},{}\r\n", "{} ; {} ;\n\n", '"{}","{}"\n', "  {}   {}.0  # a beat\n", "{}, {}, more\n"]
)
@pytest.mark.parametrize("header", ["", "\ufeffMy song\n\ntime\tposition\n"])
def test_beats_read_the_same_however_they_are_typed(tmp_path, row, header):
    times = np.random.default_rng(1).uniform(0.3, 0.7, 20).cumsum().round(3)
    positions = np.arange(20) % 3 + 1
    beats = read_beats(written(tmp_path / "a.beats", header + "".join(map(row.format, times, positions))))
    np.testing.assert_array_equal([beats.times, beats.positions], [times, positions])


@pytest.mark.parametrize("text", ["0,5;4\n1;1\n1,25;2", "0,5\t4\n1\t1\n1,25\t2", '"0,5",4\n1,1\n"1,25",2'])
def test_decimal_commas_are_read(tmp_path, text):
    beats = read_beats(written(tmp_path / "a.beats", text))
    assert (beats.times.tolist(), beats.positions.tolist()) == ([0.5, 1, 1.25], [4, 1, 2])


def test_times_alone_are_counted_in_fours(tmp_path):
    assert read_beats(written(tmp_path / "a.beats", "0.5\n1\n1.5\n2\n2.5")).positions.tolist() == [1, 2, 3, 4, 1]


def test_bars_count_from_the_first_downbeat(tmp_path):
    beats = read_beats(written(tmp_path / "a.beats", "0.5 4\n1.0 1\n1.5 2"))
    assert [beats.label_at(time) for time in (0, 0.5, 1.49, 9)] == ["-:-", "0:4", "1:1", "1:2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.0 1\n0.5 2", "line 2: 0.5 s is not after"),
        ("1.0 1\nsoon 2", "line 2: 'soon' is not a number"),
        ("0:01.5 1", "line 1: '0:01.5' is not a number"),
        ("1.0 0", "line 1: 0 is no position"),
        ("48000.0 1", "Give times in seconds"),
        ("0,5\n1,2\n2,4", "line 1: '0,5' could be"),
        ("#VALUE!\t1\n0.5\t2", "line 1: '#VALUE!' is not a number"),
        ("0.5;1\n;2\n2.5;3", "line 2: this beat lacks its time"),
        ("only words", "no beats"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_beats(written(tmp_path / "a.beats", text))


def test_beats_are_extended_to_the_start_through_a_long_gap_and_to_the_end():
    sparse = Beats(np.array([1, 1.5, 2, 2.5, 4.5, 5, 5.5]), np.array([3, 4, 1, 2, 2, 3, 4]))
    assert extend_beats(sparse, 7).equals(Beats.from_tempo(14, 120, 4))
