"""The choreographer's tools: what each does, that it does nothing else, and that the result lasts."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.dancer import editing
from scenes.dancer.dance import choreograph, choreograph_editable
from scenes.dancer.edits import Edits
from scenes.dancer.interpreter import as_guide, by_rule
from scenes.dancer.repertoire import list_moves, move_clip
from scenes.dancer.scene import Dancer
from scenes.dancer.settings import DancerSettings
from tests.scenes.dancer.test_dance import assert_clean_motion, sample_dance
from tests.support.music import steady_beats, write_groove
from tests.support.rigs import write_dance
from tests.support.scenes import InstantJob, points_of
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.host import SceneHost
from viewer.app.setup import Setup
from viewer.motion.humanoid import mirror_positions
from viewer.motion.keyframes import built_in_moves
from viewer.music.song import load_song
from viewer.progress import no_progress

TEMPO, SECONDS = 120, 34
BEATS = steady_beats(TEMPO, SECONDS)
TIME = 10.0  # in the second phrase


class Session:
    """A dance and its settings, to which tools are applied in turn."""

    def __init__(self, dance, settings=None):
        self.settings = settings or DancerSettings()
        self.dance = dance.with_edits(self.settings.dance_edits())

    def after(self, tool, *arguments):
        return Session(self.dance, tool(self.dance, self.settings, *arguments))

    def move(self, name):
        return next(move for move in list_moves(self.dance.editor) if move.name == name)

    def time(self, count):
        return self.dance.warp.times[count]

    def segment(self, count):
        return self.dance.segment_at(self.time(count))


def build(song, settings):
    edits, guide = settings.dance_edits(), as_guide(by_rule)
    dance = choreograph_editable(song, settings.library, None, settings.style, settings.seed, guide, edits, no_progress)
    return Session(dance, settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A song, and a library with one take in each of two styles."""
    folder = tmp_path_factory.mktemp("editing")
    write_groove(folder / "song.wav", BEATS)
    for style in ("one", "two"):
        (folder / "library" / style).mkdir(parents=True)
        write_dance(folder / "library" / style / "a.bvh")
    return folder


@cache
def song_in(folder):
    return replace(load_song(folder / "song.wav"), beats=BEATS)


@cache
def unedited(folder, library=None):
    return build(song_in(folder), DancerSettings(library=library))


@pytest.fixture
def song(folder):
    return song_in(folder)


@pytest.fixture
def start(folder):
    return unedited(folder)


@pytest.fixture
def mocap(folder):
    return unedited(folder, folder / "library")


@pytest.fixture
def with_vine(start):
    """A move of eight counts on the counts 20 to 28."""
    return start.after(editing.put_move, start.move("rolling_vine"), start.time(20) + 0.1)


def changed_counts(first, second):
    """The counts in which any frame differs between two sessions."""
    times = np.arange(0, first.time(-1), 1 / 60)
    a, b = (each.dance.at(times) for each in (first, second))
    differs = (a.rotations != b.rotations).any(axis=(1, 2)) | (a.translations != b.translations).any(axis=(1, 2))
    return set(np.searchsorted(first.dance.warp.times, times[differs]) - 1)


def random_edit(session, random):
    """A tool with its arguments, and the counts that it is meant to change."""
    dance, editor = session.dance, session.dance.editor
    count, phrase = int(random.integers(len(dance.timeline))), int(random.integers(len(dance.phrases)))
    segment, moves = session.segment(count), list_moves(editor)
    move, own, shift = moves[random.integers(len(moves))], editor.counts_of(segment), int(random.integers(-3, 4))
    first = int(np.clip(own.start + shift, 0, len(dance.timeline) - 1))
    return [
        ((editing.put_move, move, session.time(count)), range(count, count + move.counts)),
        ((editing.put_on_phrase, move, phrase), editor.phrase_counts[phrase]),
        ((editing.replace_segment, segment, move), own),
        ((editing.mirror_segment, segment), own),
        ((editing.remove_segment, segment), own),
        ((editing.reroll_segment, segment), own),
        ((editing.drag_segment, segment, session.time(first)), {*own, *range(first, first + len(own))}),
        ((editing.trim_segment, segment, session.time(first), segment.until), {*own, *range(first, own.stop)}),
        ((editing.trim_segment, segment, segment.time, segment.until - 60 / TEMPO), own[-1:]),
        ((editing.toggle_pin, phrase), ()),
    ][random.integers(10)]


@pytest.mark.parametrize("source", ["start", "mocap"])
def test_edits_change_nothing_else_join_cleanly_and_come_back_from_the_settings(source, song, request):
    session, random = request.getfixturevalue(source), np.random.default_rng(1)
    history = [session]
    for _ in range(14):
        edit, counts = random_edit(session, random)
        history.append(session := session.after(*edit))
        assert changed_counts(*history[-2:]) <= {count + step for count in counts for step in (-1, 0, 1)}, edit
    assert len(changed_counts(history[0], session)) > 30
    assert_clean_motion(sample_dance(session.dance))
    assert not changed_counts(session, build(song, session.settings))
    assert not changed_counts(history[5], Session(session.dance, history[5].settings))


