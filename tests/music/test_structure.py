"""Phrases, sections and the features of each beat."""

import pytest

from tests.support.music import built_in_song, steady_beats, write_groove
from viewer.music.listening import song_spectrogram
from viewer.music.song import load_song
from viewer.music.structure import find_structure


@pytest.mark.parametrize(("per_bar", "length"), [(2, 16), (3, 12), (4, 16), (5, 15)])
def test_phrases_are_whole_bars_and_downbeats_are_strong(per_bar, length, tmp_path):
    beats = steady_beats(140, 40, per_bar)
    structure = find_structure(song_spectrogram(load_song(write_groove(tmp_path / "a.wav", beats)).sound), beats)
    assert [beat for phrase in structure.phrases for beat in phrase] == list(range(len(beats)))
    assert all(beats.positions[phrase.start] == 1 for phrase in structure.phrases)
    assert {len(phrase) for phrase in structure.phrases[1:-1]} == {length}
    assert structure.strengths[beats.positions == 1].mean() > structure.strengths[beats.positions > 1].mean()


def test_a_chorus_that_returns_is_known_and_is_louder_than_the_bridge():
    song = built_in_song()
    structure = find_structure(song_spectrogram(song.sound), song.beats)

    def at_bar(bar):
        return next(section for section in structure.sections if structure.section_span(section)[1] > bar * 240 / 116)

    verse, chorus, bridge, again = map(at_bar, (6, 18, 35, 46))
    assert chorus.kind == again.kind not in (verse.kind, bridge.kind)
    assert chorus.energy > verse.energy > bridge.energy
    assert structure.section_span(chorus)[0] == pytest.approx(16 * 240 / 116)
