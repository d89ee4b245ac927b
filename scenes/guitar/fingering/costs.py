"""The moves that the fretting hand can make from one onset to the next, and what each costs.

As in Handrix (ElKoura and Singh 2003), a move's cost is a sum over the fingers and the wrist, with separate terms for
effort, stretch, strength and dexterity. A cost of 1 is about that of an unhurried shift. `WEIGHTS_FILE` holds the
fitted weights, and says what each is for. In the kernels, strings are indices from 0, `before` and `after` are
`HAND_STATE` records, and `shape` holds every note that sounds after the move.
"""

import tomllib
from functools import cache
from typing import Any

import numpy as np

from scenes.guitar.fingering.guitarist import INDEX, OPEN, RING, SILENT, Guitarist, can_hold, reach_tables
from scenes.guitar.fingering.onsets import QUICK_MOVE, SLIDE, SLUR
from scenes.guitar.neck import FRET_X, STRINGS
from viewer.storage.folders import ASSETS
from viewer.storage.kernels import kernel

WEIGHTS_FILE = ASSETS / "guitar" / "fingering.toml"

# These costs are not fitted, because the data has no examples of them.
BROKEN_PIN_COST = 1000.0  # a neighbour of the pinned finger; a tenth more for each finger further away
BROKEN_LINK_COST = 20.0  # a slide that changes finger, or a slur whose two fingers cannot both be down
REGRIP_COST = 3.0  # a new finger for a note of a repeated chord
SPLIT_HARMONIC_COST = 10.0  # two fingers for harmonics at one fret
BEND_COSTS = (0.0, 5.0, 2.0, 0.0, 6.0)  # by finger
UNSUPPORTED_BEND_COST = 2.0  # for each note held by the finger behind a bend, which then cannot help to push
OVERREACH_COST = 100.0  # for each metre past the comfortable reach
FAST_SHIFT_COST, MAX_EASY_SHIFT_SPEED = 4.0, 1.2  # for each metre a second above that speed
SPARED_FINGER_COST = 1.0  # for each note, and each unit by which its entry in `Guitarist.finger_costs` exceeds 1

POSITION_OFFSETS = (0, -1, 1, 2)  # the positions tried for a grip, from the one that suits its lowest finger
PAIR_INDEX = np.array([[0] * 5, [0, 0, 0, 1, 2], [0, 0, 0, 3, 4], [0, 0, 0, 0, 5]])  # by lower and higher finger
ALONG_STRING, ACROSS_FRET, INTO_BARRE, DIAGONAL = range(4)  # ways for one finger to hop between notes

Record = Any  # one element of a structured array

HAND_STATE = np.dtype(
    [
        ("position", np.int8),  # 0 before the first fretted note
        ("grip", np.int8, STRINGS),  # it includes fingers that still hover over a note that has ended
        ("ringing", np.int8, STRINGS),  # whether each string sounds
    ]
)
_REACH_FIELDS = [(name, np.float64, (5, 5)) for name in ("comfortable_reach", "max_reach")]
_COST_FIELDS = [(name, np.float64) for name in ("wrist_cost", "stretch_cost", "broken_pin_cost")]
GUITARIST = np.dtype([*_REACH_FIELDS, ("finger_costs", np.float64, 5), *_COST_FIELDS])


@cache
def fitted_weights() -> Record:
    """The weights in `WEIGHTS_FILE`, as a record with a field for each of its keys."""
    tables = tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    fields = [(name, np.float64, np.shape(table)) for name, table in tables.items()]
    return np.array([tuple(tables.values())], fields)[0]


def guitarist_record(guitarist: Guitarist, broken_pin_cost: float = BROKEN_PIN_COST) -> Record:
    """The guitarist as a `GUITARIST` record, which kernels can read."""
    finger_costs = SPARED_FINGER_COST * (np.array([1, *guitarist.finger_costs]) - 1)
    costs = finger_costs, guitarist.wrist_cost, guitarist.stretch_cost, broken_pin_cost
    return np.array([(*reach_tables(guitarist.hand_size), *costs)], GUITARIST)[0]


