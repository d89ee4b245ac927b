"""What each move of the hand costs. A cost of 1 is about that of a leisurely shift.

Numba sees only this file's date: touch it after changing a kernel that it calls in another.
"""

import numpy as np

from scenes.guitar.fingering.grips import INDEX, OPEN, SILENT, reaches
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.moves import PLACES, Record, move_wrist, position_for, take_grip
from scenes.guitar.fingering.onsets import QUICK, SLIDE, SLUR
from scenes.guitar.neck import FRET_X, STRINGS
from viewer.storage.kernels import kernel

# The costs that are not fitted, because the data has no examples of them:
BROKEN_PIN = 1000.0  # and a tenth more for each further finger from it
BROKEN_SLUR = 20.0  # a slide that changes finger, or a hammer-on or pull-off whose fingers cannot both be down
REGRIP = 3.0  # another finger for a note of a chord that is only struck again
SPLIT_HARMONIC = 10.0  # two fingers for harmonics at one fret
WEAK_BEND = (0.0, 5.0, 2.0, 0.0, 6.0)  # by finger
UNAIDED_BEND = 2.0  # for each finger behind it that is busy on another string
OVERREACH = 100.0  # for each metre past the usual reach
RUSH, FASTEST_SHIFT = 4.0, 1.2  # for each metre a second above this speed
SPARED = 1.0  # for each note, and each unit by which the guitarist's cost for its finger is above 1

PLAYER = np.dtype(
    [
        ("usual_reach", np.float64, (5, 5)),
        ("reach", np.float64, (5, 5)),
        ("spared", np.float64, 5),
        ("wrist", np.float64),
        ("stretch", np.float64),
        ("broken_pin", np.float64),
    ]
)
PAIR = np.array([[0] * 5, [0, 0, 0, 1, 2], [0, 0, 0, 3, 4], [0, 0, 0, 0, 5]])  # by the lower and the higher finger
ALONG, ACROSS, INTO_BARRE, ANYWHERE = range(4)  # kinds of hop


def player_of(guitarist: Guitarist, broken_pin: float = BROKEN_PIN) -> Record:
    spared = SPARED * (np.array([1, *guitarist.finger_costs]) - 1)
    fields = *reaches(guitarist.hand_size), spared, guitarist.wrist_cost, guitarist.stretch_cost, broken_pin
    return np.array([fields], PLAYER)[0]


@kernel
def next_hands(
    hands: np.ndarray, grips: np.ndarray, onset: Record, weights: Record, player: Record, out: np.ndarray
) -> np.ndarray:
    """Fills `out`, (hands, grips, `PLACES`), and returns each step's cost, or infinity where there is no such step."""
    costs = np.full(out.shape, np.inf)
    shape = np.empty(STRINGS, np.int8)
    for row in range(len(hands)):
        before = hands[row]
        for column in range(len(grips)):
            after = out[row, column, 0]
            take_grip(before, grips[column], onset, player.reach, after, shape)
            cost = _finger_costs(before, after, shape, onset, weights, player)
            for place in range(PLACES - 1, -1, -1):  # the first is the model for the others, so it changes last
                position = position_for(before, after, shape, onset, place)
                if position >= 0:
                    out[row, column, place] = after
                    moved = out[row, column, place]
                    move_wrist(before, moved, position, onset)
                    costs[row, column, place] = cost + _wrist_costs(before, moved, onset, weights, player)
    return costs


@kernel
def step_costs(before: Record, after: Record, onset: Record, weights: np.ndarray, player: Record) -> np.ndarray:
    """(weights,) one step's cost under each of several records of weights."""
    shape, costs = np.empty(STRINGS, np.int8), np.empty(len(weights))
    for string in range(STRINGS):
        fret = onset.shape[string] if onset.struck[string] else onset.last_shape[string]
        shape[string] = fret if after.ringing[string] else SILENT
    for row in range(len(weights)):
        costs[row] = _finger_costs(before, after, shape, onset, weights[row], player)
        costs[row] += _wrist_costs(before, after, onset, weights[row], player)
    return costs


