import tomllib
import zlib

import numpy as np

from scenes.guitar.fingering.examples import chord_examples, piece_examples
from scenes.guitar.fingering.fit import FIRST_GUESS, LEAST, agreement, as_toml, fit
from scenes.guitar.fingering.weights import FITTED, fitted_weights, flattened


def test_the_shipped_weights_are_as_the_fit_writes_them():
    assert as_toml(fitted_weights()) == FITTED.read_text(encoding="utf-8")
    assert np.all(fitted_weights() > LEAST - 0.01)
    assert np.array_equal(flattened(tomllib.loads(as_toml(FIRST_GUESS))), FIRST_GUESS)


def test_the_fit_learns_a_habit(tmp_path):
    (tmp_path / "chords.tsv").write_text("frets\tfingers\tcheck\nx x 0 2 3 2\t0 0 0 1 4 2\tok\n")
    chords = list(chord_examples(tmp_path))
    assert agreement(chords, FIRST_GUESS) == (0, 1)
    assert agreement(chords, fit(chords * 50, [], epochs=1)) == (1, 1)


def test_the_odd_half_is_never_fitted_on(tmp_path):
    (tmp_path / "mutopia").mkdir()
    header = "piece\tonset_quarters\tduration_quarters\tmidi\tstring_1_is_high_e\tfret\thuman_finger\n"
    (tmp_path / "mutopia/notes.tsv").write_text(header + "".join(f"{name}\t0\t1\t65\t1\t1\t1\n" for name in "abcdef"))
    even = [name for name in "abcdef" if zlib.crc32(name.encode()) % 2 == 0]
    assert 0 < len(even) < 6
    assert [example.source for example in piece_examples(tmp_path)] == even
