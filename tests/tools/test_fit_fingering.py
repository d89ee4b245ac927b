"""The fit of the fingering weights."""

import tomllib
import zlib

import numpy as np

from scenes.guitar.fingering.costs import WEIGHTS_FILE, fitted_weights
from tools.fit_fingering import (
    INITIAL_WEIGHTS,
    MIN_WEIGHTS,
    WEIGHTS,
    count_matches,
    fit_weights,
    format_toml,
    read_chords,
    read_passages,
)


def flatten(tables):
    return np.concatenate([np.ravel(tables[name]) for name in WEIGHTS.names])


def test_the_shipped_weights_are_as_the_fit_writes_them():
    assert fitted_weights().dtype == WEIGHTS
    shipped = flatten(fitted_weights())
    assert format_toml(shipped) == WEIGHTS_FILE.read_text(encoding="utf-8")
    assert np.all(shipped > MIN_WEIGHTS - 0.01)
    assert np.array_equal(flatten(tomllib.loads(format_toml(INITIAL_WEIGHTS))), INITIAL_WEIGHTS)


def test_the_fit_learns_a_habit(tmp_path):
    (tmp_path / "chords.tsv").write_text("frets\tfingers\tcheck\nx x 0 2 3 2\t0 0 0 1 4 2\tok\n")
    chords = list(read_chords(tmp_path))
    assert count_matches(chords, INITIAL_WEIGHTS) == (0, 1)
    assert count_matches(chords, fit_weights(chords * 50, [], epochs=1)) == (1, 1)


def test_the_odd_half_is_never_fitted_on(tmp_path):
    (tmp_path / "mutopia").mkdir()
    header = "piece\tonset_quarters\tduration_quarters\tmidi\tstring_1_is_high_e\tfret\thuman_finger\n"
    (tmp_path / "mutopia/notes.tsv").write_text(header + "".join(f"{name}\t0\t1\t65\t1\t1\t1\n" for name in "abcdef"))
    even = [name for name in "abcdef" if zlib.crc32(name.encode()) % 2 == 0]
    assert 0 < len(even) < 6
    assert [example.source for example in read_passages(tmp_path)] == even
