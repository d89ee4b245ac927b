"""Recording live poses against a simulated audio device, and reading the journal back."""

from types import SimpleNamespace

import numpy as np
import pytest

from scenes.jellyfish.scene import Jellyfish
from scenes.player.scene import Player
from tests.support.music import steady_beats, write_groove
from tests.support.rigs import dance
from tests.support.scenes import InstantJob
from tests.support.simulated_audio import SimulatedAudio
from tests.support.streams import joint_positions, standing_pose
from viewer.app.host import SceneHost
from viewer.app.notices import Notices
from viewer.app.recording import Recorder, abandoned_journals, new_journal, save_takes, takes_folder
from viewer.app.setup import Setup
from viewer.live import vmc
from viewer.live.journal import Journal, read_journal
from viewer.live.network import Demultiplexer
from viewer.live.pose import Pose
from viewer.motion.take import load_take
from viewer.progress import no_progress


class RecordingRig:
    def __init__(self, folder, scene=Player):
        self.rig, self.clicks = SimulatedAudio(), []
        self.host = SceneHost(self.rig.transport, InstantJob)
        song = write_groove(folder / "song.wav", steady_beats(120, 20, start=0))
        beats = folder / "song.beats"
        beats.write_text("\n".join(f"{beat / 2:.1f}" for beat in range(40)))
        self.host.open(Setup(scene, scene.settings_type(live="vmc", music=song, beats=beats)))
        self.host.poll()
        audio = SimpleNamespace(clock=self.rig.clock, cue=lambda *cue: self.clicks.append(cue))
        self.recorder = Recorder(self.host, audio, Notices())
        self.run(0.3)

    def run(self, seconds, send=lambda: None):
        for _ in range(round(100 * seconds)):
            self.rig.run(0.01)
            self.recorder.update(self.rig.now)
            self.host.poll()
            send()


def test_a_clip_sent_out_and_recorded_back_is_within_a_millimetre_and_a_frame_of_the_song(tmp_path):
    session, clip, random = RecordingRig(tmp_path), dance(), np.random.default_rng(0)
    session.rig.transport.seek(3.2)
    session.recorder.start(4)
    (_, clicks, _), demux, sent = session.clicks[0], Demultiplexer("vmc"), []
    first_beat = session.rig.now + clicks.device_start + 2 - session.rig.true_card_time  # when the song is heard at 3 s

    def send():
        while (due := first_beat + (len(sent) - 10) / 30) < session.rig.now - 0.05 and len(sent) < 130:
            sent.append(pose := Pose(clip.rotations[len(sent)], clip.translations[len(sent), 0]))
            arrival_time = due + random.uniform(0, 0.004) + 0.03 * (len(sent) % 17 == 0)
            numbered = [each for packet in vmc.encode(pose, 0) for each in demux.feed(packet, ("a", 1), arrival_time)]
            for number, sample in numbered + demux.flush(arrival_time + 1):
                session.recorder.add(number, sample.time, sample.pose)

    session.run(0.3, send)
    assert (session.recorder.beats_to_go, session.rig.transport.time) == (4, 3)
    session.run(6, send)
    session.rig.transport.pause()
    session.run(0.05)

    scene = session.host.scene
    take, skipped = load_take(scene.settings.motion[0]).clip, 130 - len(scene.take.clip)
    assert take.fps == 30
    assert scene.settings.offset[0] == pytest.approx(3 + (skipped - 10) / 30, abs=1 / 120)
    assert np.abs(take.world_positions() - [joint_positions(pose) for pose in sent[skipped:]]).max() < 0.001
    assert (session.rig.transport.time, list(takes_folder().glob("*.journal"))) == (3, [])


@pytest.mark.parametrize("scene", [Player, Jellyfish])
def test_a_seek_ends_the_recording_and_the_scene_plays_the_take(scene, tmp_path):
    session = RecordingRig(tmp_path, scene)
    session.recorder.start(0)
    session.run(1, lambda: session.recorder.add(0, session.rig.now, standing_pose(session.rig.now % 1)))
    session.rig.transport.seek(9)
    session.run(0.05)
    assert not session.recorder.is_recording
    assert session.host.setup.files()[-1] == session.recorder.latest[0]


def test_an_unsteady_sender_is_resampled(tmp_path):
    journal = Journal(tmp_path / "a")
    for time in np.random.default_rng(0).uniform(0.005, 0.05, 300).cumsum():
        journal.add(0, time, standing_pose(time))
    ((start, clip),) = read_journal(journal.path)
    np.testing.assert_allclose(clip.translations[:, 0, 0], start + np.arange(len(clip)) / clip.fps, atol=1e-4)


def test_a_journal_that_a_crash_tore_is_saved_at_the_next_start(warnings):
    journal = Journal(new_journal())
    for frame in range(120):
        for performer in (0, 1):
            journal.add(performer, 5 + frame / 60, standing_pose(performer))
    assert abandoned_journals() == []  # its owner lives
    journal.close()
    torn, newer = (takes_folder() / f"{name}.99999999.journal" for name in ("take", "newer"))
    torn.write_bytes(journal.path.read_bytes()[:-100])
    newer.write_bytes(b"beatstage-journal 2\n")

    saved = save_takes(abandoned_journals(), no_progress)
    assert [len(load_take(file).clip) for file in saved.files] == [120, 119]
    assert (saved.starts, saved.files[1].name) == ((5, 5), "take performer 2 from 5.000 s.bvh")
    assert (torn.exists(), newer.exists(), len(warnings())) == (False, True, 1)
