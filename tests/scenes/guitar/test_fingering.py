from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from scenes.guitar.fingering.beam import cheapest_hands
from scenes.guitar.fingering.chords import chords_of, in_order
from scenes.guitar.fingering.grips import REACH
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.onsets import onsets_of
from scenes.guitar.fingering.search import finger_piece
from scenes.guitar.fingering.weights import fitted_weights
from scenes.guitar.neck import FRET_X, FRETS, STANDARD_TUNING
from scenes.guitar.piece import Note, Piece
from viewer.errors import UserError
from viewer.music.beats import Beats

AVERAGE = Guitarist()
C_MAJOR = [(5, 3), (5, 5), (4, 2), (4, 3), (4, 5), (3, 2), (3, 4), (3, 5)]
CHROMATIC = [(2, fret) for fret in range(1, 13)]


def piece_of(notes, capo=0):
    """Bars last two seconds."""
    return Piece("", in_order(notes), Beats.steady(4, 120, 4), np.arange(50) * 2.0, np.arange(1, 51), 120, capo=capo)


def note_at(time, string, fret, duration=0.25, **more):
    return Note(time, duration, STANDARD_TUNING[string - 1] + fret, string, fret, **more)


def line(spots):
    return [note_at(0.25 * index, *spot) for index, spot in enumerate(spots)]


def chord(frets, time=0.0, duration=1.0):
    return [note_at(time, 6 - at, int(fret), duration) for at, fret in enumerate(frets) if fret != "x"]


def played(notes, guitarist=AVERAGE):
    return finger_piece(piece_of(notes), guitarist).piece.notes


def fingers(notes, guitarist=AVERAGE):
    return "".join(str(note.finger) for note in played(notes, guitarist))


def random_piece(random, wild):
    """A wild one has frets off the neck, strings struck twice at once, and notes with no string."""
    notes, time, position, capo = [], 0.0, 3, int(random.choice([0, 0, 2]))
    for _ in range(40):
        time += random.choice([0.02, 0.1, 0.25, 0.5, 2])
        position = int(np.clip(position + random.integers(-2, 3), capo + 1, 18))
        for string in random.choice(6, random.choice([1, 1, 2, 3, 8 if wild else 4]), replace=wild).tolist():
            fret = int(random.integers(30) if wild and random.random() < 0.2 else position + random.integers(4))
            note = note_at(
                time + random.choice([0, 0, 0.012]),
                string + 1,
                capo if random.random() < 0.2 else fret,
                random.choice([0.1, 0.25, 1.5]),
                finger=int(random.integers(5)) * (random.random() < 0.2),
                attack=random.choice(["pluck"] * 6 + ["hammer", "pull", "slid"]),
                touch=random.choice(["plain"] * 9 + ["dead", "harmonic"]),
                slide=int(random.choice([0] * 9 + [2, -2])),
            )
            notes.append(replace(note, string=0, fret=0) if wild and random.random() < 0.2 else note)
    return piece_of(notes, capo)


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
    piece, guitarist = random_piece(random, wild=seed % 2 == 1), random_guitarist(random)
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
        assert_a_hand_can_hold([one for one in notes if one.time <= note.time < one.end - 1e-6], guitarist.hand_size)


@pytest.mark.parametrize("seed", range(8))
def test_a_pin_holds_or_is_marked(seed):
    random = np.random.default_rng(seed)
    piece = random_piece(random, wild=False)
    result = finger_piece(piece, random_guitarist(random))
    chosen = {(note.time, note.pitch, note.string): note.finger for note in result.piece.notes}
    flawed = {flaw.time for flaw in result.flaws}
    pinned = [note for note in piece.notes if note.finger and note.fret > piece.capo and note.touch != "dead"]
    assert pinned
    for note in pinned:
        assert note.time in flawed or chosen.get((note.time, note.pitch, note.string), note.finger) == note.finger


@pytest.mark.parametrize("seed", range(4))
def test_a_fingering_is_its_own_fingering(seed):
    once = finger_piece(random_piece(np.random.default_rng(seed), wild=False), AVERAGE).piece
    sounding = replace(once, notes=tuple(note for note in once.notes if note.duration))
    again = finger_piece(sounding, AVERAGE)
    assert [note.finger for note in again.piece.notes] == [note.finger for note in sounding.notes]
    assert not again.flaws


@pytest.mark.parametrize("seed", range(8))
def test_the_whole_piece_never_costs_more_than_a_short_read_ahead(seed):
    random = np.random.default_rng(seed)
    spots = zip(random.integers(1, 7, 60).tolist(), random.integers(9, size=60).tolist(), strict=True)
    onsets = onsets_of(chords_of(replace(note, duration=random.choice([0.25, 0.7])) for note in line(spots)), 0)
    whole, *short = (cheapest_hands(onsets, Guitarist(read_ahead=n), fitted_weights())[1] for n in (None, 0, 1, 3))
    assert whole <= min(short) + 1e-6
    assert whole < short[0]


def test_read_ahead_sees_no_further_than_it_says():
    guitarist, start = Guitarist(read_ahead=2), [(3, 5), (3, 7), (2, 5), (3, 7), (3, 5)]
    assert len({fingers(line([*start, (3, fret), (3, fret + 1)]), guitarist)[:3] for fret in range(1, 12)}) == 1


