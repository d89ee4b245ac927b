"""Fingers that the user has pinned."""

from scenes import SCENES
from scenes.guitar.pins import apply_pins, locate_note, resolve_pins, set_pin
from scenes.guitar.scene import Guitar
from scenes.guitar.settings import GuitarSettings
from tests.support.guitar import RIFF, make_note, make_piece
from tests.support.scenes import built, guitar
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.scene.events import KeyPress

SWUNG = make_piece([make_note(0, 1, 5), make_note(1 / 3, 1, 7), make_note(2, 1, 7)])


def test_a_pin_snaps_to_a_swung_note_but_not_to_one_further_off():
    assert [note.finger for note in apply_pins(SWUNG, ("1:1.5:1:7=4",)).notes] == [0, 4, 0]
    assert [note.finger for note in apply_pins(SWUNG, ("1:2:1:7=4",)).notes] == [0, 0, 0]


def test_pinning_a_note_again_replaces_the_pin_that_snapped_to_it():
    pins, location = resolve_pins(("1:1.5:1:7=4", "2:1:1:7=1"), SWUNG), locate_note(SWUNG, SWUNG.notes[1])
    assert set_pin(pins, location, 3) == ("2:1:1:7=1", "1:1.67:1:7=3")
    assert set_pin(pins, location, 0) == ("2:1:1:7=1",)


def test_a_pin_and_a_pasted_tab_survive_in_a_setup_and_a_new_file_clears_them(riff, tmp_path):
    pinned = guitar(text=RIFF).on_event(KeyPress("2"), 0.6)
    write_setup(path := tmp_path / "setup.toml", Setup(Guitar, pinned))
    scene = built(read_setup(path, SCENES))
    assert scene.settings == pinned and scene.performance.piece.notes[1].finger == 2
    assert scene.on_event(KeyPress("0"), 0.6).pins == ()
    assert pinned.with_file("tab", riff) == GuitarSettings(tab=riff)
