"""The synthesised strings and the soundtrack, judged by their samples."""

import numpy as np
import pytest

from scenes.guitar.piece import Note
from scenes.guitar.sound import synthesise_note
from tests.support.guitar import make_note
from tests.support.music import steady_beats, write_groove
from tests.support.scenes import guitar
from viewer.music.sound import SAMPLE_RATE


def cents_off(wave, start, end, pitch):
    """Cents from `pitch` to the highest peak within a semitone and a half of it, between two times."""
    span, size = wave[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)], 1 << 21
    spectrum = np.abs(np.fft.rfft(span * np.hanning(len(span)), size))[1:]
    cents = 1200 * np.log2(np.fft.rfftfreq(size, 1 / SAMPLE_RATE)[1:] / 440) - 100 * (pitch - 69)
    return cents[np.argmax(spectrum * (np.abs(cents) < 150))]


def brightness(wave):
    return np.diff(wave[: SAMPLE_RATE // 20]).std() / wave[: SAMPLE_RATE // 20].std()


@pytest.mark.parametrize("pitch", range(35, 101, 3))
def test_every_pitch_is_within_two_cents(pitch):
    assert abs(cents_off(synthesise_note(Note(0, 1, pitch)), 0.1, 0.9, pitch)) < 2


@pytest.mark.parametrize("technique", [{"bend": ((0, 0), (0.3, 2), (1, 2))}, {"bend": ((0, 2), (1, 2))}])
def test_a_bend_arrives_in_tune(technique):
    assert abs(cents_off(synthesise_note(make_note(3, 3, 7, 3, 1, **technique)), 0.4, 0.9, 64)) < 2


def test_a_slide_ends_at_its_fret_and_vibrato_wavers():
    slide = synthesise_note(make_note(0, 1, 5, 1, 1, slide=3))
    assert abs(cents_off(slide, 0.1, 0.7, 69)) < 2 and abs(cents_off(slide, 0.98, 1.04, 72)) < 15
    vibrato = synthesise_note(make_note(0, 1, 5, 1, 2, vibrato=True))
    assert np.ptp([cents_off(vibrato, start, start + 0.05, 69) for start in np.arange(0.5, 0.7, 0.03)]) > 20


def test_hammered_notes_are_softer_and_muted_ones_die_sooner():
    plain, hammered, muted = (
        synthesise_note(make_note(0, 4, 5, 1, 1, **technique))
        for technique in ({}, {"attack": "hammer"}, {"touch": "muted"})
    )
    assert brightness(hammered) < 0.8 * brightness(plain)
    assert muted[SAMPLE_RATE // 2 :].std() < 0.1 * plain[SAMPLE_RATE // 2 :].std()
    assert np.abs(plain[-20:]).max() < 1e-3


def test_the_soundtrack_has_each_note_at_its_time_and_in_tune():
    scene = guitar(piece="c-major", bpm=36)  # long enough to be mixed in two parts
    wave = scene.song.sound.samples()[:, 0].astype(float)
    assert 3000 < np.abs(wave).max() < 31_000
    assert all(
        abs(cents_off(wave, note.time + 0.15, note.time + 0.8, note.pitch)) < 2
        for note in scene.performance.piece.notes
    )


@pytest.mark.parametrize("has_recording", [False, True])
def test_the_metronome_adds_a_click_to_each_beat_and_nothing_else(has_recording, riff, tmp_path):
    music = write_groove(tmp_path / "song.wav", steady_beats(120, 9)) if has_recording else None
    plain, clicking = (guitar(tab=riff, music=music, metronome=is_on).song for is_on in (False, True))
    changed = np.flatnonzero((clicking.sound.samples() != plain.sound.samples()).any(axis=1)) / SAMPLE_RATE
    starts = changed[np.diff(changed, prepend=-1) > 0.1]
    assert starts == pytest.approx(plain.beats.times[plain.beats.times < plain.duration], abs=1e-3)