def test_scales_are_fingered_as_a_teacher_would():
    assert fingers(line(C_MAJOR + C_MAJOR[-2::-1])) == "241241343142142"
    second_octave = [(3, 7), (2, 5), (2, 6), (2, 8), (1, 5), (1, 7), (1, 8)]
    assert fingers(line(C_MAJOR + second_octave)) == "241241313124134"
    assert fingers(line(C_MAJOR + second_octave), Guitarist(disabled=frozenset({4}))) == "131231313123123"
    assert fingers(line(CHROMATIC)) == "123412341234"


def test_a_greedy_hand_runs_out_of_fingers_in_a_chromatic_scale():
    down = line((string, string + finger) for string in range(1, 6) for finger in (4, 3, 2, 1))
    assert fingers(down) == "4321" * 5
    assert "1212" in fingers(down, Guitarist(read_ahead=0))  # it shifts at every other note


@pytest.mark.parametrize(
    ("frets", "expected"), [("x32010", "32010"), ("133211", "134211"), ("x02210", "02310"), ("xx0232", "0132")]
)
def test_common_chords_keep_their_usual_fingers_while_they_are_strummed(frets, expected):
    assert fingers([note for beat in range(4) for note in chord(frets, beat / 2, 0.5)]) == expected * 4


def test_a_humanised_chord_is_one_chord():
    notes = [replace(note, time=0.005 * index) for index, note in enumerate(chord("133211"))]
    assert [(note.time, note.duration) for note in played(notes)] == [(note.time, 1) for note in notes]
    assert fingers(notes) == "134211"


def test_the_settings_change_the_choice():
    scale = line(C_MAJOR)
    assert "4" not in fingers(scale, Guitarist(finger_costs=(1, 1, 1, 10)))
    leap = line([(3, 3), (3, 7)] * 3)
    onsets = onsets_of(chords_of(leap), 0)
    loose, stiff = (Guitarist(wrist_cost=5, stretch_cost=0.2), Guitarist(wrist_cost=0.2, stretch_cost=5))
    positions = [set(cheapest_hands(onsets, one, fitted_weights())[0]["position"]) for one in (loose, stiff)]
    assert len(positions[0]) == 1 < len(positions[1])
    wide = piece_of([note_at(0, 6, 1), note_at(0, 1, 5)])
    assert not finger_piece(wide, AVERAGE).flaws
    assert finger_piece(wide, Guitarist(hand_size=0.8)).flaws


def test_some_finger_must_be_left():
    with pytest.raises(UserError, match="All four"):
        Guitarist(disabled=frozenset({1, 2, 3, 4}))


def test_a_bass_note_rings_under_a_tune_unless_the_hand_must_leave():
    bass = note_at(0, 5, 3, duration=2)
    assert played([bass, *line([(1, 3), (2, 1), (1, 1), (1, 3)])])[0].duration == 2
    assert played([bass, note_at(0.5, 1, 12)])[0].duration == 0.5
    assert played([bass, note_at(1, 5, 0)])[0].duration == 1


def test_a_slide_keeps_its_finger():
    first, second, _ = fingers([note_at(0, 3, 5, slide=2), note_at(0.25, 3, 7, attack="slid"), note_at(0.5, 2, 5)])
    assert first == second


def test_slurs_take_two_fingers_in_order():
    notes = [note_at(0, 3, 5), note_at(0.25, 3, 7, attack="hammer"), note_at(0.5, 3, 4, attack="pull")]
    first, second, third = fingers(notes, Guitarist(wrist_cost=0))
    assert first < second > third


def test_a_bend_takes_the_strongest_finger():
    notes = [note_at(0, 2, 5), note_at(0.25, 2, 8, bend=((0, 0), (1, 2))), note_at(0.5, 1, 5)]
    assert fingers(notes)[1] == "3"
    assert fingers(notes, Guitarist(disabled=frozenset({3})))[1] == "2"


def test_harmonics_at_one_fret_take_one_finger():
    assert len(set(fingers([note_at(0, string, 12, touch="harmonic") for string in (2, 3, 4)]))) == 1


def test_a_pin_on_a_disabled_finger_goes_to_its_neighbour():
    result = finger_piece(piece_of([note_at(2, 3, 1, finger=4)]), Guitarist(disabled=frozenset({4})))
    assert result.piece.notes[0].finger == 3
    assert [(flaw.bar, flaw.problem) for flaw in result.flaws] == [(2, "the little finger is disabled")]


@pytest.mark.parametrize(
    ("spots", "problem", "semitones"),
    [
        ([(3, 26)], "past the last fret: moved to string 2", 0),
        ([(1, 27)], "past the last fret: played an octave lower", -12),
        ([(2, 3), (2, 5)], "two notes on one string: moved to string 3", 0),
        ([(6, 1), (3, 12)], "too wide a stretch: moved to string 1", 0),
    ],
)
def test_the_unplayable_is_marked_and_played_as_nearly_as_it_can_be(spots, problem, semitones):
    notes = [note_at(4, *spot) for spot in spots]
    result = finger_piece(piece_of(notes), AVERAGE)
    assert [(flaw.bar, flaw.problem) for flaw in result.flaws] == [(3, problem)]
    assert sum(note.pitch for note in result.piece.notes) == sum(note.pitch for note in notes) + semitones


def test_a_note_that_two_voices_share_is_played_once():
    result = finger_piece(piece_of([note_at(0, 4, 2), note_at(0, 4, 2, duration=1)]), AVERAGE)
    assert ([note.duration for note in result.piece.notes], result.flaws) == ([1], ())
