"""A file alone opens no port, sends nothing and downloads nothing."""

import socket
from dataclasses import replace

import pytest

from scenes import SCENES
from scenes.player.scene import Player
from scenes.sync.scene import Sync
from tests.support.desktop import until
from tests.support.files import PLAIN, written
from tests.support.streams import free_port
from viewer.app.commands.play import streams_from_flags
from viewer.app.document import Document
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.errors import DownloadNeeded
from viewer.scene.live import streams_of


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.setblocking(False)
        yield receiver


@pytest.fixture
def live_file(tmp_path, receiver):
    settings = Player.settings_type(live="vmc", listen=str(free_port()), send=str(receiver.getsockname()[1]))
    write_setup(tmp_path / "live.toml", Setup(Player, settings))
    return tmp_path / "live.toml"


def has_sent(app, receiver):
    app.frame()
    app.session.current_frame(upright=False)
    try:
        return bool(receiver.recv(65536))
    except BlockingIOError:
        return False


@pytest.mark.parametrize("way", ["command line", "drop", "last setup", "unsaved work"])
def test_a_setups_streams_stay_shut_until_they_are_allowed(run_app, live_file, receiver, way):
    app = run_app(read_setup(live_file, SCENES), [live_file])
    if way != "command line":
        app.press("N")
        app.quit()
        app = run_app(Setup.default(Sync))
        opening = {
            "drop": lambda: app.drop(live_file),
            "last setup": app.session.reopen_last,
            "unsaved work": lambda: app.session.resume(app.session.unsaved_work()[0]),
        }
        opening[way]()
        app.settle()
    app.press("M", "Ctrl+Z", "Ctrl+Y")  # other edits are no consent
    assert not (app.session.live.is_listening or has_sent(app, receiver))
    assert f"sending to 127.0.0.1:{receiver.getsockname()[1]}" in app.notices.questions()["network"].text

    app.answer("network", "Allow")
    until(lambda: has_sent(app, receiver), "a pose")
    assert app.session.live.is_listening and app.title.endswith("live.toml (listening, sending) - Beatstage")


def test_consent_holds_for_one_document_and_a_refusal_leaves_the_file_alone(run_app, live_file, receiver):
    text, app = live_file.read_text(), run_app(read_setup(live_file, SCENES), [live_file])
    app.answer("network", "Allow")
    app.open(live_file)
    assert app.session.live.open_streams == []
    app.answer("network", "Keep it off")
    assert (streams_of(app.settings), app.notices.questions(), live_file.read_text()) == (set(), {}, text)


def test_an_unanswered_question_does_not_hide_that_a_save_failed(run_app, live_file):
    app = run_app(read_setup(live_file, SCENES), [live_file])
    written(live_file, live_file.read_text() + "# edited")
    app.press("Ctrl+S")
    assert list(app.notices.questions()) == ["save", "network"]


def test_a_stream_turned_on_in_the_panel_opens_at_once(run_app):
    app = run_app(Setup(Player, Player.settings_type(motion=(PLAIN,), listen=str(free_port()))))
    app.host.edit(replace(app.settings, live="vmc"))
    app.settle()
    assert app.session.live.is_listening and not app.notices.questions()


def test_turning_live_motion_on_does_not_allow_a_setups_choice_of_the_whole_network(run_app):
    app = run_app(Setup(Player, Player.settings_type(motion=(PLAIN,), listen="0.0.0.0")))
    app.host.edit(replace(app.settings, live="vmc"))
    assert not app.host.document.allowed_streams
    app.settle()
    assert "listening to the network" in app.notices.questions()["network"].text


def test_the_panels_own_choice_of_the_whole_network_holds_for_either_protocol():
    document, local = Document(), Player.settings_type(live="vmc")
    vmc = replace(local, listen="0.0.0.0")
    mocopi = replace(vmc, live="mocopi")
    document.allow_streams_of_edit(local, vmc)
    document.allow_streams_of_edit(vmc, mocopi)
    assert document.allowed_streams == streams_of(vmc) | streams_of(mocopi)


def test_flags_allow_only_what_they_say_themselves():
    setup = Setup(Player, Player.settings_type(live="vmc", listen="0.0.0.0", send="127.0.0.1:9"))

    def allowed(**flags):
        return {stream.direction for stream in streams_of(setup.settings) & streams_from_flags(setup, flags)}

    assert allowed() == allowed(live="vmc") == set()
    assert allowed(live="vmc", listen="0.0.0.0") == {"listening"}
    assert allowed(send="9") == {"sending"}


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A file that the sync scene cannot be built without, with seed 1."""

    def build(settings, song, progress):
        if settings.seed == 1 and not model.exists():
            raise DownloadNeeded("It needs a model.", "Fetch it.", lambda progress: model.touch())

    monkeypatch.setattr(Sync, "build", build)
    return (model := tmp_path / "model")


@pytest.fixture
def setup_needing_model(tmp_path, model):
    return written(tmp_path / "a.toml", 'format = "beatstage-setup"\nversion = 1\nscene = "sync"\nsettings.seed = 1')


def test_the_window_asks_before_a_download_and_then_opens_the_file(run_app, model, setup_needing_model):
    app = run_app(read_setup(setup_needing_model, SCENES), [setup_needing_model])
    assert not model.exists() and app.notices.questions()["download"].text == "It needs a model."
    app.answer("download", "Download it")
    assert model.exists() and app.title == "a.toml - Beatstage"


def test_a_command_downloads_for_its_flags_but_not_for_a_setup(beatstage, tmp_path, model, setup_needing_model):
    refused = beatstage("render", "--setup", setup_needing_model, "--out", tmp_path / "a.wav")
    assert (refused.status, refused.err, model.exists()) == (1, "beatstage: It needs a model. Fetch it.\n", False)
    assert beatstage("render", "sync", "--seed", 1, "--out", tmp_path / "a.wav").status == 0