@kernel
def expand_states(
    states: np.ndarray, grips: np.ndarray, onset: Record, weights: Record, guitarist: Record, successors: np.ndarray
) -> np.ndarray:
    """Moves each hand state to each grip in each position, and returns the costs, infinite for impossible moves.

    The new states are written to `successors`. Both it and the result are (states, grips, `POSITION_OFFSETS`).
    """
    costs = np.full(successors.shape, np.inf)
    shape = np.empty(STRINGS, np.int8)
    for state in range(len(states)):
        before = states[state]
        for grip in range(len(grips)):
            after = successors[state, grip, 0]
            _take_grip(before, after, shape, grips[grip], onset, guitarist.max_reach)
            cost = fingers_cost(before, after, shape, onset, weights, guitarist)
            for slot in range(len(POSITION_OFFSETS) - 1, -1, -1):  # slot 0 is copied to the others, so it changes last
                position = _candidate_position(before, after, shape, onset, slot)
                if position >= 0:
                    successors[state, grip, slot] = after
                    moved = successors[state, grip, slot]
                    _move_wrist(before, moved, position, onset)
                    costs[state, grip, slot] = cost + wrist_cost(before, moved, onset, weights, guitarist)
    return costs


@kernel
def _take_grip(
    before: Record, after: Record, shape: np.ndarray, grip: np.ndarray, onset: Record, max_reach: np.ndarray
) -> None:
    """Fills `after` and `shape` with the new notes and with as many ringing notes as can be kept, the longest first."""
    for string in range(STRINGS):
        shape[string] = onset.shape[string]
        after.grip[string], after.ringing[string] = grip[string], onset.struck[string]
    for string in onset.longest_first:
        if before.ringing[string] and not onset.struck[string] and onset.time_left[string] > 1e-9:
            shape[string], after.grip[string] = onset.last_shape[string], before.grip[string]
            after.ringing[string] = can_hold(shape, after.grip, max_reach)
            if not after.ringing[string]:
                shape[string], after.grip[string] = SILENT, 0


@kernel
def _candidate_position(before: Record, after: Record, shape: np.ndarray, onset: Record, slot: int) -> int:
    """The position for one of `POSITION_OFFSETS`, or -1 if it is not worth trying. Open strings cause no shift."""
    lowest_finger, position, is_fretting = 5, 0, False
    for string in range(STRINGS):
        is_fretting |= onset.shape[string] > OPEN
        if 0 < after.grip[string] < lowest_finger:
            lowest_finger = after.grip[string]
            position = shape[string] - lowest_finger + 1
    if not is_fretting:
        return before.position if slot == 0 else -1
    if slot == 0:
        return max(position, onset.capo + 1)
    position += POSITION_OFFSETS[slot]
    return position if position > onset.capo and (POSITION_OFFSETS[slot] < 2 or lowest_finger >= RING) else -1


@kernel
def _move_wrist(before: Record, after: Record, position: int, onset: Record) -> None:
    """Sets the hand's position. Unless that is a shift, idle fingers stay over their recent notes."""
    after.position = position
    if position == before.position:
        busy = 0  # a bit for each finger
        for string in range(STRINGS):
            busy |= np.int64(onset.struck[string]) << after.grip[string]
        for string in range(STRINGS):
            if not after.ringing[string] and onset.recency[string] > 0 and not busy >> before.grip[string] & 1:
                after.grip[string] = before.grip[string]


@kernel
def wrist_cost(before: Record, after: Record, onset: Record, weights: Record, guitarist: Record) -> float:
    """The costs that depend on the hand's position: of the shift, and of fingers that are off their own frets."""
    cost, counted, is_sliding = 0.0, 0, False
    for string in range(STRINGS):
        finger, fret = after.grip[string], onset.shape[string]
        if fret <= OPEN or counted >> finger & 1:
            continue
        counted |= 1 << finger
        is_sliding |= onset.link[string] == SLIDE
        ahead = fret - (after.position + finger - 1)  # of the fret that the finger lies over
        if ahead > 0 or (ahead < 0 and finger == INDEX):
            fret_width = (FRET_X[fret] - FRET_X[fret - 1]) / FRET_X[1]  # relative to the first fret
            weight = weights.extension[finger - 1] if ahead > 0 else weights.contraction[0, 0]
            cost += guitarist.stretch_cost * weight * abs(ahead) * fret_width
        elif ahead < 0:
            cost += weights.contraction[finger - 1, min(-ahead, 2) - 1]
    if counted:
        cost += weights.position[min(after.position - onset.capo, 3) - 1]
    if before.position and after.position != before.position and not is_sliding:
        distance = abs(FRET_X[after.position] - FRET_X[before.position])
        for term, factor in enumerate((1.0, onset.shift_recency, onset.shift_urgency)):
            cost += guitarist.wrist_cost * factor * (weights.shift[term] + weights.shift_distance[term] * distance * 10)
        cost += FAST_SHIFT_COST * max(distance * onset.shift_urgency / QUICK_MOVE - MAX_EASY_SHIFT_SPEED, 0)
    return cost