@kernel
def _wrist_costs(before: Record, after: Record, onset: Record, weights: Record, player: Record) -> float:
    cost, counted, is_sliding = 0.0, 0, False
    for string in range(STRINGS):
        finger, fret = after.grip[string], onset.shape[string]
        if fret <= OPEN or counted >> finger & 1:
            continue
        counted |= 1 << finger
        is_sliding |= onset.link[string] == SLIDE
        ahead = fret - (after.position + finger - 1)
        if ahead > 0 or (ahead < 0 and finger == INDEX):
            narrowing = (FRET_X[fret] - FRET_X[fret - 1]) / FRET_X[1]
            weight = weights.stretch[finger - 1] if ahead > 0 else weights.cramp[0, 0]
            cost += player.stretch * weight * abs(ahead) * narrowing
        elif ahead < 0:
            cost += weights.cramp[finger - 1, min(-ahead, 2) - 1]
    if counted:
        cost += weights.position[min(after.position - onset.capo, 3) - 1]
    if before.position and after.position != before.position and not is_sliding:
        distance = abs(FRET_X[after.position] - FRET_X[before.position])
        for when, amount in enumerate((1.0, onset.shift_tie, onset.shift_haste)):
            cost += player.wrist * amount * (weights.shift[when] + weights.shift_distance[when] * distance * 10)
        cost += RUSH * max(distance * onset.shift_haste / QUICK - FASTEST_SHIFT, 0)
    return cost


@kernel
def _finger_costs(
    before: Record, after: Record, shape: np.ndarray, onset: Record, weights: Record, player: Record
) -> float:
    cost, fingers, notes = 0.0, 0, 0
    for string in range(STRINGS - 1, -1, -1):
        finger = after.grip[string]
        notes += onset.struck[string]
        if onset.held[string] and before.ringing[string] and not after.ringing[string]:
            cost += weights.let_go[0] + weights.let_go[1] * min(onset.left[string], 1.0)
        if onset.shape[string] <= OPEN:
            continue
        cost += _technique_costs(before, after, shape, string, onset, player)
        if not fingers >> finger & 1:  # a barre counts once, at its thickest string
            fingers |= 1 << finger
            cost += player.spared[finger] + _effort(finger, string, onset, weights)
            cost += _barre_cost(after, shape, finger, onset, weights)
            cost += _pair_costs(after, shape, string, fingers, onset, weights, player)
            cost += onset.share * _sequence_costs(before, after, shape, string, onset, weights)
    return cost + (weights.chord_fingers[fingers >> 1] if notes >= 4 else 0.0)


@kernel
def _effort(finger: int, string: int, onset: Record, weights: Record) -> float:
    row, fret, voices = finger - 1, onset.shape[string] - onset.capo, 0
    for other in range(STRINGS):
        voices += onset.struck[other] + onset.held[other]
    cost = weights.effort[row] + weights.on_fret[row, min(fret, 5) - 1] + (weights.alone[row] if voices == 1 else 0.0)
    return cost + (weights.on_string[row, string] if fret <= 3 else weights.on_string_higher[row, string])


@kernel
def _barre_cost(after: Record, shape: np.ndarray, finger: int, onset: Record, weights: Record) -> float:
    thin, thick, notes, is_alone, is_by_open = STRINGS, 0, 0, True, False
    for string in range(STRINGS):
        is_by_open |= onset.shape[string] == OPEN
        if shape[string] > OPEN and (onset.struck[string] or onset.held[string]):
            if after.grip[string] == finger:
                thin, thick, notes = min(thin, string), string, notes + 1
            else:
                is_alone = False
    if notes < 2:
        return 0.0
    cost = weights.barre[finger - 1, thick - thin - 1]
    if finger == INDEX:
        return cost + weights.barre_by_open * is_by_open + (0.0 if is_alone else weights.barre_behind * notes)
    for string in range(thin):
        if OPEN <= shape[string] < shape[thin]:
            return cost + weights.arched_barre
    return cost


