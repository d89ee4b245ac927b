"""Staging: plans a group's formations, canons, mirrors and solos for a whole song, as a list of passages.

Each section of the song has a formation, and a phrase may have a choreographic device. A passage is accepted only if
the performers can walk into it in time, and if nobody touches anybody on the way or in it.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise, product
from typing import Literal, NamedTuple, get_args

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground, to_ground
from viewer.motion.clip import BLOCK_FRAMES, Clip
from viewer.motion.humanoid import BONE, MIRROR_BONES, SIDES, humanoid_clip, relaxed_pose
from viewer.music.structure import MAX_SECTION_PHRASES, SongStructure
from viewer.performance.formations import (
    FORMATIONS,
    SPACING,
    Formation,
    assign_places,
    detour_waves,
    find_detours,
    formation_places,
    suitable_formations,
)

Device = Literal["unison", "canon", "mirror", "solo"]
DEVICES: tuple[Device, ...] = get_args(Device)
Motion = Callable[[np.ndarray], Clip]
"""Gives a new humanoid clip in stage space, with a frame for each of an array of song times."""

MAX_DELAY = 0.03  # seconds by which a performer in unison may be ahead of the lead, or behind
CANON_BEATS = 3.0  # the most by which the last in a canon is behind the lead
PACE = 0.55  # metres a second at which performers travel while they dance
RAMP = 0.7  # seconds in which they reach that pace, and lose it
EASY_WAY = 3.0  # metres; formations that are further apart than this seldom follow each other
MIN_TRANSITION, MAX_TRANSITION = 1.8, 10.0  # seconds
MIN_HOLD = 3.0  # seconds for which a passage is seen between its transitions
SHORT_SPAN, LONG_SPAN = 11.0, 24.0  # seconds; see `formation_spans`
DEVICE_GAP = 15.0  # seconds from the start of one device to the next, at least
CLEARANCE = 0.2  # metres between the joints of two performers who are not in unison
MIN_HIPS_HEIGHT = 0.55  # metres; nobody can step from any lower
MIN_LIVELINESS = 0.05  # metres a second of the average joint, under which the motion has stopped
MIN_CONTRAST = 0.08  # metres by which the average joint must differ from the lead's, for a device to show
WIDENINGS = (1.0, 1.15, 1.3, 1.5, 1.8)  # of a formation, tried in turn to make room for a device
OUTLINE_RATE = 15  # samples a second

_LIMBS = ("UpperArm", "LowerArm", "Hand", "MiddleDistal", "LowerLeg", "Toes")
_OUTLINE = [BONE[bone] for bone in ("hips", "chest", "head", *(side + bone for side in SIDES for bone in _LIMBS))]
_MIRRORED_OUTLINE = [_OUTLINE.index(MIRROR_BONES[bone]) for bone in _OUTLINE]


class Cue(NamedTuple):
    """The user's choice of a formation for the section at a song time, or of a device for the phrase there."""

    time: float
    name: Formation | Device


@dataclass(frozen=True, eq=False)
class Passage:
    """A stretch of the song in which each performer's motion is the lead's, delayed, mirrored and shifted.

    Arrays have a value for each performer. A transition from the passage before takes from `start` to `arrival`.
    """

    formation: Formation
    places: np.ndarray  # on the ground, from the lead's
    offsets: np.ndarray  # on the ground, added to the motion last of all
    delays: np.ndarray  # seconds
    is_mirrored: np.ndarray
    is_marking_time: np.ndarray  # in place of the lead's motion
    device: Device = "unison"
    soloist: int | None = None
    start: float = -math.inf
    arrival: float = -math.inf
    min_hold: float = MIN_HOLD  # seconds from its arrival to the next transition
    detours: np.ndarray | None = None  # from the straight paths of the transition; see `find_detours`

    @classmethod
    def in_unison(cls, formation: Formation, places: np.ndarray) -> "Passage":
        """A passage with no device. Its small delays step by the golden angle, so that no two are alike."""
        nobody, delays = np.zeros(len(places), bool), MAX_DELAY * np.sin(2.4 * np.arange(len(places)))
        return cls(formation, places, places, delays, nobody, nobody)

    def progress(self, times: np.ndarray) -> np.ndarray:
        """The fraction of the transition's way that has been gone at `times`: at an even pace, but for its ramps."""
        steps = np.linspace(self.start, self.arrival, 200)
        way = np.cumsum(smoothstep(np.minimum(steps - self.start, self.arrival - steps) / RAMP - 0.1))
        return np.interp(times, steps, way / way[-1])

    def detours_at(self, progress: np.ndarray) -> np.ndarray:
        """The performers' detours (times, performers) at these fractions of the way."""
        assert self.detours is not None
        return detour_waves(progress) @ self.detours


