"""Editing, undo and the queueing of input, with jobs that finish at the next poll."""

from dataclasses import replace

import pytest

from scenes.dancer.scene import Dancer
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from scenes.sync.scene import Sync
from tests.support.files import ODD, PLAIN
from tests.support.rigs import write_dance
from tests.support.scenes import InstantJob
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.host import SceneHost
from viewer.app.setup import Setup
from viewer.errors import UserError


@pytest.fixture
def host(tmp_path):
    host = SceneHost(SimulatedAudio().transport, InstantJob)
    host.open(Setup(Player, PlayerSettings(motion=(write_dance(tmp_path / "take.bvh"),))))
    host.poll()
    return host


def edit(host, gesture=None, **changes):
    host.edit(replace(host.scene.settings, **changes), gesture)
    host.poll()


def step_history(host, step):
    host.step_history(step)
    host.poll()


def test_only_settings_that_need_it_start_slow_work(host):
    before = InstantJob.started
    edit(host, offset=(2.0,))
    assert (InstantJob.started, host.transport.duration) == (before, 10)
    edit(host, motion_fps=(60.0,))
    assert (InstantJob.started, host.transport.duration, host.transport.playing) == (before + 1, 6, True)


def test_every_kind_of_edit_is_undone_and_redone(host):
    states = [host.setup]
    for change in (
        lambda: edit(host, offset=(1.0,)),
        lambda: host.set_loop((1, 2)),
        lambda: edit(host, motion=(PLAIN,)),
    ):
        change()
        states.append(host.setup)
    for step, expected in [
        *((-1, state) for state in states[-2::-1]),
        (-1, states[0]),
        *((1, state) for state in states[1:]),
    ]:
        step_history(host, step)
        assert host.setup == expected


def test_a_drag_is_undone_at_once_and_a_new_edit_ends_redo(host):
    for value in (0.1, 0.2, 0.3):
        edit(host, "drag", trails=value)
    host.history.end_gesture()
    edit(host, "drag", trails=0.4)
    step_history(host, -1)
    assert host.scene.settings.trails == 0.3
    step_history(host, -1)
    assert host.scene.settings.trails == 0
    edit(host, names=True)
    assert host.history.peek(1) is None


@pytest.mark.parametrize("changes", [{"trim_start": (50.0,)}, {"motion": (ODD / "missing.bvh",)}])
def test_a_refused_edit_changes_nothing(host, changes):
    before = host.setup
    with pytest.raises(UserError):
        edit(host, **changes)
    assert (host.setup, host.job, host.history.peek(-1), host.transport.playing) == (before, None, None, True)


def test_a_cancelled_load_changes_nothing(host):
    before = host.setup
    host.open(Setup(Player, PlayerSettings(motion=(PLAIN,))))
    host.cancel()
    host.poll()
    assert host.setup == before


def test_an_edit_made_while_an_earlier_one_is_being_built_follows_it(host):
    host.edit(replace(host.scene.settings, motion_fps=(60.0,)))
    host.edit(replace(host.scene.settings, names=True))
    host.poll()
    assert (host.scene.settings.motion_fps, host.scene.settings.names) == ((60.0,), True)
    step_history(host, -1)
    assert (host.scene.settings.motion_fps, host.scene.settings.names) == ((60.0,), False)


def test_a_scene_with_reduced_flashing_pulses_less_and_leaves_the_settings_alone(host):
    host.open(Setup.default(Sync))
    host.poll()
    assert host.reduced_flashing_scene is host.scene
    host.open(Setup.default(Dancer))
    host.poll()
    assert host.reduced_flashing_scene is host.reduced_flashing_scene
    assert host.reduced_flashing_scene.settings.pulse < host.setup.settings.pulse == Dancer.settings_type().pulse


def test_an_edit_made_while_a_setup_opens_is_dropped(host):
    host.open(Setup(Player, PlayerSettings(motion=(PLAIN,))))
    host.edit(replace(host.scene.settings, names=True))
    host.poll()
    assert (host.scene.settings, host.job) == (PlayerSettings(motion=(PLAIN,)), None)


def test_other_work_builds_no_scene_and_hands_over_its_result(host):
    scene, results = host.scene, []
    host.run_job(lambda number, progress: 2 * number, 21, on_result=results.append)
    assert host.job and not host.is_building
    host.poll()
    assert (results, host.job) == ([42], None) and host.scene is scene
