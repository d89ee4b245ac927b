"""Steering by keys and by a gamepad."""

from types import SimpleNamespace

import pytest
from pyglet.math import Vec2

from viewer.app.ui.steering import Gamepads, SteeringInput
from viewer.scene.camera import Camera, Orbit


@pytest.fixture
def rig():
    sent, transport = [], SimpleNamespace(time=0.0, playing=True)
    transport.play = lambda: setattr(transport, "playing", True)
    host = SimpleNamespace(scene=SimpleNamespace(steers=True), camera=Orbit(), job=None, send_event=sent.append)
    session, view = (
        SimpleNamespace(host=host, transport=transport, in_picker=False),
        SimpleNamespace(scene_camera=Camera(), dialog=None),
    )
    pads, pad = Gamepads(), SimpleNamespace(righttrigger=0.0, a=False, leftstick=False, rightshoulder=False)
    pads._manager = None
    steering = SteeringInput(session, view, pads.read_stick)

    def frame(*held, pressed=(), stick=None):
        transport.time += 0.1
        if stick:
            pads.on_stick_motion(pad, "leftstick", Vec2(*stick))
        return steering.handle_keys(list(pressed), set(held))

    return SimpleNamespace(frame=frame, sent=sent, host=host, transport=transport, pads=pads, pad=pad)


def test_forward_is_away_from_the_camera_and_only_changes_are_sent(rig):
    for held in (["W"], ["W"], ["Right", "Shift"], [], []):
        rig.frame(*held)
    rig.host.camera = Orbit(yaw=1.5708)
    rig.frame("W")
    assert [event.direction for event in rig.sent] == [
        pytest.approx(push, abs=1e-4) for push in ((0, -1), (1, 0), (0, 0), (-1, 0))
    ]
    assert [event.is_fast for event in rig.sent] == [False, True, False, False]


def test_steering_keys_are_no_shortcuts_but_arrows_still_step_while_paused(rig):
    assert rig.frame(pressed=["A", "Shift+Left", "L"]) == ["L"]
    rig.transport.playing = False
    assert rig.frame("Left", pressed=["Left"]) == ["Left"]
    assert not rig.sent
    rig.frame("D")
    assert rig.transport.playing
    rig.host.scene.steers = False
    assert rig.frame(pressed=["A"]) == ["A"]


def test_a_stick_is_analogue_with_no_drift_or_tremor_and_lets_go_when_unplugged(rig):
    for stick in ((0.1, 0.1), (0, 0.59), (0.01, 0.6), (1, 1)):
        rig.frame(stick=stick)
    rig.pads.on_disconnect(rig.pad)
    rig.frame()
    assert [event.direction for event in rig.sent] == [
        pytest.approx(push, abs=1e-3) for push in ((0, -0.5), (0.707, -0.707), (0, 0))
    ]
