"""Opening, saving, dropping and switching never lose work or write the wrong file."""

import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image

from scenes import SCENES
from scenes.dancer.scene import Dancer
from scenes.jellyfish.scene import Jellyfish
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from scenes.sync.scene import Sync
from tests.support.avatar import write_avatar
from tests.support.files import PLAIN, written
from tests.support.music import steady_beats, write_groove
from tests.support.rigs import write_dance
from viewer.app import autosave
from viewer.app.document import Document
from viewer.app.setup import Playback, Setup, read_setup, write_setup
from viewer.music.beats import NO_BEATS
from viewer.music.corrections import are_beats_saved, load_saved_beats, save_beats
from viewer.music.song import load_song
from viewer.scene.camera import Orbit

HEADER = 'format = "beatstage-setup"\nversion = 1\n'
KEPT, IN_SETUP, OTHER = (steady_beats(tempo, 8) for tempo in (75, 100, 90))


@pytest.fixture
def song(tmp_path):
    return write_groove(tmp_path / "song.wav", steady_beats(120, 8))


@pytest.fixture
def take(tmp_path):
    return write_dance(tmp_path / "take.bvh")


@pytest.fixture(scope="module")
def avatar(tmp_path_factory):
    return write_avatar(tmp_path_factory.mktemp("avatar") / "pip.vrm", 1)


def save_setup(path, scene=Player, beats=None, camera=Orbit(), **settings):  # noqa: B008, since it is frozen
    write_setup(path, Setup(scene, scene.settings_type(**settings), camera, beats=beats))
    return path


def start_on_file(run_app, path):
    return run_app(read_setup(path, SCENES), [path])


def edit(app, **changes):
    app.host.edit(replace(app.settings, **changes))
    app.settle()


def correct(app, beats):
    app.host.correct_beats(beats)
    app.settle()


def test_a_key_pressed_while_a_typed_setup_rebuilds_follows_it(run_app, tmp_path, song):
    app = start_on_file(
        run_app, written(tmp_path / "a.toml", f'{HEADER}scene = "dancer"\n[settings]\nmusic = "song.wav"')
    )
    before = app.settings
    app.press("N", "K", wait=False)
    app.settle()
    assert app.settings.seed != before.seed and app.settings.figure != before.figure


def test_saving_while_an_edit_is_being_built_saves_that_edit(run_app, tmp_path, song):
    file = save_setup(tmp_path / "a.toml", Dancer, music=song)
    app = start_on_file(run_app, file)
    before = app.settings
    app.press("N", "Ctrl+S", wait=False)
    app.settle()
    assert read_setup(file, SCENES).settings == app.settings != before
    assert app.title == "a.toml - Beatstage"


def test_an_undo_into_another_document_takes_its_file_and_its_camera_along(run_app, tmp_path):
    first = save_setup(tmp_path / "a.toml", motion=(PLAIN,), trails=1.0, camera=Orbit(yaw=1))
    second = save_setup(tmp_path / "b.toml", motion=(PLAIN,), trails=2.0)
    before, app = [read_setup(file, SCENES) for file in (first, second)], start_on_file(run_app, first)
    app.open(second)
    app.press("Ctrl+Z")
    assert app.title == "a.toml - Beatstage"
    app.press("Ctrl+S", "Ctrl+Y")
    assert app.title == "b.toml - Beatstage"
    app.press("Ctrl+S")
    assert [read_setup(file, SCENES) for file in (first, second)] == before


def test_a_setup_that_differs_only_in_its_avatar_is_a_document_of_its_own(run_app, tmp_path, take, avatar):
    app = start_on_file(run_app, save_setup(tmp_path / "a.toml", motion=(take,)))
    app.open(save_setup(tmp_path / "b.toml", motion=(take,), avatar=(avatar,)))
    assert app.title == "b.toml - Beatstage"