def cue_span(structure: SongStructure, cue: Cue) -> tuple[float, float]:
    """The start and the end of the run of phrases that a cue is for."""
    edges = _phrase_edges(structure)
    phrases = _cued_phrases(edges, formation_spans(structure), cue)
    return float(edges[phrases.start]), float(edges[phrases.stop])


def formation_spans(structure: SongStructure) -> list[range]:
    """The runs of phrases that have one formation each.

    One starts with each section of a new kind that lasts over `SHORT_SPAN`, and with any section after `LONG_SPAN`.
    """
    edges, kinds, starts = _phrase_edges(structure), _phrase_kinds(structure), [0]
    for section in structure.sections:
        for phrase in section.phrases[::MAX_SECTION_PHRASES]:
            end = next((later for later in range(phrase, len(kinds)) if kinds[later] != section.kind), len(kinds))
            is_new = section.kind != kinds[starts[-1]] and edges[end] - edges[phrase] > SHORT_SPAN
            held, left = edges[phrase] - edges[starts[-1]], edges[-1] - edges[phrase]
            if held > (2 * MIN_HOLD if is_new else LONG_SPAN) and left > SHORT_SPAN:
                starts.append(phrase)
    return [range(start, stop) for start, stop in pairwise([*starts, len(kinds)])]


def _phrase_kinds(structure: SongStructure) -> list[int]:
    return [section.kind for section in structure.sections for _ in section.phrases]


def _phrase_edges(structure: SongStructure) -> np.ndarray:
    """The times (phrases + 1,) at which each phrase starts, and the last one ends."""
    return np.append(structure.beats.times[[phrase.start for phrase in structure.phrases]], structure.ends[-1])


def _cued_phrases(edges: np.ndarray, spans: Sequence[range], cue: Cue) -> range:
    """The phrase at a cue's time, or beyond either end the nearest; and for a formation, the rest of its span."""
    phrase = int(edges[1:-1].searchsorted(cue.time, "right"))
    return next(span for span in spans if phrase in span) if cue.name in FORMATIONS else range(phrase, phrase + 1)


