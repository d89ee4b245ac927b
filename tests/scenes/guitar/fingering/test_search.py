"""The fingers that are chosen: that a hand can hold them, and that a guitarist would choose them."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest

from scenes.guitar.fingering.costs import fitted_weights
from scenes.guitar.fingering.guitarist import AVERAGE_GUITARIST, REACH, Guitarist
from scenes.guitar.fingering.onsets import build_onsets, gather_chords
from scenes.guitar.fingering.search import finger_piece, search_hand_states
from scenes.guitar.neck import FRET_X, FRETS
from tests.support.guitar import make_chord, make_note, make_piece
from viewer.errors import UserError

C_MAJOR = [(5, 3), (5, 5), (4, 2), (4, 3), (4, 5), (3, 2), (3, 4), (3, 5)]
CHROMATIC = [(2, fret) for fret in range(1, 13)]

short_note = partial(make_note, duration=0.25)


def melody(frets):
    """Four notes a second, from pairs of string and fret."""
    return [short_note(0.25 * index, string, fret) for index, (string, fret) in enumerate(frets)]


def played_notes(notes, guitarist=AVERAGE_GUITARIST):
    return finger_piece(make_piece(notes), guitarist).piece.notes


def chosen_fingers(notes, guitarist=AVERAGE_GUITARIST):
    return "".join(str(note.finger) for note in played_notes(notes, guitarist))


def random_piece(random, is_malformed):
    """A malformed piece has frets off the neck, strings struck twice at once, and notes with no string."""
    notes, time, position, capo = [], 0.0, 3, int(random.choice([0, 0, 2]))
    for _ in range(40):
        time += random.choice([0.02, 0.1, 0.25, 0.5, 2])
        position = int(np.clip(position + random.integers(-2, 3), capo + 1, 18))
        note_count = random.choice([1, 1, 2, 3, 8 if is_malformed else 4])
        for string in random.choice(6, note_count, replace=is_malformed).tolist():
            fret = int(random.integers(30) if is_malformed and random.random() < 0.2 else position + random.integers(4))
            note = short_note(
                time + random.choice([0, 0, 0.012]),
                string + 1,
                capo if random.random() < 0.2 else fret,
                duration=random.choice([0.1, 0.25, 1.5]),
                finger=int(random.integers(5)) * (random.random() < 0.2),
                attack=random.choice(["pluck"] * 6 + ["hammer", "pull", "slid"]),
                touch=random.choice(["plain"] * 9 + ["dead", "harmonic"]),
                slide=int(random.choice([0] * 9 + [2, -2])),
            )
            notes.append(replace(note, string=0, fret=0) if is_malformed and random.random() < 0.2 else note)
    return make_piece(notes, capo=capo)


def random_guitarist(random):
    disabled = frozenset(random.choice([1, 2, 3, 4], random.choice([0, 0, 1, 2, 3]), replace=False).tolist())
    return Guitarist(random.uniform(0.8, 1.2), disabled, read_ahead=random.choice([None, None, 0, 3]))


def assert_a_hand_can_hold(sounding, hand_size):
    assert len({note.string for note in sounding}) == len(sounding)
    pressed = sorted((note for note in sounding if note.finger), key=lambda note: note.finger)
    for low, high in combinations(pressed, 2):
        if low.finger != high.finger:
            reach = REACH[low.finger, high.finger][1] * hand_size / 1000
            assert 0 <= FRET_X[high.fret] - FRET_X[low.fret] <= reach + 1e-9
            continue
        assert low.fret == high.fret
        thinnest = min(low.string, high.string) if low.finger in (2, 3) else 1
        under = [note for note in sounding if thinnest <= note.string <= max(low.string, high.string)]
        assert all(note.fret > low.fret or note.finger == low.finger for note in under if note.touch != "dead")


@pytest.mark.parametrize("seed", range(24))
def test_a_hand_can_hold_all_that_sounds(seed):
    random = np.random.default_rng(seed)
    piece, guitarist = random_piece(random, is_malformed=seed % 2 == 1), random_guitarist(random)
    result = finger_piece(piece, guitarist, transpose=[0, 0, 0, 3, -14][seed % 5])
    notes, marked = result.piece.notes, {(flaw.time, flaw.string) for flaw in result.flaws}
    assert {note.time for note in notes} <= {note.time for note in piece.notes}
    assert marked <= {(note.time, note.string) for note in notes}
    for note in notes:
        if not note.duration:
            assert note.finger == 0
            assert (note.time, note.string) in marked
        elif note.touch != "dead":
            assert piece.capo <= note.fret <= FRETS
            assert note.pitch == piece.tuning[note.string - 1] + note.fret
            assert note.finger in (guitarist.fingers if note.fret > piece.capo else [0])
        sounding = [other for other in notes if other.time <= note.time < other.end - 1e-6]
        assert_a_hand_can_hold(sounding, guitarist.hand_size)


@pytest.mark.parametrize("seed", range(8))
def test_a_pin_holds_or_is_marked(seed):
    random = np.random.default_rng(seed)
    piece = random_piece(random, is_malformed=False)
    result = finger_piece(piece, random_guitarist(random))
    chosen = {(note.time, note.pitch, note.string): note.finger for note in result.piece.notes}
    flawed = {flaw.time for flaw in result.flaws}
    pinned = [note for note in piece.notes if note.finger and note.fret > piece.capo and note.touch != "dead"]
    assert pinned
    for note in pinned:
        assert note.time in flawed or chosen.get((note.time, note.pitch, note.string), note.finger) == note.finger


@pytest.mark.parametrize("seed", range(4))
def test_a_fingering_is_its_own_fingering(seed):
    once = finger_piece(random_piece(np.random.default_rng(seed), is_malformed=False), AVERAGE_GUITARIST).piece
    sounding = replace(once, notes=tuple(note for note in once.notes if note.duration))
    again = finger_piece(sounding, AVERAGE_GUITARIST)
    assert [note.finger for note in again.piece.notes] == [note.finger for note in sounding.notes]
    assert not again.flaws


@pytest.mark.parametrize("seed", range(8))
def test_the_whole_piece_never_costs_more_than_a_short_read_ahead(seed):
    random = np.random.default_rng(seed)
    frets = zip(random.integers(1, 7, 60).tolist(), random.integers(9, size=60).tolist(), strict=True)
    onsets = build_onsets(gather_chords(replace(note, duration=random.choice([0.25, 0.7])) for note in melody(frets)))
    whole, *short = (search_hand_states(onsets, Guitarist(read_ahead=n), fitted_weights())[1] for n in (None, 0, 1, 3))
    assert whole <= min(short) + 1e-6
    assert whole < short[0]


def test_read_ahead_sees_no_further_than_it_says():
    guitarist, start = Guitarist(read_ahead=2), [(3, 5), (3, 7), (2, 5), (3, 7), (3, 5)]
    melodies = [melody([*start, (3, fret), (3, fret + 1)]) for fret in range(1, 12)]
    assert len({chosen_fingers(notes, guitarist)[:3] for notes in melodies}) == 1


def test_scales_are_fingered_as_a_teacher_would():
    assert chosen_fingers(melody(C_MAJOR + C_MAJOR[-2::-1])) == "241241343142142"
    second_octave = [(3, 7), (2, 5), (2, 6), (2, 8), (1, 5), (1, 7), (1, 8)]
    assert chosen_fingers(melody(C_MAJOR + second_octave)) == "241241313124134"
    assert chosen_fingers(melody(C_MAJOR + second_octave), Guitarist(disabled=frozenset({4}))) == "131231313123123"
    assert chosen_fingers(melody(CHROMATIC)) == "123412341234"


def test_a_greedy_hand_runs_out_of_fingers_in_a_chromatic_scale():
    down = melody((string, string + finger) for string in range(1, 6) for finger in (4, 3, 2, 1))
    assert chosen_fingers(down) == "4321" * 5
    assert "1212" in chosen_fingers(down, Guitarist(read_ahead=0))  # it shifts at every other note


@pytest.mark.parametrize(
    ("frets", "expected"), [("x32010", "32010"), ("133211", "134211"), ("x02210", "02310"), ("xx0232", "0132")]
)
def test_common_chords_keep_their_usual_fingers_while_they_are_strummed(frets, expected):
    notes = [note for beat in range(4) for note in make_chord(beat / 2, frets, duration=0.5)]
    assert chosen_fingers(notes) == expected * 4


def test_a_humanised_chord_is_one_chord():
    notes = [replace(note, time=0.005 * index) for index, note in enumerate(make_chord(0, "133211"))]
    assert [(note.time, note.duration) for note in played_notes(notes)] == [(note.time, 1) for note in notes]
    assert chosen_fingers(notes) == "134211"


def test_the_settings_change_the_choice():
    scale = melody(C_MAJOR)
    assert "4" not in chosen_fingers(scale, Guitarist(finger_costs=(1, 1, 1, 10)))
    leap = melody([(3, 3), (3, 7)] * 3)
    onsets = build_onsets(gather_chords(leap))
    loose, stiff = (Guitarist(wrist_cost=5, stretch_cost=0.2), Guitarist(wrist_cost=0.2, stretch_cost=5))
    positions = [set(search_hand_states(onsets, player, fitted_weights())[0]["position"]) for player in (loose, stiff)]
    assert len(positions[0]) == 1 < len(positions[1])
    wide = make_piece([short_note(0, 6, 1), short_note(0, 1, 5)])
    assert not finger_piece(wide, AVERAGE_GUITARIST).flaws
    assert finger_piece(wide, Guitarist(hand_size=0.8)).flaws


def test_some_finger_must_be_left():
    with pytest.raises(UserError, match="All four"):
        Guitarist(disabled=frozenset({1, 2, 3, 4}))


def test_a_bass_note_rings_under_a_tune_unless_the_hand_must_leave():
    bass = short_note(0, 5, 3, duration=2)
    assert played_notes([bass, *melody([(1, 3), (2, 1), (1, 1), (1, 3)])])[0].duration == 2
    assert played_notes([bass, short_note(0.5, 1, 12)])[0].duration == 0.5
    assert played_notes([bass, short_note(1, 5, 0)])[0].duration == 1


def test_a_slide_keeps_its_finger():
    notes = [short_note(0, 3, 5, slide=2), short_note(0.25, 3, 7, attack="slid"), short_note(0.5, 2, 5)]
    first, second, _ = chosen_fingers(notes)
    assert first == second


def test_slurs_take_two_fingers_in_order():
    notes = [short_note(0, 3, 5), short_note(0.25, 3, 7, attack="hammer"), short_note(0.5, 3, 4, attack="pull")]
    first, second, third = chosen_fingers(notes, Guitarist(wrist_cost=0))
    assert first < second > third


def test_a_bend_takes_the_strongest_finger():
    notes = [short_note(0, 2, 5), short_note(0.25, 2, 8, bend=((0, 0), (1, 2))), short_note(0.5, 1, 5)]
    assert chosen_fingers(notes)[1] == "3"
    assert chosen_fingers(notes, Guitarist(disabled=frozenset({3})))[1] == "2"


def test_harmonics_at_one_fret_take_one_finger():
    assert len(set(chosen_fingers([short_note(0, string, 12, touch="harmonic") for string in (2, 3, 4)]))) == 1


def test_a_pin_on_a_disabled_finger_goes_to_its_neighbour():
    result = finger_piece(make_piece([short_note(2, 3, 1, finger=4)]), Guitarist(disabled=frozenset({4})))
    assert result.piece.notes[0].finger == 3
    assert [(flaw.bar, flaw.problem) for flaw in result.flaws] == [(2, "the little finger is disabled")]


def test_a_note_that_two_voices_share_is_played_once():
    result = finger_piece(make_piece([short_note(0, 4, 2), short_note(0, 4, 2, duration=1)]), AVERAGE_GUITARIST)
    assert ([note.duration for note in result.piece.notes], result.flaws) == ([1], ())