def test_the_title_marks_unsaved_work_until_it_is_saved_or_undone(run_app, tmp_path):
    app = run_app(Setup(Player, Player.settings_type(motion=(PLAIN,))), [PLAIN])
    titles = [app.title]
    for key in ("N", "Ctrl+Z", "Ctrl+Y"):
        app.press(key)
        titles.append(app.title)
    assert titles == ["Player - Beatstage", "*Player - Beatstage"] * 2
    app.press("Ctrl+S")
    app.accept_dialog(tmp_path / "a.toml")
    assert app.title == "a.toml - Beatstage"
    app.press("Ctrl+Z")
    assert app.title == "*a.toml - Beatstage"
    app.press("Ctrl+S")
    app.quit()
    assert not read_setup(tmp_path / "a.toml", SCENES).settings.names
    assert autosave.list_unsaved_work(SCENES) == []


def test_flags_over_a_setup_mark_it_unsaved_but_are_no_work_to_keep(run_app, tmp_path):
    setup = read_setup(file := save_setup(tmp_path / "a.toml", motion=(PLAIN,)), SCENES)
    app = run_app(setup.with_settings(replace(setup.settings, names=True)), [file])
    assert app.title == "*a.toml - Beatstage"
    app.quit()
    assert autosave.list_unsaved_work(SCENES) == []


def test_the_unsaved_work_of_every_scene_is_offered_in_the_next_run(run_app, song):
    app = run_app(Setup(Dancer, Dancer.settings_type(music=song)), [song])
    app.press("K", wait=False)
    edited = app.settings
    app.choose(Player)
    app.press("N")
    app.quit()

    again = run_app()
    assert [work.label for work in again.session.unsaved_work()] == ["Player", "Dancer: song.wav"]
    again.choose(Dancer)
    again.answer("unsaved", "Resume it")
    assert (again.settings, again.title) == (edited, "*Dancer - Beatstage")
    again.session.discard(*again.session.unsaved_work())
    again.quit()
    assert [work.setup.settings for work in autosave.list_unsaved_work(SCENES)] == [edited]


def test_unsaved_changes_to_a_file_outlast_other_work_and_come_back_with_it(run_app, tmp_path):
    first, second = (save_setup(tmp_path / name, motion=(PLAIN,)) for name in ("a.toml", "b.toml"))
    app = start_on_file(run_app, first)
    edit(app, trails=1.0)
    app.open(second)
    edit(app, trails=2.0)
    app.quit()

    again = start_on_file(run_app, first)
    again.answer("unsaved", "Resume it")
    again.press("Ctrl+S")
    assert [read_setup(file, SCENES).settings.trails for file in (first, second)] == [1, 0]
    assert [work.label for work in again.session.unsaved_work()] == ["Player: b.toml"]


@pytest.mark.parametrize("way", ["quit", "switch"])
def test_edits_that_are_still_being_built_are_not_lost(run_app, song, way):
    for act in (lambda app: app.press("N", wait=False), lambda app: app.host.correct_beats(OTHER)):
        app = run_app(Setup(Dancer, Dancer.settings_type(music=song)))
        act(app)
        assert app.host.is_building
        if way == "switch":
            app.choose(Sync)
        app.quit()
    corrected, rerolled = (work.setup for work in autosave.list_unsaved_work(SCENES))
    assert rerolled.settings.seed == 1 and corrected.beats.times == pytest.approx(OTHER.times, abs=1e-5)


def test_the_last_setup_of_a_window_that_is_open_becomes_separate_work(run_app, home):
    theirs = run_app(Setup.default(Sync))
    edit(theirs, seed=1)
    theirs.quit()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as window:
        (work,) = home.glob("state/unsaved/*")
        work.rename(work.with_name(work.name.replace(f".{os.getpid()}.", f".{window.pid}."))).touch()
        ours = run_app(Setup.default(Sync))
        ours.session.reopen_last()
        ours.settle()
        window.communicate(b"\n")
    edit(ours, seed=2)
    ours.quit()
    assert sorted(work.setup.settings.seed for work in autosave.list_unsaved_work(SCENES)) == [1, 2]