@kernel
def fingers_cost(
    before: Record, after: Record, shape: np.ndarray, onset: Record, weights: Record, guitarist: Record
) -> float:
    """The costs of a grip that are the same in any position, with those of the ringing notes that it cuts short."""
    cost, counted, note_count = 0.0, 0, 0
    for string in range(STRINGS - 1, -1, -1):
        finger = after.grip[string]
        note_count += onset.struck[string]
        if onset.held[string] and before.ringing[string] and not after.ringing[string]:
            cost += weights.early_release[0] + weights.early_release[1] * min(onset.time_left[string], 1.0)
        if onset.shape[string] <= OPEN:
            continue
        cost += _technique_cost(before, after, shape, string, onset, guitarist)
        if not counted >> finger & 1:  # a barre counts once, at its thickest string
            counted |= 1 << finger
            cost += guitarist.finger_costs[finger] + _effort_cost(finger, string, onset, weights)
            cost += _barre_cost(after, shape, finger, onset, weights)
            cost += _pair_cost(after, shape, string, counted, onset, weights, guitarist)
            cost += onset.note_weight * _sequence_cost(before, after, shape, string, onset, weights)
    return cost + (weights.chord_fingers[counted >> 1] if note_count >= 4 else 0.0)


@kernel
def _effort_cost(finger: int, string: int, onset: Record, weights: Record) -> float:
    """The cost of pressing this string at its fret with this finger."""
    row, fret, voices = finger - 1, onset.shape[string] - onset.capo, 0
    for other in range(STRINGS):
        voices += onset.struck[other] + onset.held[other]
    cost = weights.effort[row] + weights.by_fret[row, min(fret, 5) - 1] + (weights.solo[row] if voices == 1 else 0.0)
    return cost + (weights.by_string_low[row, string] if fret <= 3 else weights.by_string_high[row, string])


@kernel
def _barre_cost(after: Record, shape: np.ndarray, finger: int, onset: Record, weights: Record) -> float:
    """The cost of the finger's barre, or 0 if it holds only one note."""
    thin, thick, note_count, is_only_finger, has_open_string = STRINGS, 0, 0, True, False
    for string in range(STRINGS):
        has_open_string |= onset.shape[string] == OPEN
        if shape[string] > OPEN and (onset.struck[string] or onset.held[string]):
            if after.grip[string] == finger:
                thin, thick, note_count = min(thin, string), string, note_count + 1
            else:
                is_only_finger = False
    if note_count < 2:
        return 0.0
    cost = weights.barre[finger - 1, thick - thin - 1]
    if finger == INDEX:
        cost += weights.barre_with_open * has_open_string
        return cost + (0.0 if is_only_finger else weights.barre_with_fingers * note_count)
    for string in range(thin):
        if OPEN <= shape[string] < shape[thin]:
            return cost + weights.arched_barre
    return cost


@kernel
def _pair_cost(
    after: Record, shape: np.ndarray, string: int, counted: int, onset: Record, weights: Record, guitarist: Record
) -> float:
    """The cost of the finger on `string` being down with each other finger, except those with a bit in `counted`."""
    cost = 0.0
    for other in range(STRINGS - 1, -1, -1):
        if shape[other] <= OPEN or not (onset.struck[other] or onset.held[other]) or counted >> after.grip[other] & 1:
            continue
        counted |= 1 << after.grip[other]
        low, high = (string, other) if after.grip[string] < after.grip[other] else (other, string)  # by finger number
        pair, frets = PAIR_INDEX[after.grip[low], after.grip[high]], shape[high] - shape[low]
        to_treble = min(max(low - high, -3), 3)
        cost += weights.pair_frets[pair, min(frets, 4)] + weights.pair_strings[pair, to_treble + 3 - (to_treble > 0)]
        if frets == 0 and to_treble < 0:
            cost += weights.pair_crossed[pair]
        span = FRET_X[shape[high]] - FRET_X[shape[low]]
        reach = guitarist.comfortable_reach[after.grip[low], after.grip[high]]
        stretch = guitarist.stretch_cost * weights.pair_span[pair] * (span / reach) ** 2
        cost += stretch + OVERREACH_COST * max(span - reach, 0)
    return cost


