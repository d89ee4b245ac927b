"""Telling a document's format, and the Windows shares that a document may name."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import pytest

from viewer.errors import UserError
from viewer.storage.documents import DocumentFormat, from_table
from viewer.storage.files import trust_share


@dataclass(frozen=True)
class Playlist:
    song: Path


@pytest.fixture(autouse=True)
def new_user(tmp_path, monkeypatch):
    monkeypatch.setenv("BEATSTAGE_HOME", str(tmp_path))


def song_named(text, folder="C:/shows"):
    return PureWindowsPath(from_table(Playlist, {"song": text}, PureWindowsPath(folder)).song)


@pytest.mark.parametrize("text", ["//nas/music/a.mp3", r"\\nas\music\a.mp3", r"\\?\UNC\nas\music\a.mp3"])
def test_a_share_that_only_the_document_names_is_refused(text):
    with pytest.raises(UserError, match=r"another computer.*nas"):
        song_named(text)


@pytest.mark.parametrize("text", ["a.mp3", "D:/a.mp3", r"\\?\D:\a.mp3"])
def test_drives_are_no_shares(text):
    assert song_named(text).name == "a.mp3"


def test_a_document_may_name_files_on_its_own_share_and_no_other():
    assert song_named("a.mp3", "//nas/music/shows") == PureWindowsPath("//nas/music/shows/a.mp3")
    with pytest.raises(UserError, match="another computer"):
        song_named("//other/music/a.mp3", "//nas/music/shows")


def test_a_share_that_the_user_has_opened_a_file_from_may_be_named():
    trust_share(PureWindowsPath(r"\\NAS\Music\b.mp3"))
    assert song_named("//nas/music/a.mp3").name == "a.mp3"


@pytest.mark.parametrize(
    ("header", "is_show"),
    [
        ('format = "beatstage-show"', True),
        ("# Friday\r\n  'format'='beatstage-show'  # a note", True),
        ('format = "beatstage-setup"', False),
        ('format = "beatstage-shows"', False),
        ('# format = "beatstage-show"', False),
    ],
)
def test_a_format_is_told_by_its_header_however_it_is_typed(tmp_path, header, is_show):
    (tmp_path / "a.toml").write_text(f"{header}\nversion = 1\n", encoding="utf-8-sig")
    assert DocumentFormat("show", 1).matches(tmp_path / "a.toml") == is_show