def test_outside_the_edited_spans_the_dance_is_the_unedited_one(with_vine):
    dance, times = with_vine.dance, np.arange(0, SECONDS, 0.007)
    ((start, end),) = dance.edited_spans
    is_same = (dance.at(times).rotations == dance.unedited.at(times).rotations).all(axis=(1, 2))
    assert is_same[(times < start) | (times > end)].all()
    assert (start, end) == pytest.approx((with_vine.time(19), with_vine.time(28)), abs=0.02)
    assert dance.edited_phrases == set(dance.editor.phrases_of(with_vine.segment(20)))
    assert [dance.is_edited(with_vine.segment(count)) for count in (19, 20, 28)] == [False, True, False]


def test_a_move_that_is_put_is_danced_as_its_preview_shows(start):
    move = start.move("point")
    put, counts = start.after(editing.put_move, move, start.time(20)), np.arange(move.counts)
    danced, shown = put.dance.at(put.time(20 + counts)), move_clip(put.dance.editor, move, counts)
    danced, shown = (each - each[:, :1] for each in (danced.world_positions(), shown.world_positions()))
    assert np.median(np.abs(danced - shown).max(axis=1)) < 0.1
    mirrored = put.after(editing.mirror_segment, put.segment(20)).dance.at(put.time(20 + counts)).world_positions()
    assert np.median(np.abs(mirror_positions(mirrored - mirrored[:, :1]) - shown).max(axis=1)) < 0.1


def test_a_phrase_is_filled_with_a_move_to_each_side_in_turn(start):
    steps = start.after(editing.put_on_phrase, start.move("rolling_vine"), 1).dance.steps[1]
    assert [(step.take, step.mirrored) for step in steps[:2]] == [("rolling_vine", False), ("rolling_vine", True)]
    assert sum(step.counts for step in steps) == len(start.dance.phrases[1])


def test_each_repeat_adds_a_copy_until_the_song_ends(with_vine):
    session, vine = with_vine, with_vine.segment(20)
    for copies in range(1, 8):
        later_takes = [step.take for step in session.dance.segments if step.time >= vine.time]
        assert later_takes.count(vine.take) >= min(copies, 6)
        session = session.after(editing.repeat_segment, vine)
    assert session.after(editing.repeat_segment, vine).settings == session.settings
    assert session.segment(28) == replace(vine, time=session.time(28), until=session.time(36))


def test_a_repeated_phrase_has_the_same_steps(start):
    first, second = start.after(editing.repeat_phrase, 1).dance.steps[1:3]
    assert [(step.take, step.start) for step in first] == [(step.take, step.start) for step in second]


def test_a_dragged_segment_uncovers_the_unedited_dance(start, with_vine):
    dragged = with_vine.after(editing.drag_segment, with_vine.segment(20), start.time(23))
    assert (dragged.segment(23).take, dragged.segment(23).counts) == ("rolling_vine", 8)
    assert changed_counts(start, dragged) <= set(range(22, 32))
    assert not changed_counts(start, dragged.after(editing.remove_segment, dragged.segment(23)))


def test_a_trimmed_segment_is_drawn_out_again_no_further_than_its_take(with_vine):
    vine = with_vine.segment(20)
    trimmed = with_vine.after(editing.trim_segment, vine, with_vine.time(22), with_vine.time(25))
    part = trimmed.segment(22)
    assert (part.counts, vine.start < part.start < part.end < vine.end) == (3, True)
    assert editing.trim_limits(trimmed.dance, part) == (with_vine.time(20), with_vine.time(28))
    assert not changed_counts(with_vine, trimmed.after(editing.trim_segment, part, 0, SECONDS))


def test_counts_trimmed_from_the_unedited_dance_get_other_moves(start):
    long = max(start.dance.segments[1:-2], key=lambda step: step.counts)
    trimmed = start.after(editing.trim_segment, long, long.time, long.until - 1)
    assert trimmed.dance.segment_at(long.time).counts == long.counts - 2
    assert trimmed.dance.segment_at(long.until - 1).take != long.take


@pytest.mark.parametrize("source", ["start", "mocap"])
def test_each_re_roll_changes_its_own_phrase_alone(source, request):
    first = request.getfixturevalue(source)
    once = first.after(editing.reroll_phrase, 1)
    twice = once.after(editing.reroll_phrase, 1)
    for a, b in ((first, once), (once, twice), (first, twice)):
        assert [index for index, steps in enumerate(a.dance.steps) if steps != b.dance.steps[index]] == [1]
    assert Session(first.dance, replace(twice.settings, edits=())).dance.steps == twice.dance.steps
    assert twice.after(editing.revert_phrase, 1).settings == first.settings