def test_only_the_oldest_unsaved_work_of_the_same_scene_makes_room(run_app, tmp_path, monkeypatch):
    monkeypatch.setattr(autosave, "MAX_UNSAVED", 2)
    app = run_app(Setup.default(Sync))
    edit(app, seed=7)
    for seed in (1, 2, 3):
        app.open(save_setup(tmp_path / f"{seed}.toml", motion=(PLAIN,)))
        edit(app, seed=seed)
    app.quit()
    assert sorted(work.setup.settings.seed for work in autosave.list_unsaved_work(SCENES)) == [2, 3, 7]


def test_a_file_changed_elsewhere_is_replaced_only_on_the_users_word(run_app, tmp_path):
    file = save_setup(tmp_path / "a.toml", motion=(PLAIN,))
    ours, theirs = start_on_file(run_app, file), start_on_file(run_app, file)
    edit(theirs, trails=2.0)
    theirs.press("Ctrl+S")
    edit(ours, trails=1.0)
    ours.press("Ctrl+S")
    assert "has changed a.toml" in ours.notices.questions()["save"].text
    ours.answer("save", "Cancel")
    assert (read_setup(file, SCENES).settings.trails, ours.title) == (2, "*a.toml - Beatstage")
    ours.press("Ctrl+S")
    ours.answer("save", "Replace it")
    ours.press("Ctrl+S")
    assert (read_setup(file, SCENES).settings.trails, ours.notices.questions()) == (1, {})


def test_a_dialog_does_nothing_to_a_document_that_was_opened_behind_it(run_app, tmp_path, warnings):
    app = start_on_file(run_app, save_setup(tmp_path / "a.toml", motion=(PLAIN,)))
    app.press("Ctrl+Shift+S")
    app.drop(save_setup(tmp_path / "b.toml", Sync))
    app.accept_dialog(tmp_path / "a.toml")
    assert read_setup(tmp_path / "a.toml", SCENES).scene is Player
    assert "something else has been opened" in warnings()[0]


def test_a_setup_is_not_saved_over_a_file_that_its_library_reads(run_app, tmp_path, song, warnings):
    (tmp_path / "moves").mkdir()
    write_dance(tmp_path / "moves" / "a.bvh")
    notes = written(tmp_path / "moves" / "library.toml", text := 'format = "beatstage-library"\nversion = 1\n')
    app = run_app(Setup(Dancer, Dancer.settings_type(music=song, library=notes.parent)))
    app.press("Ctrl+S")
    app.accept_dialog(notes)
    assert notes.read_text() == text and "one of the files being read" in warnings()[-1]


def test_beats_that_a_setup_carries_stay_in_it_until_the_user_keeps_them(run_app, tmp_path, song):
    save_beats(loaded_song := load_song(song), KEPT)
    app = start_on_file(run_app, save_setup(tmp_path / "a.toml", beats=IN_SETUP, music=song, motion=(PLAIN,)))
    correct(app, OTHER)
    app.press("Ctrl+Z", "Ctrl+Y")
    app.choose(Sync)
    app.choose(Player)
    assert are_beats_saved(loaded_song, KEPT) and app.host.beats.equals(OTHER) and app.title.startswith("*")
    app.host.keep_own_beats()
    assert are_beats_saved(loaded_song, OTHER)


def test_corrections_made_on_a_beats_file_leave_the_kept_ones_alone(run_app, tmp_path, song):
    save_beats(loaded_song := load_song(song), KEPT)
    beats = written(tmp_path / "a.beats", "1\n2\n3\n4\n")
    app = run_app(Setup(Player, Player.settings_type(music=song, beats=beats, motion=(PLAIN,))))
    correct(app, OTHER)
    correct(app, NO_BEATS)
    assert are_beats_saved(loaded_song, KEPT)


