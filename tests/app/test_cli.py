"""The command line: what the commands print and write, and how they report a mistake."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from scenes import SCENES
from tests.support.desktop import MAIN
from tests.support.files import AMC, ASF, ODD, PLAIN, write_click_track, written
from tests.support.rigs import write_dance
from viewer.motion.formats.bvh import read_bvh
from viewer.motion.take import load_take


@pytest.fixture
def take(tmp_path):
    return write_dance(tmp_path / "take.bvh", "biped")


def test_info_tells_what_was_found(beatstage, take):
    info = json.loads(beatstage("info", take, "--json").out)
    assert [info[key] for key in ("frames", "fps", "duration", "units", "up")] == [240, 30, 8, "cm", "y"]
    assert info["names"][0] == info["bones"]["hips"] == "Bip01 Pelvis"
    overridden = beatstage("info", take, "--units", "in", "--motion-fps", 60).out
    assert {"units in", "duration 4"} <= {" ".join(line.split()) for line in overridden.splitlines()}


def test_info_reads_songs_and_beats(beatstage, tmp_path):
    music, beats = write_click_track(tmp_path, np.arange(4) / 2, 3)
    assert json.loads(beatstage("info", music, "--json").out)["duration"] == 3
    assert json.loads(beatstage("info", beats, "--json").out)["tempo"] == 120


def test_names_cannot_steer_the_terminal(beatstage, tmp_path):
    path = written(tmp_path / "a.bvh", PLAIN.read_text().replace("Arm", "\x1b[31m[bold]Arm"))
    assert r"\x1b[31m[bold]Arm" in beatstage("info", path).out


def test_warnings_go_to_standard_error(beatstage):
    outcome = beatstage("info", ODD / "count_high.bvh", "--json")
    assert (outcome.status, json.loads(outcome.out)["frames"], outcome.err.count("\n")) == (0, 3, 1)


def test_npz_holds_the_files_own_joints_at_its_own_rate(beatstage, take, tmp_path):
    assert beatstage("export", "player", "--motion", take, "--out", tmp_path / "a.npz").status == 0
    clip = load_take(take).clip
    with np.load(tmp_path / "a.npz") as stored:
        assert (stored["fps"], tuple(stored["names"]), stored["positions"].dtype) == (30, clip.skeleton.names, "f4")
        np.testing.assert_allclose(stored["positions"], clip.world_positions()[:, None], atol=1e-5)


def test_bvh_keeps_the_sources_hierarchy_and_units_with_trim_and_offset_applied(beatstage, take, tmp_path):
    edits = ["--offset", 1, "--trim-start", 2, "--trim-end", 4, "--up", "z"]
    assert beatstage("export", "player", "--motion", take, "--out", tmp_path / "a.bvh", *edits).status == 0
    assert (tmp_path / "a.bvh").read_text().split("MOTION")[0] == (take.read_text().split("MOTION")[0])
    expected = read_bvh(take).clip.world_positions()[[60] * 30 + [*range(60, 120)]]
    np.testing.assert_allclose(read_bvh(tmp_path / "a.bvh").clip.world_positions(), expected, atol=0.005)


def test_an_amc_exports_as_bvh(beatstage, tmp_path):
    written(tmp_path / "a.asf", ASF)
    amc = written(tmp_path / "a.amc", AMC)
    assert beatstage("export", "player", "--motion", amc, "--out", tmp_path / "a.bvh").status == 0
    back = load_take(tmp_path / "a.bvh", units="cmu").clip
    np.testing.assert_allclose(back.world_positions(), load_take(amc).clip.world_positions(), atol=1e-5)


def test_a_still_has_the_size_asked_for(beatstage, take, tmp_path):
    words = ["--motion", take, "--at", 2, "--size", "121x201", "--quality", "low", "--out", tmp_path / "a.png"]
    assert beatstage("render", "player", *words).status == 0
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (121, 201)
        assert np.asarray(image)[60:120].max() > 180


def test_a_setup_is_rendered_as_its_flags_would_be_and_flags_override_it(beatstage, take, tmp_path):
    text = 'format = "beatstage-setup"\nversion = 1\nscene = "player"\n[settings]\nmotion = "take.bvh"\noffset = -2\n'
    setup = written(tmp_path / "setup.toml", text)

    def exported(*words):
        assert beatstage("export", *words, "--duration", 1, "--out", tmp_path / "a.npz").status == 0
        with np.load(tmp_path / "a.npz") as stored:
            return stored["positions"].tolist()

    assert exported("--setup", setup) == exported("player", "--motion", take, "--offset", -2)
    assert exported("player", "--setup", setup, "--offset", 0) == exported("player", "--motion", take)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("render player --motion empty.bvh --out out.png", "empty.bvh: the file is empty"),
        ("render player --motion cut.bvh --out out.mp4", "cut.bvh, line"),
        ("render player --motion missing.bvh --out out.png", "missing.bvh: No such file"),
        ("render player --motion . --out out.png", "not a file"),
        ("render player --motion song.bvh --out out.png", "song.bvh: this is not a text file"),
        ("render player --motion good.bvh --music take.wav --out out.mp4", "take.wav: no sound can be read"),
        ("render player --motion good.bvh --beats good.bvh --out out.png", "good.bvh, line"),
        ("render player --motion good.bvh --out out.mp4 --start 5", "past the end"),
        ("render player --out out.mp4 --size 101x100", "must be even"),
        ("render player --out out.png --size 99999x99999", "--size"),
        ("render player --out out.png --at nan", "--at"),
        ("render player --out out.avi", ".png, .mp4, .gif, .wav, .flac or .ogg"),
        ("render player --out nowhere/out.png", "no folder"),
        ("render player --out out.png --offset 1 2", "offset has 2 values"),
        ("render opera --out out.png", "invalid choice"),
        ("render --out out.png", "name a scene"),
        ("render --setup deep.toml --out out.png", "deep.toml: not valid TOML"),
        ("export player --motion good.bvh --out good.bvh", "would be lost"),
        ("export player --motion good.bvh --out out.npz --motion-fps 0", "--motion-fps"),
        ("export player --motion good.bvh --out out.npz --fps 10000 --duration 7000", "over the limit"),
        ("export sync --out out.npz", "no motion to export"),
        ("export dancer --out out.npz --library nowhere", "nowhere: there is no such folder"),
        ("export dancer --out out.npz --library .", "No take in the library can be used"),
        ("export dancer --out out.npz --library dance", "beatstage library get"),
        ("export dancer --out out.npz --style polka", "Choose from disco, hip-hop, house, idol, lyrical, pop, street"),
        ("export dancer --out out.npz --accent 2", "--accent"),
        ("export dancer --out out.npz --pins spin", "is no pin"),
        ("beats take.wav", "take.wav: no sound can be read"),
        ("library get --from here", "no web address"),
        ("info model.fbx", "FBX"),
        ("play player --motion missing.bvh", "missing.bvh: No such file"),
        ("notes.doc", "cannot open this kind of file"),
        ("rendr player", "neither a command nor a file"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(beatstage, tmp_path, monkeypatch, words, cause):
    good = PLAIN.read_bytes()
    files = {"good.bvh": good, "empty.bvh": b"", "cut.bvh": good[:200], "take.wav": good, "song.bvh": b"RIFF\0\1" * 99}
    files |= {"model.fbx": good, "notes.doc": good, "deep.toml": b"a = " + b"[" * 50_000}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    outcome = beatstage(*words.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert cause in outcome.err
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == files


def run_main(*words):
    return subprocess.run([sys.executable, MAIN, *words], capture_output=True, text=True)


def test_help_lists_a_scenes_own_flags():
    assert all(word in run_main("--help").stdout for word in ("play", "render", "export", "info", "doctor", "sync"))
    overview = run_main("--help").stdout
    assert all(f"  {name} " in overview for scene in SCENES for name in (scene.name, *scene.commands))
    assert all(flag in overview for flag in re.findall(r"--[a-z-]+", run_main("take.bvh", "--help").stdout))
    assert "--motion-fps" in run_main("render", "player", "--help").stdout
    assert "--motion-fps" not in run_main("render", "sync", "--help").stdout


def test_with_no_display_or_sound_it_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    written(tmp_path / "sounddevice.py", "raise OSError('PortAudio library not found')")
    doctor = run_main("doctor")
    assert doctor.returncode == 0
    assert all(words in doctor.stdout for words in ("OpenGL", "apt install libportaudio2", "Cache"))
    if sys.platform == "linux":
        window = run_main("play", "sync")
        assert (window.returncode, window.stderr.count("\n")) == (1, 1)
        assert "no display" in window.stderr
