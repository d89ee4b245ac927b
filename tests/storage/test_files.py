"""Reading users' files: encodings and refusals."""

import random

import pytest

from viewer.errors import UserError
from viewer.storage.files import decode_text, read_text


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
