import logging
import os
from dataclasses import dataclass

import pytest
from vmcp.osc import OSC
from vmcp.osc.backend.osc4py3 import as_eventloop

from scenes import SCENES
from viewer.app import cli

# Holds the tests to the OpenGL that Macs have.
os.environ |= {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}


def pytest_addoption(parser):
    parser.addoption("--regenerate", action="store_true", help="accept the current pictures as the screenshots")


def pytest_configure():
    """The workers inherit this. They fill the cores already, so more threads in each would only spin."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays in one process, with its fixtures. So do all the windows, which would slow each other."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group(
                "window" if item.path.parent.name == "window" else item.nodeid.partition("::")[0].replace("/", "-")
            )
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    """CI has every tool and the shared data, so a skip there would only hide that something went untested."""
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI no test may be skipped. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory, worker_id):
    """One for all the processes of a run."""
    own = tmp_path_factory.getbasetemp()
    (folder := (own if worker_id == "master" else own.parent) / "cache").mkdir(exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, shared_cache, monkeypatch):
    """Fresh preferences for each test. The cache is shared, so the song is synthesised once."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "cache").symlink_to(shared_cache)
    monkeypatch.setenv("BEATSTAGE_HOME", str(folder))
    return folder


@pytest.fixture
def empty_cache(home):
    (home / "cache").unlink()
    return home / "cache" / "v1"


@pytest.fixture(autouse=True)
def no_stray_warnings(request, caplog):
    """A logged warning fails any test that does not ask to see warnings."""
    yield
    if not {"warnings", "beatstage"} & set(request.fixturenames):
        assert not [record for record in caplog.get_records("call") if record.levelno >= logging.WARNING]


@pytest.fixture
def fault_logs(home):
    return lambda: sorted(home.glob("state/logs/*.log"))


@pytest.fixture(autouse=True)
def no_faults(request, home):
    """The app turns an error that nobody foresaw into a message. That fails any test that does not ask for its log."""
    yield
    if "fault_logs" not in request.fixturenames:
        for log in home.glob("state/logs/*.log"):
            pytest.fail(log.read_text(), pytrace=False)


@pytest.fixture(scope="session")
def vmc_library():
    """An independent VMC implementation. Its backend can be started only once in a process."""
    with OSC(as_eventloop).open() as osc:
        yield osc


@pytest.fixture
def warnings(caplog):
    return lambda: caplog.messages


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def beatstage(capsys):
    def run(*words):
        status = cli.run(SCENES, [str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run
