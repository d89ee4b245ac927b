from dataclasses import replace

import numpy as np
import pytest

from scenes.biped.body import FOOT_LINKS
from scenes.biped.scene import Biped
from scenes.biped.settings import BipedSettings
from scenes.biped.simbicon.controller import prepare
from scenes.biped.simulation import SimulationCache
from scenes.biped.state import ResetCause
from tests.support.biped import mean_velocity, simbicon, simulate, stays_up
from tests.support.scenes import points_of
from viewer.motion.take import load_take
from viewer.music.song import Song
from viewer.scene.events import Drag, KeyPress
from viewer.scene.frame import Label
from viewer.scene.panel import SaveAsButton, Slider


def biped(*events, simulations=None, **options):
    settings = BipedSettings(events=events, **options)
    return Biped(settings, Song(), simulations or SimulationCache(prepare(settings)))


def label_text(frame):
    return " ".join(shape.text for shape in frame.overlay if isinstance(shape, Label))


def panel_items(scene, kind, time=1.0):
    scene.run.at(time)  # the panel does not wait for the simulation, so on a busy machine it would show an earlier time
    return [item for section in scene.panel(time) for item in section.items if isinstance(item, kind)]


def test_scrubbing_back_over_a_push_shows_the_same_stumble():
    events, times, simulations = ("1 push 150 200", "1.5 ball 90"), np.arange(0, 3, 0.13), SimulationCache(simbicon())
    for count, time in ((0, 2.5), (1, 0.4), (1, 3), (2, 2)):
        biped(*events[:count], simulations=simulations).frame(time)
    scrubbed = points_of(biped(*events, simulations=simulations), times[::-1]).positions[::-1]
    assert np.array_equal(scrubbed, points_of(biped(*events), times).positions)
    assert np.abs(scrubbed[-1] - points_of(biped(), times).positions[-1]).max() > 0.1


def test_it_falls_under_a_hard_push_and_is_then_reset():
    scene = biped("1 push 0 3000 0.3")
    assert scene.run.at(3.5).root_position[1] < 0.4
    assert "It fell at" in label_text(scene.frame(3.5))
    assert scene.run.at(6).root_position[1] > 0.8
    assert scene.run.at(6).history["reset_count"] == 1


def test_gains_that_blow_up_the_simulation_reset_it_with_a_message():
    scene = biped("1 tune damping 150", "1 tune torso_stiffness 3000")
    assert scene.run.at(2).history["reset_cause"] == ResetCause.BLEW_UP
    assert "blew up" in label_text(scene.frame(2))
    assert np.isfinite(points_of(scene, np.arange(0, 2, 0.05)).positions).all()


def test_a_ball_hits_it():
    hit, alone = (simulate(simbicon(), *events) for events in (["1 ball 0"], []))
    assert hit.at(1.7).root_velocity[2] < alone.at(1.7).root_velocity[2] - 0.1


@pytest.mark.parametrize(("event", "height"), [("0.5 slope 6", 0.41), ("0.5 steps 0.1", 0.2)])
def test_it_climbs_what_is_laid_in_its_way_and_comes_down_again(event, height):
    run = simulate(simbicon(), event)
    ankles = [run.at(time).link_positions[FOOT_LINKS, 1].min() for time in np.arange(0, 26, 0.25)]
    assert max(ankles) - ankles[0] == pytest.approx(height, abs=0.05)
    assert ankles[-1] < 0.15
    assert stays_up(run, 26)


def test_a_drag_from_the_body_is_a_push_that_way():
    scene = biped()
    eye = scene.run.at(1).root_position + np.array([-4, 0.3, 0])
    start, end = (eye, np.array([1.0, 0, 0])), (eye, np.array([0.98, 0, 0.2]))
    assert scene.grabs(start, 1)
    assert not scene.grabs(end, 1)
    (push,) = scene.on_event(Drag(start, end, 1), 1).parse_events()
    assert push.z > 250 > 3 * abs(push.x)


def test_a_slider_changes_the_gait_from_then_on_and_the_gait_can_be_saved_and_loaded(tmp_path):
    scene = biped(gait="walk")
    sliders = {slider.label: slider for slider in panel_items(scene, Slider)}
    assert len(sliders) == len(list(scene.controller.policy.gaits["walk"].parameters()))
    tuned = biped(*sliders["Speed"].result(0.4).events, gait="walk")
    assert np.array_equal(tuned.run.at(1).root_position, scene.run.at(1).root_position)
    panel_items(tuned, SaveAsButton, 2)[0].write(path := tmp_path / "slow.gait")
    for slow in (tuned, biped(gait_file=path)):
        assert mean_velocity(slow.run, 5, 8).real == pytest.approx(0.4, abs=0.15)


def test_the_overlays_name_what_they_show():
    scene = biped()
    shown = Biped(scene.on_event(KeyPress("O"), 1), Song(), SimulationCache(scene.controller))
    assert all(title in label_text(shown.frame(1)) for title in ("Centre of mass", "Contact forces", "Torques", "foot"))
    assert "Torques" not in label_text(scene.frame(1))
    assert not label_text(
        Biped(replace(scene.settings, explain=False, captions=False), Song(), SimulationCache(simbicon())).frame(1)
    )


def test_it_exports_like_any_humanoid_with_the_joints_where_they_were_simulated(beatstage, tmp_path):
    for suffix in ("npz", "bvh", "glb"):
        assert not beatstage(
            "export", "biped", "--gait", "run", "--duration", 2, "--out", tmp_path / f"a.{suffix}"
        ).status
    points = np.load(tmp_path / "a.npz")
    frame = round(1.5 * float(points["fps"]))
    ankles = points["positions"][frame, 0, [list(points["names"]).index(name) for name in ("leftFoot", "rightFoot")]]
    assert ankles == pytest.approx(simulate(simbicon("run")).at(1.5).link_positions[FOOT_LINKS, :], abs=0.002)
    assert load_take(tmp_path / "a.bvh").clip.duration == pytest.approx(2, abs=0.05)