@kernel
def _pair_costs(
    after: Record, shape: np.ndarray, string: int, counted: int, onset: Record, weights: Record, player: Record
) -> float:
    """Between the finger on `string` and each other that is down, but for the bits of `counted`."""
    cost = 0.0
    for other in range(STRINGS - 1, -1, -1):
        if shape[other] <= OPEN or not (onset.struck[other] or onset.held[other]) or counted >> after.grip[other] & 1:
            continue
        counted |= 1 << after.grip[other]
        low, high = (string, other) if after.grip[string] < after.grip[other] else (other, string)
        pair, frets = PAIR[after.grip[low], after.grip[high]], shape[high] - shape[low]
        to_treble = min(max(low - high, -3), 3)
        cost += weights.along[pair, min(frets, 4)] + weights.across[pair, to_treble + 3 - (to_treble > 0)]
        if frets == 0 and to_treble < 0:
            cost += weights.twist[pair]
        distance, usual = (
            FRET_X[shape[high]] - FRET_X[shape[low]],
            player.usual_reach[after.grip[low], after.grip[high]],
        )
        cost += player.stretch * weights.span[pair] * (distance / usual) ** 2 + OVERREACH * max(distance - usual, 0)
    return cost


@kernel
def _sequence_costs(
    before: Record, after: Record, shape: np.ndarray, string: int, onset: Record, weights: Record
) -> float:
    """Between the finger on `string` and the notes that the hand has just left."""
    finger, fret = after.grip[string], shape[string]
    cost, hop, counted = 0.0, 0.0, 0
    for last in range(STRINGS - 1, -1, -1):
        last_finger, last_fret, tie = before.grip[last], onset.last_shape[last], onset.tie[last]
        if last_finger == 0 or tie == 0 or (onset.held[last] and after.ringing[last]):
            continue
        if last_finger == finger:
            if onset.shape[last] == last_fret and after.grip[last] == finger:
                cost += weights.again * tie * (last == string)
            elif onset.link[string] != SLIDE:
                kind = _hop_kind(shape, finger, string, last, last_fret)
                touching = 1.0 if onset.left[last] > -0.05 else 0.0
                haste = onset.haste[last] ** 2
                hop = max(
                    hop, weights.hop[kind, 0] * tie + weights.hop[kind, 1] * touching + weights.hop[kind, 2] * haste
                )
        elif last == string and last_fret == fret:
            cost += weights.swap * tie
        elif not counted >> last_finger & 1:
            counted |= 1 << last_finger
            sign = 1 if finger > last_finger else SILENT
            pair, frets = PAIR[min(finger, last_finger), max(finger, last_finger)], sign * (fret - last_fret)
            column = min(max(frets, -1), 4) + 1
            if last == string:
                cost += tie * weights.run[pair, column]
            else:
                cost += tie * weights.after_along[pair, column]
                cost += tie * weights.after_across[min(abs(frets), 1), int(sign * (last - string) > 0)]
    return cost + hop


@kernel
def _hop_kind(shape: np.ndarray, finger: int, string: int, last: int, last_fret: int) -> int:
    if last_fret != shape[string]:
        return ALONG if last == string else ANYWHERE
    for covered in range(max(string, last)):
        if OPEN <= shape[covered] < last_fret:
            return ACROSS
    return INTO_BARRE if finger == INDEX else ACROSS


@kernel
def _technique_costs(
    before: Record, after: Record, shape: np.ndarray, string: int, onset: Record, player: Record
) -> float:
    """Of one note's pin, slur, repeat, bend and harmonic."""
    finger, last_finger, pin = after.grip[string], before.grip[string], onset.pin[string]
    cost = player.broken_pin * (0.9 + 0.1 * abs(finger - pin)) if pin and pin != finger else 0.0
    if onset.link[string] == SLIDE and onset.last_shape[string] > OPEN and finger != last_finger:
        cost += BROKEN_SLUR
    if onset.link[string] == SLUR and onset.last_shape[string] > OPEN:
        distance = (FRET_X[shape[string]] - FRET_X[onset.last_shape[string]]) * (1 if finger > last_finger else -1)
        if not 0 < distance <= player.reach[min(finger, last_finger), max(finger, last_finger)]:
            cost += BROKEN_SLUR
    if onset.is_repeat and 0 < last_finger != finger:
        cost += REGRIP
    if onset.bent[string]:
        cost += WEAK_BEND[finger]
    for other in range(STRINGS):
        if shape[other] > OPEN and after.grip[other] != finger:
            if onset.bent[string] and after.grip[other] == finger - 1:
                cost += UNAIDED_BEND
            if onset.harmonic[string] and onset.harmonic[other] and shape[other] == shape[string]:
                cost += SPLIT_HARMONIC
    return cost
