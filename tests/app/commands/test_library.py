"""`beatstage library`, against a server on loopback."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.files import MOTION, needs_real_takes
from tests.support.rigs import write_dance
from tests.support.scenes import dancer
from viewer.motion.catalogue import Download, public_libraries


class Mirror(SimpleHTTPRequestHandler):
    def copyfile(self, source, client):
        with suppress(ConnectionError):  # it hangs up on a file that is too long
            super().copyfile(source, client)

    def log_message(self, *_):
        self.server.requested.append(self.path)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """It serves a dance library of two takes, which stands in the catalogue for the real one."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=tmp_path))
    server.url, server.requested, server.files = f"http://127.0.0.1:{server.server_port}", [], []
    (tmp_path / "dance" / "disco").mkdir(parents=True)
    downloads = []
    for name, naming in (("dance/disco/a.bvh", "mixamo"), ("dance/disco/b #2.bvh", "daz")):
        server.files.append(file := write_dance(tmp_path / name, naming))
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        downloads.append(Download(name, file.stat().st_size, digest, f"{server.url}/gone"))
    monkeypatch.setitem(public_libraries(), "dance", replace(public_libraries()["dance"], downloads=tuple(downloads)))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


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


@needs_real_takes
def test_the_catalogue_lists_the_real_files():
    for download in (download for offer in public_libraries().values() for download in offer.downloads):
        assert hashlib.sha256((MOTION / download.file).read_bytes()).hexdigest() == download.sha256
