import struct

import pytest

from scenes.guitar.tabs.reading import read_tab
from tests.support import tabs
from tests.support.tabs import pitches
from viewer.errors import UserError


def test_a_zip_bomb_is_refused_even_if_it_lies_about_its_size(tmp_path):
    path = tabs.write_zip(tmp_path / "bomb.gp", {"Content/score.gpif": " " * 31_000_000})
    with pytest.raises(UserError, match="unzips to 31 MB, over the limit of 30 MB"):
        read_tab(path)
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 31_000_000), struct.pack("<I", 1000)))
    with pytest.raises(UserError, match="damaged"):
        read_tab(path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("declared", ["UTF-16", "Shift_JIS", "nonsense"])
def test_the_encoding_that_xml_declares_does_not_matter(tmp_path, encoding, declared):
    text = tabs.study_musicxml().replace("Guitar", "Guitarra española").replace('"1.0"', f'"1.0" encoding="{declared}"')
    (tmp_path / "a.xml").write_bytes(text.encode(encoding))
    assert pitches(read_tab(tmp_path / "a.xml")) == tabs.STUDY_PITCHES
