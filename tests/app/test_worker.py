"""Jobs in a real worker process, and the warm-up of a new scene."""

import os
import signal
import sys
import time
from enum import EnumType
from importlib import import_module

import pytest

from scenes.jellyfish.scene import Jellyfish
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from tests.support.desktop import until
from tests.support.files import ODD
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.app.warm_up import WarmUpJob
from viewer.app.worker import WorkerJob
from viewer.errors import UserError


def test_a_worker_returns_its_result_and_its_warnings(warnings):
    job = WorkerJob(build, Setup(Player, PlayerSettings(motion=(ODD / "count_low.bvh",))))
    until(job.poll, "the worker")
    assert len(job.result.data[0].take.clip) == 3
    assert "the header says 2 frames" in warnings()[0]


def test_a_worker_that_dies_is_a_message():
    job = WorkerJob(sys.exit)
    with pytest.raises(UserError, match="stopped unexpectedly"):
        until(job.poll, "the worker")


def test_cancelling_ends_the_worker_and_leaves_no_draft(empty_cache):
    job = WorkerJob(build, Setup.default(Player))
    until(lambda: job.poll() or job.step.startswith("Playing the score"), "progress")
    job.cancel()
    until(lambda: not WorkerJob.any_running(), "the worker to end")
    assert not list(empty_cache.glob(".draft*"))


def test_a_scene_has_every_shader_drawn_before_it_is_handed_over():
    job, shaders = WarmUpJob(Setup.default(Jellyfish)), set()

    def is_done():
        done = job.poll()
        shaders.update(grid.shader for grid in (job.partial_frame.grids if job.partial_frame else ()))
        return done

    until(is_done, "the warm-up")
    assert shaders == {grid.shader for grid in job.scene.frame(0.1).grids}


def stop_while_imgui_initialises(progress):
    def stop_once(frame, event, _):
        if frame.f_code is EnumType.__setattr__.__code__ and "imgui_bundle" in sys.modules:
            sys.setprofile(None)
            os.kill(os.getpid(), signal.SIGTERM)

    sys.setprofile(stop_once)
    import_module("imgui_bundle")
    time.sleep(60)


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals")
def test_a_worker_that_is_stopped_while_an_extension_loads_ends_quietly(capfd):
    job = WorkerJob(stop_while_imgui_initialises)
    worker = job._process
    worker.join(30)
    assert (worker.exitcode, capfd.readouterr().err) == (0, "")
