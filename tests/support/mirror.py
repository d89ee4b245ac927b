"""A server on loopback with small libraries, which stand in the catalogue for the real ones."""

import hashlib
import threading
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib import parse

from tests.support.rigs import write_dance
from tests.support.smpl import write_aist
from viewer.motion.catalogue import Download, public_libraries

POP, HOUSE = "gPO_sBM_cAll_d10_mPO1_ch02.pkl", "gHO_sBM_cAll_d19_mHO3_ch01.pkl"


class _Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, client):
        with suppress(ConnectionError):  # it hangs up on a file that is too long
            super().copyfile(source, client)

    def log_message(self, *_):
        self.server.requested.append(self.path)


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@contextmanager
def serve_libraries(folder, monkeypatch):
    """It has its `url`, the paths `requested`, the dance's `files`, and street's `archive` of a `take` twice."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder))
    server.url, server.requested = f"http://127.0.0.1:{server.server_port}", []
    for subfolder in ("dance/disco", "street", "locomotion"):
        (folder / subfolder).mkdir(parents=True)
    server.files = [
        write_dance(folder / "dance/disco/a.bvh", "mixamo"),
        write_dance(folder / "dance/disco/b #2.bvh", "daz"),
    ]
    write_aist(folder / POP, frames=480)
    server.take, server.archive = (folder / POP).read_bytes(), folder / "street/motions.zip"
    write_zip(server.archive, {f"motions/{name}": server.take for name in (POP, HOUSE)})

    def listed(file):
        name = file.relative_to(folder).as_posix()
        digest = "" if file == server.archive else hashlib.sha256(file.read_bytes()).hexdigest()
        return Download(name, file.stat().st_size, digest, f"{server.url}/{parse.quote(name)}")

    contents = {
        "dance": server.files,
        "street": [server.archive],
        "locomotion": [write_dance(folder / "locomotion/a.bvh")],
    }
    for name, files in contents.items():
        downloads = tuple(map(listed, files))
        monkeypatch.setitem(public_libraries(), name, replace(public_libraries()[name], downloads=downloads))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
