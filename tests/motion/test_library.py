import shutil
from dataclasses import replace

import pytest

from tests.support.files import PLAIN, VERSION1, written
from tests.support.rigs import write_dance
from viewer.errors import UserError
from viewer.motion.library import MAX_TAKES, find_takes

HEADER = 'format = "beatstage-library"\nversion = 1\n'


def test_takes_are_found_at_any_depth_with_the_rates_of_version_1_notes(tmp_path):
    for name in ("a.BVH", "salsa/x/b.bvh", "salsa/Slow 1.bvh", "salsa/._b.bvh", ".git/c.bvh", "salsa/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_dance(tmp_path / name)
    (tmp_path / "salsa" / "loop").symlink_to(tmp_path)
    shutil.copy(VERSION1 / "library.toml", tmp_path)
    found = [(entry.name, entry.style, round(entry.read()[0].duration)) for entry in find_takes(tmp_path)]
    assert found == [("a.BVH", "", 8), ("salsa/Slow 1.bvh", "salsa", 16), ("salsa/x/b.bvh", "salsa", 4)]


def test_what_cannot_be_a_library_or_a_dancer_is_named(tmp_path):
    with pytest.raises(UserError, match="holds no takes"):
        find_takes(tmp_path)
    with pytest.raises(UserError, match="no humanoid"):
        find_takes(PLAIN)[0].read()
    for number in range(MAX_TAKES + 1):
        (tmp_path / f"{number}.bvh").touch()
    with pytest.raises(UserError, match="over the limit"):
        find_takes(tmp_path)
    written(tmp_path / "library.toml", (VERSION1 / "library.toml").read_text().replace("60", "0"))
    with pytest.raises(UserError, match=r"library\.toml: a frame rate"):
        find_takes(tmp_path)


def test_a_name_from_aist_gives_the_genre_and_the_tempo_unless_the_notes_do(tmp_path):
    stems = ["gHO_sFM_cAll_d19_mHO2_ch03", "gLH_sBM_cAll_d16_mLH5_ch01", "gPO_sBM_cAll_d10_mPO1_ch02"]
    for stem in (*stems, f"{stems[2]}_slice3"):
        (tmp_path / f"{stem}.pkl").touch()
    written(tmp_path / "library.toml", HEADER + '[tempo]\n"gLH*" = 65')
    found = [(entry.style, entry.tempo) for entry in find_takes(tmp_path)]
    assert found == [("house", 120), ("LA hip-hop", 65), ("pop", 90), ("", None)]


def test_the_beats_of_a_stretch_are_counted_from_the_first_downbeat(tmp_path):
    write_dance(tmp_path / "a.bvh")
    written(tmp_path / "library.toml", HEADER + "[tempo]\na = 120\n[first_downbeat]\na = 1.2")
    (entry,) = find_takes(tmp_path)
    times, numbers = entry.beats(0.5, 2.0)
    assert (times, numbers.tolist()) == (pytest.approx([0.2, 0.7, 1.2, 1.7]), [-1, 0, 1, 2])
    assert entry.cache_inputs() != replace(entry, first_downbeat=0).cache_inputs()
    assert replace(entry, tempo=None).beats(0.5, 2.0) is None
    written(tmp_path / "library.toml", HEADER + "[tempo]\na = 2")
    with pytest.raises(UserError, match=r"library\.toml: tempo"):
        find_takes(tmp_path)
