"""What each phrase of a song is to be, before any step is chosen: the outline that a choreographer draws from its form.

Verses hold back. The chorus opens with a hit, goes on to the signature, and comes back as it was. The dancer freezes
where the band stops or the song falls away, and ends in a pose on the last hit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from scenes.dancer.phrases import Phrase
from viewer.math.filters import true_runs
from viewer.music.form import SectionLabel

# How big each part of a song is danced, from 0 to 1, before the music's own energy has its share.
ENERGIES: dict[SectionLabel, float] = {
    "intro": 0.45,
    "verse": 0.3,
    "build": 0.55,
    "chorus": 0.95,
    "break": 0.0,
    "outro": 0.5,
}
MUSIC_SHARE = 0.4

HOOK_PHRASES = 2  # at the start of a chorus, which have its signature moves and return with it
MIN_HOOK_GAP = 6  # phrases from one statement of the hook to the next, while the chorus goes on
MAX_REPRISED = 0.3  # the fraction of the phrases so far that may be reprises
MIN_BREAK_FALL = 0.3  # of the energy, at a break that starts with a freeze
BREAK_FREEZE_BEATS = 4  # for which that is held
MIN_FREEZE_GAP = 16  # counts from one freeze to the next, or to the ending
MIN_DANCE_COUNTS = 12  # before any freeze or ending


@dataclass(frozen=True)
class Direction:
    """What one phrase is to be."""

    energy: float  # from 0 to 1
    style: str = ""
    role: str = ""  # of the move that starts on its "one": "opening", "hit" or empty
    is_hook: bool = False  # whether it is for signature moves
    is_answered: bool = False  # whether its move is danced to one side and then to the other
    reprise: int | None = None  # the earlier phrase whose steps it repeats
    is_users: bool = False  # whether the user has set its style or its energy, which outranks any guide
    is_style_fixed: bool = False  # whether it may borrow from no other style


@dataclass(frozen=True)
class HeldPose:
    """A pose that is struck on the first of some `counts` of the song, and held through them."""

    counts: range
    role: str  # "freeze" or "ending"


def direct_phrases(phrases: Sequence[Phrase]) -> list[Direction]:
    """The direction for each phrase, with no style yet."""
    directions, first_hook = list[Direction](), list[int]()
    for label, run in groupby(range(len(phrases)), key=lambda index: phrases[index].section.label):
        hook_start = len(directions)
        for place, index in enumerate(run):
            energy = (1 - MUSIC_SHARE) * ENERGIES[label] + MUSIC_SHARE * float(phrases[index].energies.mean())
            role = "opening" if index == 0 else ""
            direction = Direction(energy, role=role, is_answered=label == "verse" and place % 2 == 0)
            if index - hook_start >= MIN_HOOK_GAP and phrases[index].section != phrases[index - 1].section:
                hook_start = index
            if label == "chorus" and (hook_place := index - hook_start) < HOOK_PHRASES:
                role = "hit" if hook_place == 0 and index > 0 else role
                direction = replace(direction, role=role, is_hook=True, is_answered=hook_place > 0)
                reprises = sum(each.reprise is not None for each in directions)
                if hook_place == len(first_hook):
                    first_hook.append(index)
                elif reprises < MAX_REPRISED * index:
                    direction = replace(direction, reprise=first_hook[hook_place])
            directions.append(direction)
    return directions


def find_held_poses(phrases: Sequence[Phrase]) -> list[HeldPose]:
    """The freezes and the ending, in order. Of freezes that are close together, the longest is kept."""
    is_stopped = np.concatenate([phrase.is_stopped for phrase in phrases])
    start = 0
    for before, phrase in pairwise(phrases):
        start += len(before)
        falls = before.energies[-8:].mean() - phrase.energies[:8].mean() > MIN_BREAK_FALL
        if falls and phrase.section.label == "break" and before.section.label != "break":
            is_stopped[start : start + math.ceil(BREAK_FREEZE_BEATS / max(phrase.beats_per_count, 1))] = True

    total, over = len(is_stopped), sum(int(phrase.is_over.sum()) for phrase in phrases)
    poses = [HeldPose(range(total - over, total), "ending")] if over and total - over >= MIN_DANCE_COUNTS else []
    for first, end in sorted(true_runs(is_stopped).tolist(), key=lambda run: run[0] - run[1]):
        if first >= MIN_DANCE_COUNTS and all(abs(first - pose.counts.start) >= MIN_FREEZE_GAP for pose in poses):
            poses.append(HeldPose(range(first, end), "freeze"))
    return sorted(poses, key=lambda pose: pose.counts.start)