def test_keep_makes_the_beats_of_a_file_the_songs(run_app, tmp_path, song, warnings):
    save_beats(loaded_song := load_song(song), KEPT)
    beats = written(tmp_path / "a.beats", "1\n2\n3\n4\n")
    app = run_app(Setup(Player, Player.settings_type(music=song, beats=beats, motion=(PLAIN,))))
    app.host.keep_own_beats()
    assert load_saved_beats(loaded_song).times.tolist() == [1, 2, 3, 4]
    correct(app, OTHER)
    assert are_beats_saved(loaded_song, OTHER) and not warnings()


def test_one_window_does_not_overwrite_the_corrections_of_another(run_app, song, warnings):
    ours, theirs = (run_app(Setup(Player, Player.settings_type(music=song, motion=(PLAIN,)))) for _ in range(2))
    correct(theirs, KEPT)
    correct(ours, OTHER)
    assert are_beats_saved(load_song(song), KEPT) and "Another window has corrected" in warnings()[0]
    ours.quit()
    (work,) = autosave.list_unsaved_work(SCENES)
    assert work.setup.beats.times == pytest.approx(OTHER.times, abs=1e-5)


def test_a_dropped_take_joins_the_song_and_the_avatar_and_another_stands_beside_it(run_app, song, take, avatar):
    app = run_app(Setup(Dancer, Dancer.settings_type(music=song, avatar=(avatar,), bones=("leftToes=",))))
    app.drop(take)
    assert (type(app.host.scene), app.settings.bones) == (Player, ("leftToes=",))
    assert set(app.host.setup.files()) == {song, avatar, take}
    app.drop(PLAIN)
    assert app.settings.motion == (take, PLAIN)
    app.open(PLAIN)
    assert set(app.host.setup.files()) == {song, avatar, PLAIN}


def test_a_take_that_is_dropped_beside_another_leaves_the_loop_and_the_speed(run_app, song, take):
    playback = Playback(speed=0.5, loop=(1.0, 2.0))
    app = run_app(Setup(Player, Player.settings_type(music=song, motion=(take,)), playback=playback))
    app.drop(PLAIN)
    assert app.host.setup.playback == playback


def test_a_drop_goes_to_the_scene_that_keeps_most_of_the_current_files(run_app, song, take, avatar):
    app = run_app(Setup(Jellyfish, Jellyfish.settings_type(music=song, motion=take)))
    app.drop(avatar)
    assert (type(app.host.scene), set(app.host.setup.files())) == (Player, {song, avatar, take})


def test_a_drop_while_another_loads_adds_to_that(run_app, song, take):
    app = run_app(Setup.default(Sync))
    app.drop(take, wait=False)
    app.drop(song)
    assert set(app.host.setup.files()) == {song, take}


def test_dropped_pictures_set_the_background_with_a_notice_and_the_song_plays_on(run_app, tmp_path):
    app = start_on_file(run_app, save_setup(tmp_path / "a.toml", motion=(PLAIN,)))
    app.host.transport.scrub(0.02)
    for name in ("first.png", "second.png"):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
        app.drop(tmp_path / name, wait=False)
    app.settle()
    assert (app.settings.background, app.title) == (tmp_path / "second.png", "*a.toml - Beatstage")
    assert app.host.transport.time == 0.02
    assert [notice.text for notice in app.notices.current()] == ["Background: second.png"]


def test_a_dropped_avatar_and_its_undo_do_not_choreograph_again(run_app, monkeypatch, song, avatar):
    app = run_app(Setup(Dancer, Dancer.settings_type(music=song)))
    built = app.host.scene.built
    monkeypatch.setattr(Dancer, "build", None)
    app.drop(avatar)
    assert app.settings.avatar == (avatar,) and app.host.scene.built is built
    app.press("Ctrl+Z")
    assert app.settings.avatar == () and app.host.scene.built is built