@kernel
def _sequence_cost(
    before: Record, after: Record, shape: np.ndarray, string: int, onset: Record, weights: Record
) -> float:
    """Dexterity: the cost of the finger on `string` following the notes that the hand has just left."""
    finger, fret = after.grip[string], shape[string]
    cost, hop_cost, counted = 0.0, 0.0, 0
    for last in range(STRINGS - 1, -1, -1):
        last_finger, last_fret, recency = before.grip[last], onset.last_shape[last], onset.recency[last]
        if last_finger == 0 or recency == 0 or (onset.held[last] and after.ringing[last]):
            continue
        if last_finger == finger:
            if onset.shape[last] == last_fret and after.grip[last] == finger:
                cost += weights.repeat_note * recency * (last == string)
            elif onset.link[string] != SLIDE:
                kind = _hop_kind(shape, finger, string, last, last_fret)
                legato = 1.0 if onset.time_left[last] > -0.05 else 0.0
                hurry = weights.hop[kind, 2] * onset.urgency[last] ** 2
                hop_cost = max(hop_cost, weights.hop[kind, 0] * recency + weights.hop[kind, 1] * legato + hurry)
        elif last == string and last_fret == fret:
            cost += weights.substitution * recency
        elif not counted >> last_finger & 1:
            counted |= 1 << last_finger
            sign = 1 if finger > last_finger else -1
            pair, frets = PAIR_INDEX[min(finger, last_finger), max(finger, last_finger)], sign * (fret - last_fret)
            column = min(max(frets, -1), 4) + 1
            if last == string:
                cost += recency * weights.next_on_string[pair, column]
            else:
                cost += recency * weights.next_frets[pair, column]
                cost += recency * weights.next_strings[min(abs(frets), 1), int(sign * (last - string) > 0)]
    return cost + hop_cost


@kernel
def _hop_kind(shape: np.ndarray, finger: int, string: int, last_string: int, last_fret: int) -> int:
    """How a finger gets to `string` from its last note. The index can lie down as a barre if that stops no note."""
    if last_fret != shape[string]:
        return ALONG_STRING if last_string == string else DIAGONAL
    for covered in range(max(string, last_string)):
        if OPEN <= shape[covered] < last_fret:
            return ACROSS_FRET
    return INTO_BARRE if finger == INDEX else ACROSS_FRET


@kernel
def _technique_cost(
    before: Record, after: Record, shape: np.ndarray, string: int, onset: Record, guitarist: Record
) -> float:
    """The costs that are not fitted, for one note's pin, slide, slur, repeat, bend and harmonic."""
    finger, last_finger, pin = after.grip[string], before.grip[string], onset.pin[string]
    cost = guitarist.broken_pin_cost * (0.9 + 0.1 * abs(finger - pin)) if pin and pin != finger else 0.0
    if onset.link[string] == SLIDE and onset.last_shape[string] > OPEN and finger != last_finger:
        cost += BROKEN_LINK_COST
    if onset.link[string] == SLUR and onset.last_shape[string] > OPEN:
        span = (FRET_X[shape[string]] - FRET_X[onset.last_shape[string]]) * (1 if finger > last_finger else -1)
        if not 0 < span <= guitarist.max_reach[min(finger, last_finger), max(finger, last_finger)]:
            cost += BROKEN_LINK_COST
    if onset.is_repeat and 0 < last_finger != finger:
        cost += REGRIP_COST
    if onset.bent[string]:
        cost += BEND_COSTS[finger]
    for other in range(STRINGS):
        if shape[other] > OPEN and after.grip[other] != finger:
            if onset.bent[string] and after.grip[other] == finger - 1:
                cost += UNSUPPORTED_BEND_COST
            if onset.harmonic[string] and onset.harmonic[other] and shape[other] == shape[string]:
                cost += SPLIT_HARMONIC_COST
    return cost
