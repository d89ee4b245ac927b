import os
import random
import subprocess
import sys

import pytest

from viewer.errors import UserError
from viewer.storage import cache
from viewer.storage.files import decode_text, read_text, written_whole


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "ROOT Hüfte\n" + "0.5 -12.25 3e-05\n" * 400
    (tmp_path / "take").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "take", 10**6) == text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("全ての親", "cp932"),
        ("月亮代表我的心", "gbk"),
        ("Группа крови", "cp1251"),
        ("Canción", "cp1252"),
        ("舞", "utf-8"),
    ],
)
def test_a_name_is_read_however_many_numbers_surround_it(name, encoding):
    text = "0.5 -12.25 3e-05\n" * 20_000 + f"ROOT {name}\n{{\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["Étude\ne|-×-7b¼--|", "7b½ Tárrega", "e|–––×-–––|", "20 °C, Hüfte", "Canção nº 2"])  # noqa: RUF001
def test_western_signs_and_accents_are_not_taken_for_another_script(text):
    assert decode_text(text.encode("cp1252")) == text


def test_no_name_in_any_encoding_is_refused_or_changes_a_number():
    chance = random.Random(1)
    for _ in range(300):
        name = bytes(chance.choices(range(0x80, 0xFE), k=chance.randint(1, 9)))
        assert decode_text(b"ROOT " + name + b"\n1.5 -2\n").splitlines()[-1] == "1.5 -2"


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"x" * 101, "limit"), (b"\0\1\2\x80" * 9, "not a text")]
)
def test_unusable_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "take").write_bytes(content)
    with pytest.raises(UserError, match=f"take: .*{cause}"):
        read_text(tmp_path / "take", 100)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), written_whole(tmp_path / "out") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_the_next_write_removes_the_drafts_of_killed_processes_and_no_others(tmp_path):
    code = "from viewer.storage.owners import *; print(own_draft(Path(), 'a.mp4'), flush=True); input()"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], stdin=pipe, stdout=pipe, text=True) as other:
        theirs = other.stdout.readline().strip()
        spared = {".draft-2099999-notes.txt", f".draft-{other.pid}@another0-a.mp4", "out"}
        for name in (theirs, *spared):
            (tmp_path / name).touch()
        (tmp_path / theirs.replace("a.mp4", "frames") / "new").mkdir(parents=True)
        with written_whole(tmp_path / "out"):
            pass
        assert len(list(tmp_path.iterdir())) == 5
        other.kill()
    with written_whole(tmp_path / "out"):
        pass
    assert {file.name for file in tmp_path.iterdir()} == spared


def entry(name, made):
    return cache.cached(
        name, lambda path: (made.append(name), path.write_text("1234")), lambda path: int(path.read_text())
    )


def test_cached_work_is_done_once_and_again_when_damaged(empty_cache):
    made = []
    assert entry("a", made) == entry("a", made) == 1234
    (empty_cache / "a").write_text("garbage")
    assert entry("a", made) == 1234
    assert made == ["a", "a"]


def test_the_least_recently_used_entry_makes_room(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "CAP_BYTES", 9)
    for age, name in enumerate("ab"):
        entry(name, [])
        os.utime(empty_cache / name, (age, age))
    entry("a", [])
    entry("c", [])
    assert sorted(file.name for file in empty_cache.iterdir()) == ["a", "c"]


def test_a_cache_folder_that_cannot_be_made_does_not_stop_the_work(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    empty_cache.parent.write_text("a file in the way")
    assert entry("a", []) == 1234


def test_keys_follow_content_and_not_names(tmp_path):
    for name, content in {"a": "same", "b": "same", "c": "other"}.items():
        (tmp_path / name).write_text(content)
    a, b, c = (cache.cache_key(cache.__name__, 1, tmp_path / name) for name in "abc")
    assert a == b != c
    assert a != cache.cache_key(cache.__name__, 2, tmp_path / "a")