@dataclass(frozen=True, eq=False)
class Stager:
    """Plans the passages of one group."""

    motion: Motion
    count: int
    structure: SongStructure
    spacing: float  # metres between performers
    formation: Formation | None  # that stays, in unison, but for the cues
    uses_devices: bool
    cues: Sequence[Cue]
    seed: int

    def passages(self) -> list[Passage]:
        """The passages in order. The first has no transition, and a device on the first phrase takes its place."""
        formations = self._formations()
        passages = [Passage.in_unison(formations[0], self._places(formations[0]))]
        for phrase, formation in enumerate(formations):
            current = passages[-1]
            unison = self._reformed(current, formation)
            passage = self._enter_device(passages, unison, formations, phrase)
            if not passage and formation != current.formation:
                passage = self._join(current, unison, phrase)
            if not passage and current.device != "unison":
                passage = self._join(current, self._reformed(current, current.formation), phrase)
            if passage:
                passages = [*passages, passage] if phrase else [passage]
        return passages

    def _reformed(self, passage: Passage, formation: Formation) -> Passage:
        """The performers of a passage in unison, each at the place in `formation` that they would go to."""
        if formation == passage.formation:
            return replace(Passage.in_unison(formation, passage.places), min_hold=0)  # it has been seen already
        return Passage.in_unison(formation, assign_places(passage.places, self._places(formation)))

    def _formations(self) -> list[Formation]:
        """The formation for each phrase. The liveliest kind of section has the wedge, and one that returns its own."""
        spans, kinds = formation_spans(self.structure), _phrase_kinds(self.structure)
        keys: list[tuple[int, bool]] = []  # a kind that goes on into itself takes turns with a second formation
        for span in spans:
            keys.append((kinds[span.start], keys[-1:] == [(kinds[span.start], False)]))
        pool = suitable_formations(self.count)
        pool = [pool[index] for index in np.random.default_rng(self.seed).permutation(len(pool))]
        liveliest = np.argmax([self._phrase_energies[span].mean() for span in spans])
        chosen: dict[tuple[int, bool], Formation] = {keys[liveliest]: "wedge"}
        for key in keys:
            if key not in chosen and not self.formation:
                neighbours = {chosen[it] for pair in pairwise(keys) if key in pair for it in pair if it in chosen}
                uses = Counter(chosen.values())
                chosen[key] = min(pool, key=lambda it: (it in neighbours, self._excess_way(it, neighbours), uses[it]))
        formations = [self.formation or chosen[key] for key, span in zip(keys, spans, strict=True) for _ in span]
        for cue in self.cues:
            if cue.name in FORMATIONS:
                span = _cued_phrases(self._edges, spans, cue)
                formations[span.start : span.stop] = [cue.name] * len(span)
        return formations

    def _excess_way(self, formation: Formation, others: set[Formation]) -> float:
        """The metres over `EASY_WAY` that someone must go to change from `formation` to the furthest of `others`."""
        places = self._places(formation)
        ways = (np.abs(assign_places(places, self._places(other)) - places).max() for other in others)
        return max([EASY_WAY, *ways]) - EASY_WAY

    def _places(self, formation: Formation) -> np.ndarray:
        return formation_places(formation, self.count) * self.spacing

    def _enter_device(
        self, earlier: Sequence[Passage], unison: Passage, formations: Sequence[Formation], phrase: int
    ) -> Passage | None:
        """The passage `unison` with a device that is cued or suits the phrase, and can be entered and left again."""
        cued = [it.name for it in self.cues if it.name in DEVICES and phrase in _cued_phrases(self._edges, (), it)]
        devices = [it for it in DEVICES[1:] if it in cued[-1:]] if cued else self._suited(earlier, unison, phrase)
        for device, widening in product(devices, WIDENINGS if cued else WIDENINGS[:3]):
            passage = self._with_device(unison, device, phrase, widening, earlier)
            if not (self._is_clear(passage, phrase) and (cued or self._shows(passage, phrase))):
                continue
            entered = self._join(earlier[-1], passage, phrase) if phrase else passage
            if entered and phrase + 1 == len(formations):
                return entered
            left = entered and self._join(entered, self._reformed(entered, entered.formation), phrase + 1)
            if entered and left and (cued or not self._delays_change(entered, left, formations, phrase)):
                return entered
        return None

    def _delays_change(self, device: Passage, left: Passage, formations: Sequence[Formation], phrase: int) -> bool:
        """Whether a `device`, which can be `left` as its phrase ends, makes the next change of formation late."""
        for later, before in zip(range(phrase + 1, len(formations)), (device, left), strict=False):
            if formations[later] != device.formation:
                change = self._join(before, self._reformed(device, formations[later]), later)
                return change is None or change.arrival > self._edges[later]
        return False

    def _suited(self, earlier: Sequence[Passage], unison: Passage, phrase: int) -> list[Device]:
        """The devices that suit a phrase, the least used first.

        Solos suit quiet phrases, mirrors lively ones, and canons any but the loudest. A new formation, a rise in
        energy, and the song's start and end are danced in unison.
        """
        energies, current = self._phrase_energies, earlier[-1]
        latest = max((passage.arrival for passage in earlier if passage.device != "unison"), default=-DEVICE_GAP / 2)
        is_too_soon = current.device != "unison" or self._edges[phrase] < latest + DEVICE_GAP
        is_new = unison.formation != current.formation or energies[phrase] > energies[phrase - 1] + 0.1
        if not self.uses_devices or is_too_soon or is_new or phrase in (0, len(energies) - 1):
            return []
        rank = (energies < energies[phrase]).mean() + (energies == energies[phrase]).mean() / 2
        suits: dict[Device, bool] = {"canon": rank < 0.9, "mirror": rank >= 0.5, "solo": rank <= 0.5}
        uses = Counter(passage.device for passage in earlier)
        devices = [device for device in suits if suits[device]]
        return sorted(devices, key=lambda device: (uses[device], (DEVICES.index(device) + self.seed + phrase) % 3))

    def _with_device(
        self, unison: Passage, device: Device, phrase: int, widening: float, earlier: Sequence[Passage]
    ) -> Passage:
        """A passage in `unison` with a device, and with its formation widened by that factor."""
        places, performers, (start, end) = unison.places, np.arange(self.count), self._edges[phrase : phrase + 2]
        centre = complex(to_ground(self._outlines[self._samples(start, end), 0]).mean())  # of the lead's wandering
        passage = replace(unison, device=device, offsets=places * widening, min_hold=MIN_HOLD)
        if device == "canon":  # a ripple from the middle outwards
            ranks = np.abs(places.imag.argsort().argsort() - (self.count - 1) / 2).astype(int) + (self.count == 2)
            lag = 1 if ranks.max() == 1 else min(0.5, CANON_BEATS / ranks.max())
            period = (end - start) / len(self.structure.phrases[phrase])
            return replace(passage, delays=ranks * lag * period * (performers > 0))
        if device == "mirror":  # one side mirrors the other, and only they draw apart
            sides = np.sign(places.imag.round(2)).clip(-(self.count % 2), 1)
            offsets = places + 1j * (sides * (widening - 1) * 1.5 * self.spacing + (sides > 0) * 2 * centre.imag)
            return replace(passage, offsets=offsets, is_mirrored=sides > 0)
        turns = np.array([sum(it.soloist == performer for it in earlier) for performer in performers])
        soloist = int((2 * self.spacing * turns + np.abs(places.imag) - places.real).argmin())  # near the front middle
        offsets = passage.offsets + centre * (performers != soloist)
        return replace(passage, offsets=offsets, is_marking_time=performers != soloist, soloist=soloist)

    def _join(self, before: Passage, after: Passage, phrase: int) -> Passage | None:
        """`after` with a transition from `before`, if there can be one.

        It takes whole beats, and arrives as `phrase` starts or, if there is no time for that, as soon after as it can.
        """
        beats, (due, end) = self.structure.beats.times, self._edges[phrase : phrase + 2]
        after = replace(after, detours=find_detours(before.places, after.places, self.spacing))
        earliest = beats.searchsorted(max(before.arrival, beats[0], 0) + before.min_hold)
        latest = min(end - MIN_HOLD, math.inf if before.device == "unison" else due + 1)
        duration = MIN_TRANSITION
        while duration <= MAX_TRANSITION:
            starts = beats[max(beats.searchsorted(due - duration, "right") - 1, earliest) :]
            arrivals = starts[starts > max(starts[0] + duration, due) - 1e-9] if len(starts) else starts
            if not len(arrivals) or arrivals[0] > max(latest, due):
                return None
            after = replace(after, start=float(starts[0]), arrival=float(arrivals[0]))
            duration = self._longest_way(before, after) / PACE + 1.2 * RAMP
            if duration <= after.arrival - after.start:
                return after if self._can_step(after) and self._is_way_clear(before, after) else None
        return None

    def _longest_way(self, before: Passage, after: Passage) -> float:
        """The most metres that a performer must add to the dance in the transition to `after`."""
        samples, fractions = self._samples(after.start, after.arrival), np.linspace(0, 1, 13)
        gaps = to_ground(self._bodies(after, samples, slice(1)) - self._bodies(before, samples, slice(1)))[..., 0]
        paths = np.outer(fractions, gaps.mean(axis=0)) + after.detours_at(fractions)
        wandering = np.abs(gaps - gaps.mean(axis=0)).max(axis=0)  # of two parts that travel differently
        return float((np.abs(np.diff(paths, axis=0)).sum(axis=0) + 0.5 * wandering).max())

    def _can_step(self, passage: Passage) -> bool:
        """Whether the lead is on its feet, and dancing, throughout a transition and just after."""
        outlines = self._outlines[self._samples(passage.start, passage.arrival + 1)]
        liveliness = quat.length(np.diff(outlines[-OUTLINE_RATE:], axis=0)).mean() * OUTLINE_RATE
        return bool(outlines[:, 0, 1].min() > MIN_HIPS_HEIGHT and liveliness > MIN_LIVELINESS)

    def _shows(self, passage: Passage, phrase: int) -> bool:
        """Whether a device changes the picture. A mirror of a symmetrical move does not, nor a canon of a still one."""
        bodies = self._bodies(passage, self._samples(*self._edges[phrase : phrase + 2]))
        shapes = bodies - bodies[:, :, :1]
        return bool(quat.length(shapes - shapes[:, :1]).mean(axis=(0, 2)).max() > MIN_CONTRAST)

    def _is_clear(self, passage: Passage, phrase: int) -> bool:
        """Whether everybody keeps clear through a phrase, up to the shortest transition out of it."""
        start, end = self._edges[phrase : phrase + 2]
        return not _touches(self._bodies(passage, self._samples(start, end - MIN_TRANSITION)), CLEARANCE)

    def _is_way_clear(self, before: Passage, after: Passage) -> bool:
        """Whether everybody keeps clear in a transition, in either of their parts. In unison the detours see to it."""
        if before.device == after.device == "unison":
            return True
        samples = self._samples(after.start, after.arrival)
        old, new = self._bodies(before, samples), self._bodies(after, samples)
        progress, gaps = after.progress(samples / OUTLINE_RATE), to_ground(new[:, :, 0] - old[:, :, 0])
        shifts = progress[:, None] * gaps + after.detours_at(progress)
        parts = old + from_ground(shifts)[:, :, None], new + from_ground(shifts - gaps)[:, :, None]
        return not any(_touches(bodies, CLEARANCE / 2) for bodies in parts)

    def _bodies(self, passage: Passage, samples: np.ndarray, joints: slice = slice(None)) -> np.ndarray:
        """The performers' outlines (samples, performers, joints, 3) in a passage."""
        delayed = np.rint(samples[:, None] - passage.delays * OUTLINE_RATE).astype(int).clip(0, len(self._outlines) - 1)
        bodies, mirrored = self._outlines[delayed, joints], passage.is_mirrored
        bodies[:, mirrored] = self._outlines[delayed[:, mirrored, None], _MIRRORED_OUTLINE[joints]] * (-1, 1, 1)
        bodies[:, passage.is_marking_time] = _marking_outline()[joints]
        return bodies + from_ground(passage.offsets).astype(np.float32)[:, None]

    def _samples(self, start: float, end: float) -> np.ndarray:
        """The rows of `_outlines` from one song time to another."""
        first = round(start * OUTLINE_RATE)
        return np.clip(np.arange(first, max(round(end * OUTLINE_RATE), first) + 1), 0, len(self._outlines) - 1)

    @cached_property
    def _outlines(self) -> np.ndarray:
        """The lead's outermost joints (samples, joints, 3) through the song, hips first, as wide as the widest cast."""
        times = np.arange(0, self._edges[-1] + 1, 1 / OUTLINE_RATE)
        blocks = np.split(times, range(BLOCK_FRAMES, len(times), BLOCK_FRAMES))
        joints = np.concatenate([self.motion(block).world_positions()[:, _OUTLINE] for block in blocks])
        return joints + (joints - joints[:, :1]) * np.array([1, 0, 1], np.float32) * (self.spacing / SPACING - 1)

    @cached_property
    def _edges(self) -> np.ndarray:
        return _phrase_edges(self.structure)

    @cached_property
    def _phrase_energies(self) -> np.ndarray:
        return np.array([self.structure.energies[phrase].mean() for phrase in self.structure.phrases])


@cache
def _marking_outline() -> np.ndarray:
    """The outline of someone who marks time at the origin: standing, and twice as wide, for room to sway."""
    return humanoid_clip(1, relaxed_pose()[None], np.array([[0, 0.95, 0]])).world_positions()[0, _OUTLINE] * (2, 1, 1)


def _touches(bodies: np.ndarray, clearance: float) -> bool:
    """Whether two of `bodies` (samples, performers, joints, 3) ever have joints within `clearance` metres."""
    ground = to_ground(bodies)
    hips, radii = ground[..., 0], np.abs(ground - ground[..., :1]).max(axis=-1)
    is_near = np.abs(hips[:, :, None] - hips[:, None]) < radii[:, :, None] + radii[:, None] + clearance
    samples, a, b = np.nonzero(np.triu(is_near, 1))
    for first in range(0, len(samples), 200):  # a block at a time, to stop at the first touch
        rows = slice(first, first + 200)
        gaps = bodies[samples[rows], a[rows], :, None] - bodies[samples[rows], b[rows], None]
        if quat.dot(gaps, gaps).min() < clearance**2:
            return True
    return False
