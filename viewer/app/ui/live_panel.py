"""The panel's part about live mocap, and the marks over the picture: streams, count-in and recording."""

from collections.abc import Sequence
from dataclasses import replace

from imgui_bundle import imgui

from viewer.app.faults import shown_as_notice
from viewer.app.live.desk import LiveDesk
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.controls import Controls
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, COOL
from viewer.app.ui.widgets import card, note, row, row_button, text
from viewer.scene.live import LiveSettings, Stream
from viewer.scene.panel import Control

RECORDING = (1, 0.35, 0.3, 1)
_WHERE = {"vmc": "turn on VMC output to", "mocopi": "choose the format mocopi (UDP), and"}


def draw_live(session: Session, controls: Controls, actions: Actions, settings: LiveSettings) -> None:
    desk = session.live
    controls.draw(Control("live"), settings)
    if (address := settings.listener()) is None:
        return
    _draw_status(desk, settings)
    with shown_as_notice():
        row("Network", "Lets other devices send, as a phone must. Anyone on the network can then move the figure.")
        changed, is_open = imgui.checkbox("##network", not address.host.is_loopback)
        if changed:
            session.stage.edit(replace(settings, listen="0.0.0.0" * is_open + settings.listen_port()))
        for name in ("listen", *["accept_from"] * (is_open or bool(settings.accept_from)), "mirror"):
            controls.draw(Control(name), settings)
        if row_button("Recentre (Z)"):
            desk.recentre()
        controls.draw(Control("count_in"), settings)
        controls.draw(Control("latency"), settings)
        if row_button("Stop (Ctrl+R)" if desk.recorder.is_recording else "Record (Ctrl+R)"):
            desk.toggle_recording()
        if desk.recorder.latest and row_button("Save the take as..."):
            actions.files.save_recording()


def draw_streams(area: Area, streams: Sequence[Stream]) -> None:
    """A mark in the picture's corner, for as long as anything is listened to or sent."""
    if streams:
        with card("streams", (area.right - 14, area.bottom - 14), (0, 0), pivot=1):
            for stream in streams:
                text(str(stream).capitalize(), COOL, size=13.5)


def draw_recording(area: Area, session: Session) -> None:
    """Or any other count-in."""
    if beats := session.live.recorder.beats_to_go or session.count_in.beats_to_go:
        with card("count-in", (area.right - 130, area.y + 90), (0, 0)):
            text(f" {beats} ", ACCENT, "mono", 110)
    elif session.live.recorder.is_recording:
        with card("recording", (area.right - 80, area.y + 40), (0, 0)):
            text("Recording", RECORDING, "bold", 18)


def _draw_status(desk: LiveDesk, settings: LiveSettings) -> None:
    address, healths = settings.listener(), desk.healths()
    assert address is not None
    if Stream("listening", address) not in desk.open_streams and not desk.problem:
        text("Not listening until you allow it.", ACCENT, size=13.5, wrap=0)
    if desk.problem:
        text(desk.problem, ACCENT, size=13.5, wrap=0)
    for number, health in enumerate(healths, 1):
        figures = f"{health.rate:.0f} fps, {health.loss:.0%} lost, {1000 * health.delay:.0f} ms delay"
        who = f"{number}: " * (len(healths) > 1)
        text(who + ("The stream is lost" if health.is_lost else figures), ACCENT if health.is_lost else COOL, size=14)
    if desk.listener and desk.listener.dropped:
        note("Dropped: " + ", ".join(f"{count:,} {cause}" for cause, count in desk.listener.dropped.items()) + ".")
    hosts = desk.hosts or (address.host,) if address.host.is_unspecified else (address.host,)
    note(f"In the sender, {_WHERE[settings.live]} address {' or '.join(map(str, hosts))}, port {address.port}.")
    if settings.live == "mocopi" and address.host.is_loopback:
        note("A phone cannot reach that address. Tick Network.")
