"""`beatstage beats`: prints a song's beats or its sections as tab-separated columns."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from viewer.app.terminal import progress_bar
from viewer.errors import file_error
from viewer.music.beats import NO_BEATS
from viewer.music.corrections import load_saved_beats
from viewer.music.song import load_song
from viewer.scene.protocol import SceneType


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("song", type=Path, metavar="SONG")
    parser.add_argument("--uncorrected", action="store_true", help="leave out the corrections made on the timeline")
    parser.add_argument("--sections", action="store_true", help="print sections instead: start, end, letter, energy")


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    from viewer.music.listening import song_spectrogram, with_found_beats
    from viewer.music.structure import find_structure

    with progress_bar() as progress:
        song = load_song(arguments.song, progress)
        corrected = NO_BEATS if arguments.uncorrected else load_saved_beats(song)
        beats = corrected or with_found_beats(song, progress).beats
    if len(beats) < 2 or song.sound is None:
        raise file_error(arguments.song, "no beats can be heard: it is silent, or too short. Choose a song.")
    if arguments.sections:
        structure = find_structure(song_spectrogram(song.sound), beats)
        for section in structure.sections:
            start, end = structure.section_span(section)
            print(f"{start:.3f}\t{end:.3f}\t{section.letter}\t{section.energy:.2f}")
    else:
        for time, position in zip(beats.times, beats.positions, strict=True):
            print(f"{time:.3f}\t{position}")
