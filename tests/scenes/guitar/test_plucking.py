"""The plucked string, judged by its samples."""

import numpy as np
import pytest

from scenes.guitar.piece import Note
from scenes.guitar.plucking import plucked
from scenes.guitar.strokes import struck_at
from tests.support.guitar import chord, note, piece_of
from tests.support.scenes import guitar
from viewer.music.sound import RATE


def cents_off(wave, start, end, pitch):
    """From the peak of the spectrum within a semitone and a half of `pitch`."""
    span, size = wave[int(start * RATE) : int(end * RATE)], 1 << 21
    spectrum = np.abs(np.fft.rfft(span * np.hanning(len(span)), size))[1:]
    cents = 1200 * np.log2(np.fft.rfftfreq(size, 1 / RATE)[1:] / 440) - 100 * (pitch - 69)
    return cents[np.argmax(spectrum * (np.abs(cents) < 150))]


def brightness(wave):
    return np.diff(wave[: RATE // 20]).std() / wave[: RATE // 20].std()


@pytest.mark.parametrize("pitch", range(35, 101, 3))
def test_every_pitch_is_within_two_cents(pitch):
    assert abs(cents_off(plucked(Note(0, 1, pitch)), 0.1, 0.9, pitch)) < 2


@pytest.mark.parametrize("technique", [{"bend": ((0, 0), (0.3, 2), (1, 2))}, {"bend": ((0, 2), (1, 2))}])
def test_a_bend_arrives_in_tune(technique):
    assert abs(cents_off(plucked(note(3, 3, 7, 3, 1, **technique)), 0.4, 0.9, 64)) < 2


def test_a_slide_ends_at_its_fret_and_vibrato_wavers():
    slide = plucked(note(0, 1, 5, 1, 1, slide=3))
    assert abs(cents_off(slide, 0.1, 0.7, 69)) < 2 and abs(cents_off(slide, 0.98, 1.04, 72)) < 15
    shaken = plucked(note(0, 1, 5, 1, 2, vibrato=True))
    assert np.ptp([cents_off(shaken, start, start + 0.05, 69) for start in np.arange(0.5, 0.7, 0.03)]) > 20


def test_hammered_notes_are_softer_and_muted_ones_die_sooner():
    plain, hammered, muted = (
        plucked(note(0, 4, 5, 1, 1, **it)) for it in ({}, {"attack": "hammer"}, {"touch": "muted"})
    )
    assert brightness(hammered) < 0.8 * brightness(plain)
    assert muted[RATE // 2 :].std() < 0.1 * plain[RATE // 2 :].std()
    assert np.abs(plain[-20:]).max() < 1e-3


def test_strums_go_down_on_the_beat_and_up_between():
    struck = struck_at(piece_of([*chord(1, "320003", "210003", 0.25), *chord(1.25, "320003", "210003")]))
    assert [it.string for it in sorted(struck, key=struck.get)] == [6, 5, 4, 3, 2, 1, 1, 2, 3, 4, 5, 6]


def test_the_soundtrack_has_each_note_at_its_time_and_in_tune():
    scene = guitar(piece="c-major", bpm=36)  # long enough to be mixed in two parts
    wave = scene.song.sound.samples()[:, 0].astype(float)
    assert 3000 < np.abs(wave).max() < 31_000
    assert all(
        abs(cents_off(wave, it.time + 0.15, it.time + 0.8, it.pitch)) < 2 for it in scene.performance.piece.notes
    )
