"""`beatstage library`, against a server on loopback."""

import hashlib
import shutil

import pytest

from tests.support.files import MOTION, needs_real_takes
from tests.support.mirror import HOUSE, POP, serve_libraries, write_zip
from tests.support.scenes import dancer
from viewer.app import fetching
from viewer.motion.catalogue import public_libraries
from viewer.motion.library import find_takes


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with serve_libraries(tmp_path, monkeypatch) as server:
        yield server


def stored_files(home):
    return sorted(file.relative_to(home / "data").as_posix() for file in (home / "data").rglob("*") if file.is_file())


def test_a_fetched_library_is_credited_offered_first_and_danced(mirror, beatstage):
    assert beatstage("library", "list").out.startswith("built-in")
    fetched = beatstage("library", "get", "dance", "--from", mirror.url + "/")
    assert (fetched.status, "mocap.cs.cmu.edu" in fetched.out) == (0, True)
    assert beatstage("library", "list").out.startswith("dance")

    folder = public_libraries()["dance"].folder
    assert sorted(file.name for file in folder.rglob("*.*")) == ["CREDITS.txt", "a.bvh", "b #2.bvh"]
    scene = dancer(library=folder)
    assert next(iter(next(it for it in scene.panel(0) if it.title == "Motion").summary.menu)) == folder
    assert {step.take for steps in scene.dance.steps for step in steps} == {"disco/a.bvh", "disco/b #2.bvh"}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.unlink(), "answers 404"),
        (lambda file: file.write_bytes(file.read_bytes()[:999]), "checksum differs"),
        (lambda file: file.write_bytes(bytes(20_000_000)), "checksum differs"),
    ],
)
def test_a_failure_leaves_no_library_and_the_next_try_resumes(mirror, beatstage, home, spoil, cause):
    second, good = mirror.files[1], mirror.files[1].read_bytes()
    spoil(second)
    failed = beatstage("library", "get", "dance", "--from", mirror.url)
    assert (failed.status, failed.err.count("\n"), cause in failed.err) == (1, 1, True)
    assert not public_libraries()["dance"].is_fetched
    assert [file.name for file in (home / "data").rglob("*") if file.is_file()] == ["a.bvh"]

    second.write_bytes(good)
    assert beatstage("library", "get", "dance", "--from", mirror.url).status == 0
    assert mirror.requested.count("/dance/disco/a.bvh") == 1


def test_fetching_again_repairs_a_library(mirror, beatstage):
    beatstage("library", "get", "dance", "--from", mirror.url)
    (take := public_libraries()["dance"].folder / "disco" / "a.bvh").write_text("spoilt")
    assert beatstage("library", "get", "dance", "--from", mirror.url).status == 0
    assert take.read_bytes() == mirror.files[0].read_bytes()


def test_the_archive_gives_its_good_takes_by_genre_and_nothing_else(mirror, beatstage, home, tmp_path):
    take = mirror.take
    others = ("motions/gBR_sBM_cAll_d04_mBR0_ch07.pkl", f"__MACOSX/motions/._{POP}", "motions/README.txt", "mPO1.wav")
    write_zip(mirror.archive, dict.fromkeys((f"motions/{POP}", f"../../../{HOUSE}", *others), take))
    fetched = beatstage("library", "get", "street", "--from", mirror.url)
    assert (fetched.status, fetched.err, "CC BY 4.0" in fetched.out) == (0, "", True)
    expected = (".checksums.json", "CREDITS.txt", f"house/{HOUSE}", f"pop/{POP}")
    assert stored_files(home) == [f"libraries/street/{name}" for name in expected]
    assert [(entry.style, entry.tempo) for entry in find_takes(tmp_path / "gone/street")] == [
        ("house", 125),
        ("pop", 90),
    ]


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[-1000] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-99]), "damaged"),
        (lambda file: file.write_text("<html>Log in to use this network</html>"), "no zip"),
        (flip_a_byte, "damaged"),
        (lambda file: write_zip(file, {"notes.txt": b"moved"}), "no takes of AIST++"),
        (lambda file: write_zip(file, {POP: b"not a pickle"}), "No take in the library can be used"),
        (lambda file: write_zip(file, {POP: bytes(3_000_000)}), "this zip holds over"),
        (lambda file: file.write_bytes(bytes(20_000_000)), "far too long"),
    ],
)
def test_a_bad_archive_is_named_and_leaves_nothing(mirror, beatstage, home, monkeypatch, spoil, cause):
    monkeypatch.setattr(fetching, "MAX_UNPACKED_BYTES", 2_000_000)
    spoil(mirror.archive)
    failed = beatstage("library", "get", "street", "--from", mirror.url)
    assert (failed.status, failed.err.count("\n"), cause in failed.err) == (1, 1, True)
    assert (public_libraries()["street"].is_fetched, stored_files(home)) == (False, [])


def test_the_archive_is_fetched_again_only_to_repair_it(mirror, beatstage):
    for _ in range(2):
        beatstage("library", "get", "street", "--from", mirror.url)
    assert mirror.requested == ["/street/motions.zip"]
    (take := public_libraries()["street"].folder / "pop" / POP).write_text("spoilt")
    assert beatstage("library", "get", "street", "--from", mirror.url).status == 0
    assert take.read_bytes() == mirror.take


def test_a_mirror_may_lack_some_libraries_but_not_all(mirror, beatstage):
    shutil.rmtree(mirror.archive.parent)
    outcome = beatstage("library", "get", "--from", mirror.url)
    assert (outcome.status, "Skipped the street library" in outcome.err) == (0, True)
    assert [name for name, library in public_libraries().items() if library.is_fetched] == ["dance", "locomotion"]
    shutil.rmtree(public_libraries()["dance"].folder.parent)
    assert beatstage("library", "get", "--from", f"{mirror.url}/elsewhere").status == 1


@needs_real_takes
def test_the_catalogue_lists_the_real_files():
    for download in (download for name in ("dance", "locomotion") for download in public_libraries()[name].downloads):
        assert hashlib.sha256((MOTION / download.file).read_bytes()).hexdigest() == download.sha256