def test_a_section_takes_a_style_and_an_energy_but_for_its_pinned_phrases(start):
    section = start.dance.editor.section_of(1)
    pinned = start.after(editing.toggle_pin, section[-1]) if len(section) > 1 else start
    calm, wild = (pinned.after(editing.set_section, 1, "house", energy) for energy in (0, 1))
    assert editing.section_edit(wild.dance, 1).style == "house"
    energies = []
    for session in (calm, wild):
        steps = [step for phrase in set(section) - pinned.dance.pinned_phrases for step in session.dance.steps[phrase]]
        moves = [built_in_moves()[step.take] for step in steps]
        assert {move.style for move in moves if not move.role} == {"house"}
        assert all(session.dance.steps[phrase] == start.dance.steps[phrase] for phrase in pinned.dance.pinned_phrases)
        energies.append(np.mean([move.energy for move in moves]))
    assert energies[1] > energies[0] + 0.1
    assert wild.after(editing.set_section, 1).settings == pinned.settings


def test_edited_and_pinned_phrases_outlast_another_seed_and_style(song, with_vine):
    edited = with_vine.after(editing.toggle_pin, 0).after(editing.reroll_phrase, 2)
    other = build(song, replace(edited.settings.with_another_dance(), style="lyrical"))
    kept = [index for index, steps in enumerate(edited.dance.steps) if steps == other.dance.steps[index]]
    assert kept == [0, 1, 2]
    assert other.after(editing.toggle_pin, 0).dance.steps[0] == other.dance.unedited.steps[0]


@pytest.mark.parametrize("stride", [slice(None), slice(None, None, 2)], ids=["later", "half as quick"])
def test_an_edit_and_a_pin_with_no_end_keep_their_times_when_the_beats_are_corrected(song, start, stride):
    filled = start.after(editing.put_on_phrase, start.move("rolling_vine"), 1)
    steps = filled.dance.steps[1]
    beats = steady_beats(TEMPO / (stride.step or 1), SECONDS, start=song.beats.times[0] + 0.06)
    corrected = build(replace(song, beats=beats), filled.settings)
    pins = tuple(str(replace(step, until=step.time)) for step in steps)
    for dance in (corrected.dance, Session(corrected.dance, DancerSettings(pins=pins)).dance):
        for step in steps:
            danced = dance.segment_at(step.time + 1)
            assert (danced.take, danced.start, danced.end) == (step.take, step.start, step.end)
            assert (danced.time, danced.until) == pytest.approx((step.time, step.until), abs=0.1)


def test_an_edit_keeps_its_take_when_the_library_is_narrowed_to_another_style(song, mocap):
    move = next(move for move in list_moves(mocap.dance.editor) if move.style == "two")
    settings = replace(mocap.after(editing.put_move, move, TIME).settings, style="one")
    narrowed = build(song, replace(settings, edits=()))
    assert Session(narrowed.dance, settings).dance.segment_at(TIME + 1).take == "two/a.bvh"


def test_a_missing_take_or_style_is_a_warning_and_its_edit_is_kept(mocap, with_vine, warnings):
    settings = replace(mocap.settings, edits=with_vine.settings.edits, sections=("at 30 style polka",))
    session = Session(mocap.dance, settings)
    assert ["polka" in warnings()[0], "not in this library" in warnings()[1]] == [True, True]
    assert set(settings.edits) <= set(session.after(editing.mirror_phrase, 0).settings.edits)


def test_a_dance_crosses_to_another_process_whatever_its_interpreter(song, start, with_vine):
    copy = Session(pickle.loads(pickle.dumps(start.dance)), with_vine.settings)
    assert not changed_counts(copy, with_vine)
    assert pickle.dumps(choreograph(song, interpreter=lambda phrase: by_rule(phrase) + 1))


def test_an_edit_and_its_undo_need_no_build(folder, song):
    host = SceneHost(SimulatedAudio().transport, InstantJob)
    host.open(Setup(Dancer, DancerSettings(music=folder / "song.wav")))
    host.poll()
    jobs, before = InstantJob.started, points_of(host.scene, [TIME]).positions
    host.edit(editing.reroll_phrase(host.scene.dance, host.scene.settings, 1))
    assert np.abs(points_of(host.scene, [TIME]).positions - before).max() > 0.1
    host.step_history(-1)
    assert (points_of(host.scene, [TIME]).positions == before).all()
    assert (InstantJob.started, host.scene.dance.edits) == (jobs, Edits())


def test_only_a_re_roll_of_a_followed_video_needs_a_build(tmp_path):
    for settings, needs_build in ((DancerSettings(), False), (DancerSettings(follow=tmp_path / "a.mp4"), True)):
        rerolled = replace(settings, rerolls=(TIME,))
        assert (rerolled.build_inputs() != settings.build_inputs()) == needs_build
        assert (Dancer.data_inputs(rerolled) != Dancer.data_inputs(settings)) == needs_build