def test_a_drop_that_adds_stays_in_the_document_and_one_that_displaces_starts_another(run_app, tmp_path, song):
    app = start_on_file(run_app, save_setup(tmp_path / "a.toml", motion=(PLAIN,)))
    app.drop(song)
    assert app.title == "*a.toml - Beatstage"
    app.drop(shutil.copyfile(song, tmp_path / "other.wav"))
    assert app.title == "Player - Beatstage"
    assert [work.setup.settings.music for work in app.session.unsaved_work()] == [song]


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_actions_raises_or_writes_the_wrong_file(run_app, tmp_path, song, take, warnings, seed):
    """Each setup has a `send` or an `accept_from` of its own, which no key changes. So a file shows whose it is."""
    marks = {
        save_setup(tmp_path / "a.toml", motion=(take,), accept_from="127.0.0.2"): "127.0.0.2",
        save_setup(
            tmp_path / "b.toml", motion=(PLAIN,), music=song, beats=IN_SETUP, accept_from="127.0.0.3"
        ): "127.0.0.3",
        written(
            tmp_path / "c.toml", f'{HEADER}scene = "dancer"\n[settings]\nmusic = "song.wav"\nsend = "127.0.0.4"'
        ): "127.0.0.4",
    }
    junk, rng, app = written(tmp_path / "junk.bvh", "junk"), random.Random(seed), run_app(Setup.default(Sync))
    keys = ["N", "K", "T", "L", "D", "]", "Esc", *["Ctrl+Z", "Ctrl+Y", "Ctrl+S"] * 3, "Ctrl+Shift+S"]

    def mark_of(settings):
        return getattr(settings, "accept_from", "") or getattr(settings, "send", "")

    def contents():
        return {file: file.read_bytes() for file in tmp_path.iterdir()}

    saves, deferred_file = 0, None  # a file that was saved while an edit was being built gets that edit too
    for step in range(250):
        before, title, setup, may_write = contents(), app.title, app.host.setup, None
        was_building, document = app.host.is_building, app.host.document
        kind = rng.choices(["key", "open", "drop", "switch", "wait"], [9, 2, 1, 1, 4])[0]
        if app.view.dialog and rng.random() < 0.5:
            app.accept_dialog(may_write := tmp_path / f"saved {step}.toml")
            marks |= {may_write: mark_of(setup.settings)} if may_write.exists() else {}
        elif kind == "key":
            key = rng.choice(keys)
            may_write = app.host.document.file if key == "Ctrl+S" else None
            assert not may_write or app.session.in_picker or may_write.name in title
            app.press(key, wait=False)
        elif kind == "open":
            app.open(rng.choice(list(marks)), wait=False)
        elif kind == "drop":
            app.drop(rng.choice([song, take, PLAIN, junk]), wait=False)
        elif kind == "switch":
            app.choose(rng.choice([Dancer, Player, Sync]), wait=False)
        else:
            app.settle()
        for file in {file for file, _ in contents().items() ^ before.items()}:
            assert file in (may_write, deferred_file)
            stored, saves = read_setup(file, SCENES).settings, saves + 1
            is_edit_built = was_building and not app.host.is_building and app.host.document is document
            assert (stored, mark_of(stored)) == (app.settings if is_edit_built else setup.settings, marks[file])
        deferred_file = (may_write or deferred_file) if app.host.is_building else None
    assert saves >= 5


def test_a_crash_is_recovered_whatever_another_window_did_since(monkeypatch):
    def with_seed(seed):
        return Setup.default(Player).with_settings(PlayerSettings(seed=seed))

    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        with monkeypatch.context() as patch:
            patch.setattr(os, "getpid", lambda: other.pid)
            autosave.save_last_setup(with_seed(1), Document())
        assert not autosave.recover_crash_copy()
        autosave.save_last_setup(with_seed(2), Document())
        autosave.remove_crash_copy()
        other.kill()
    assert autosave.recover_crash_copy()
    assert read_setup(autosave.last_setup_file(), SCENES).settings.seed == 1
    assert not autosave.recover_crash_copy()
