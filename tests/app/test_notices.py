"""Reports of faults: exceptions that are not a `UserError`."""

import pytest

from scenes.sync.scene import Sync
from tests.support.desktop import until
from viewer.app import notices
from viewer.app.worker import WorkerJob
from viewer.errors import UserError


def test_a_command_ends_with_one_line_that_names_the_log(beatstage, tmp_path, monkeypatch, fault_logs):
    monkeypatch.setattr(Sync, "frame", lambda scene, time: {}["beats"])
    outcome = beatstage("render", "sync", "--out", tmp_path / "a.png")
    (log,) = fault_logs()
    assert (outcome.status, outcome.err.count("\n")) == (70, 1)
    assert "KeyError: 'beats'" in outcome.err and str(log) in outcome.err
    assert "Traceback" in log.read_text() and "test_notices.py" in log.read_text()


def test_a_worker_logs_its_fault_and_prints_nothing(fault_logs, capfd):
    job = WorkerJob(divmod, 1)
    with pytest.raises(UserError, match=r"fault in Beatstage \(TypeError"):
        until(job.poll, "the worker")
    assert len(fault_logs()) == 1 and capfd.readouterr().err == ""


def test_a_fault_on_every_frame_has_one_log_and_old_logs_make_room(fault_logs, warnings, monkeypatch):
    monkeypatch.setattr(notices, "MAX_LOGS", 2)
    for kind, logs in [(KeyError, 1), (KeyError, 1), (ValueError, 2), (IndexError, 2)]:
        with notices.errors_as_notices():
            raise kind
        assert len(fault_logs()) == logs
    assert "IndexError" in fault_logs()[-1].read_text()


def test_a_log_that_cannot_be_written_is_no_second_fault(home):
    (home / "state").write_text("a file in the way")
    assert "No log could be written" in notices.report_fault(KeyError())
