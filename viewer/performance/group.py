"""A group: several performers who share one motion, staged to a song. It has their settings, motion and panel."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Self

import numpy as np

from viewer.errors import UserError, quote
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import from_ground, to_ground
from viewer.motion.blending import fade_rotations
from viewer.motion.cleaning import FPS, remove_pops
from viewer.motion.clip import Clip
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.humanoid import BONE, HUMANOID, PackedClip, humanoid_clip, mirror_rotations
from viewer.motion.ik import FootPoses, MappedLegs
from viewer.motion.key_curves import move_controls
from viewer.motion.keyframes import read_moves
from viewer.motion.root_motion import transform_root
from viewer.motion.stepping import step_along, step_between
from viewer.music.structure import SongStructure
from viewer.performance.formations import FORMATIONS, SPACING, Formation
from viewer.performance.staging import DEVICES, Cue, Motion, Passage, Stager, cue_span
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Button, Choice, Control, Lane, Note, PanelItem
from viewer.scene.settings import Auto, Settings, option
from viewer.storage.folders import ASSETS

MAX_DANCERS, MAX_CUES = 25, 1000
FINGERTIP_GAP = 0.1  # metres between two performers with their arms out
FADE_DURATION = 0.9  # seconds in which a performer goes from one part to another
MAX_ACCELERATION = 140.0  # metres a second squared; a joint that does more in a transition has popped
UNTOUCHED_ENDS = 0.15  # seconds at each end of a transition over which the mending of pops fades out
LOOK_AHEAD = 2.0  # seconds before a transition, from which playback prepares it a performer at a time
KEPT_TRANSITIONS = 24
MIN_MARKING_PERIOD = 0.4  # seconds; to quicker beats performers mark half time
UNISON_COLOUR: SRGBA = (0.2, 0.26, 0.36, 1)
DEVICE_COLOUR: SRGBA = (0.1, 0.42, 0.46, 1)
TRANSITION_COLOUR: SRGBA = (0.12, 0.15, 0.2, 1)

_LEGS = MappedLegs(HUMANOID, BONE)


@dataclass(frozen=True, kw_only=True)
class GroupSettings(Settings):
    """How many dance, and how they are staged."""

    dancers: int = option(1, "how many", limits=(1, MAX_DANCERS))
    formation: Formation | Auto = option("auto", "how the dancers stand; by default it changes with the song")
    unison: bool = option(False, "leave out the canons, mirrors and solos of a changing formation")
    staging: tuple[str, ...] = option(
        (),
        "a formation for the section at a song time, or a canon, mirror, solo or unison for the phrase there",
        metavar="TIME=NAME",
        belongs_to="music",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.staging) > MAX_CUES:
            raise UserError(f"staging may have {MAX_CUES:,} entries. Clear some.")
        self.cues()  # refuses one that cannot be read

    def cues(self) -> list[Cue]:
        return [_parse_cue(text) for text in self.staging]

    def with_cue(self, names: Sequence[str], start: float, end: float, name: str | None) -> Self:
        """A copy without any cue for one of `names` between two song times, and with one for `name` if it is given."""
        cues = zip(self.staging, self.cues(), strict=True)
        kept = [text for text, cue in cues if not (cue.name in names and start <= cue.time < end)]
        return replace(self, staging=(*kept, f"{max((start + end) / 2, 0):.2f}={name}") if name else tuple(kept))


Edit = Callable[[], GroupSettings]


def _parse_cue(text: str) -> Cue:
    written_time, _, written_name = text.partition("=")
    try:
        time = float(written_time.replace(",", "."))
    except ValueError:
        time = math.nan
    for name in (*FORMATIONS, *DEVICES):
        if name == written_name.strip().lower() and 0 <= time < math.inf:
            return Cue(time, name)
    names = ", ".join((*FORMATIONS, *DEVICES))
    raise UserError(f"staging cannot hold {quote(text)}. Write seconds and a name, as 32=canon. The names are {names}.")


class Group:
    """The motion of `count` performers, made from the lead's `motion`. The lead is performer 0.

    The lead's motion is unchanged, except while another has a solo. `reach` is the metres from the middle of the
    widest body to its outstretched fingertips, if the humanoid's spacing is too little.
    """

    def __init__(
        self, motion: Motion, count: int, settings: GroupSettings, structure: SongStructure, seed: int, reach: float = 0
    ) -> None:
        self.motion, self.count, self.structure = motion, count, structure
        formation = None if settings.formation == "auto" else settings.formation
        uses_devices, spacing = not (formation or settings.unison), max(SPACING, 2 * reach + FINGERTIP_GAP)
        self._stager = Stager(motion, count, structure, spacing, formation, uses_devices, settings.cues(), seed)
        self._transition = lru_cache(KEPT_TRANSITIONS)(self._new_transition)

    @cached_property
    def passages(self) -> list[Passage]:
        return self._stager.passages() if self.count > 1 else [Passage.in_unison("line", np.zeros(1, complex))]

    @property
    def delay_range(self) -> tuple[float, float]:
        """The least and the most seconds by which anyone is ever behind the lead."""
        delays = np.concatenate([passage.delays for passage in self.passages])
        return float(delays.min()), float(delays.max())

    def with_motion(self, motion: Motion) -> "Group":
        """A group that dances another `motion`, through the passages that were staged for this one's."""
        group = copy(self)
        group.motion, group.passages = motion, self.passages
        group._transition = lru_cache(KEPT_TRANSITIONS)(group._new_transition)
        return group

    def clip(self, performer: int, times: np.ndarray) -> Clip:
        """One performer's poses at song `times`."""
        return self._poses(np.full(len(times), performer), np.asarray(times, float))

    def rough_clip(self, performer: int, times: np.ndarray) -> Clip:
        """Like `clip`, but it glides through transitions and so bakes none. It is for planning, as a camera does."""
        return self._poses(np.full(len(times), performer), np.asarray(times, float), is_rough=True)

    def clips_at(self, time: float) -> Clip:
        """Every performer's pose at a song time, as the frames of a clip."""
        if (coming := self._passage_index(time + LOOK_AHEAD)) != self._passage_index(time):
            self._transition(coming).prepare_next()
        return self._poses(np.arange(self.count), np.full(self.count, float(time)))

    def ground_bounds(self, duration: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The corners (3,) of the rectangle of floor that the performers' hips stay over.

        That is through the whole song, or for `duration` seconds if the motion outlasts it.
        """
        times = np.arange(0, max(self.structure.ends[-1], duration, 1), 0.25)
        path, indices = to_ground(self.motion(times).translations[:, 0]), self._starts.searchsorted(times, "right") - 1
        hips = []
        for index, passage in enumerate(self.passages):
            lead = path[indices == index, None]
            own = np.where(passage.is_mirrored, lead.conj(), lead) * ~passage.is_marking_time
            hips.append(from_ground(own + passage.offsets).reshape(-1, 3))
        return np.concatenate(hips).min(axis=0), np.concatenate(hips).max(axis=0)

    def featured(self, time: float) -> int | None:
        """The soloist at a song time, if there is one. A solo lasts until the others have joined in again."""
        return self.passage_at(time).soloist

    def passage_at(self, time: float) -> Passage:
        """The latest passage at which the group has arrived."""
        return self.passages[bisect_right(self.passages, time + 1e-6, key=lambda passage: passage.arrival) - 1]

    def meets(self, cue: Cue) -> bool:
        """Whether the group does what a cue asks, by the end of its section or phrase."""
        passage = self.passage_at(cue_span(self.structure, cue)[1] - 0.01)
        return cue.name in (passage.formation, passage.device)

    def perform(self, passage: Passage, performers: np.ndarray, times: np.ndarray) -> Clip:
        """The pose of each of `performers` at its own one of `times`, as if `passage` lasted for ever."""
        clip = self.motion(times - passage.delays[performers])
        if (mirrored := passage.is_mirrored[performers]).any():
            clip.rotations[mirrored] = mirror_rotations(clip.rotations[mirrored])
            clip.translations[mirrored, 0, 0] *= -1
        if (marking := passage.is_marking_time[performers]).any():
            _overwrite(clip, marking, self._mark_time((times - passage.delays[performers])[marking]))
        clip.translations[:, 0] += from_ground(passage.offsets[performers])
        return clip

    def _poses(self, performers: np.ndarray, times: np.ndarray, is_rough: bool = False) -> Clip:
        if self.count == 1 or not len(times):
            return self.motion(times)
        indices = self._starts.searchsorted(times, "right") - 1
        clip = self.perform(self.passages[indices[0]], performers, times)
        for index in set(indices.tolist()):
            passage, rows = self.passages[index], indices == index
            if index != indices[0]:
                _overwrite(clip, rows, self.perform(passage, performers[rows], times[rows]))
            if not (rows := rows & (times < passage.arrival)).any():
                continue
            if is_rough:
                _overwrite(clip, rows, self._glide(index, performers[rows], times[rows]))
            elif (rows := rows & self._transition(index).is_changing[performers]).any():
                _overwrite(clip, rows, self._transition(index).poses(performers[rows], times[rows]))
        return replace(clip, contacts=None)

    def _new_transition(self, index: int) -> "_Transition":
        return _Transition(self, *self.passages[index - 1 : index + 1])

    def _glide(self, index: int, performers: np.ndarray, times: np.ndarray) -> Clip:
        """Poses of the passage before this one, carried along the paths of the transition with no steps."""
        old, new = (self.perform(passage, performers, times) for passage in self.passages[index - 1 : index + 1])
        progress = self.passages[index].progress(times)
        detours = self.passages[index].detours_at(progress)[np.arange(len(times)), performers]
        return transform_root(old, 0.0, progress * to_ground(new.translations[:, 0] - old.translations[:, 0]) + detours)

    def _mark_time(self, times: np.ndarray) -> Clip:
        """The poses at song `times` of someone who marks time at the origin."""
        beats, bar = self.structure.beats, _marking_time()
        counts = np.interp(times, beats.times, np.arange(len(beats)) - (beats.positions == 1).argmax())
        stride = 1 if beats.period > MIN_MARKING_PERIOD else 3 if beats.per_bar == 3 else 2
        return bar.at(counts / stride % 4)

    def _passage_index(self, time: float) -> int:
        return int(self._starts.searchsorted(time, "right")) - 1

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.array([passage.start for passage in self.passages])


class _Transition:
    """The performers' motion from one passage to the next. Each one's is baked when it is first needed."""

    def __init__(self, group: Group, before: Passage, after: Passage) -> None:
        self._group, self._before, self._after = group, before, after
        self._times = np.linspace(after.start, after.arrival, math.ceil((after.arrival - after.start) * FPS) + 1)
        self._fps = (len(self._times) - 1) / (after.arrival - after.start)
        parts = [np.stack([it.delays, it.is_mirrored, it.is_marking_time]) for it in (before, after)]
        self._changes_part = (parts[0] != parts[1]).any(axis=0)
        self._progress = after.progress(self._times)
        self._detours = after.detours_at(self._progress)
        self.is_changing = self._changes_part | (before.offsets != after.offsets) | self._detours.any(axis=0)
        self._unbaked = set(np.flatnonzero(self.is_changing).tolist())
        frames = group.count * len(self._times)  # of all the performers, end to end, so that one call samples them all
        self._baked = PackedClip(1, np.zeros((frames, len(HUMANOID), 4), np.int16), np.zeros((frames, 3), np.float32))

    def poses(self, performers: np.ndarray, times: np.ndarray) -> Clip:
        for performer in self._unbaked.intersection(performers.tolist()):
            self._prepare(performer)
        return self._baked.at(performers * len(self._times) + (times - self._times[0]) * self._fps)

    def prepare_next(self) -> None:
        if self._unbaked:
            self._prepare(min(self._unbaked))

    def _prepare(self, performer: int) -> None:
        clip, rows = PackedClip.of(self._bake(performer)), slice(performer * len(self._times), None)
        self._baked.rotations[rows][: len(clip)], self._baked.hips[rows][: len(clip)] = clip.rotations, clip.hips
        self._unbaked.discard(performer)

    def _bake(self, performer: int) -> Clip:
        """One performer's way there: a fade from the old part to the new on the spot, and then travel added to that."""
        times, fps, performers = self._times, self._fps, np.full(len(self._times), performer)
        body = replace(self._group.perform(self._before, performers, times), fps=fps)
        beats = (self._group.structure.beats.times - times[0]) * fps
        if self._changes_part[performer]:
            body, feet, shifts = self._fade(body, self._group.perform(self._after, performers, times))
        else:
            feet, shifts = _LEGS.feet(body), self._progress * (self._after.offsets - self._before.offsets)[performer]
        shifts = shifts + self._detours[:, performer]
        body = _LEGS.solve(transform_root(body, 0.0, shifts), step_along(feet, 0 * times, shifts, fps, beats))
        mended, inside = remove_pops(body, MAX_ACCELERATION), np.minimum(times - times[0], times[-1] - times)
        return _fade_bodies(body, mended, smoothstep(inside / UNTOUCHED_ENDS))

    def _fade(self, old: Clip, new: Clip) -> tuple[Clip, FootPoses, np.ndarray]:
        """The body and the feet of a fade to `new`, brought alongside `old`; and the travel that puts it back.

        The fade is near the end, where the two face most nearly the same way.
        """
        length, frames = round(FADE_DURATION * old.fps), np.arange(len(old))
        turned = 1 - quat.dot(old.rotations[:, 0], new.rotations[:, 0]) ** 2
        apart = np.convolve(turned, np.full(length, 1 / length), "valid")
        first = int((apart - 0.1 * frames[: len(apart)] / old.fps)[:-2].argmin())
        span, fade = slice(first, first + length), smoothstep((frames - first) / (length - 1))

        exact_gaps = to_ground(new.translations[:, 0] - old.translations[:, 0])
        gaps = gaussian_smooth(exact_gaps, 0.4 * old.fps)
        gaps += (exact_gaps[-1] - gaps[-1]) * self._progress
        gap = exact_gaps[span].mean()
        new = transform_root(new, 0.0, -gap)
        feet = step_between(_LEGS.feet(old), _LEGS.feet(new), span, old.fps)
        return _fade_bodies(old, new, fade), feet, self._progress * gaps + fade * (gap - gaps)


def _fade_bodies(first: Clip, second: Clip, fade: np.ndarray) -> Clip:
    """Cross-fades two clips frame by frame, with no care for their feet."""
    hips = first.translations[:, 0] + (second.translations[:, 0] - first.translations[:, 0]) * fade[:, None]
    return humanoid_clip(first.fps, fade_rotations(first.rotations, second.rotations, fade), hips)


def _overwrite(clip: Clip, rows: np.ndarray, poses: Clip) -> None:
    clip.rotations[rows], clip.translations[rows] = poses.rotations, poses.translations


@cache
def _marking_time() -> PackedClip:
    """A bar of marking time that loops, with a beat to each second."""
    move, fps = read_moves([ASSETS / "mark_time.toml"])["mark_time"], 30
    controls = move_controls([move] * 3, 60, fps)
    return PackedClip.of(pose_humanoid({name: it[4 * fps : 8 * fps + 1] for name, it in controls.items()}, fps))


def formation_lane(group: Group, settings: GroupSettings) -> Lane:
    """The timeline's lane of passages, dark in their transitions. A click offers other formations and devices."""
    passages = group.passages
    starts, arrivals = (np.maximum([getattr(it, edge) for it in passages], 0) for edge in ("start", "arrival"))
    ends = np.append(starts[1:], group.structure.ends[-1])
    held, is_unison = np.column_stack([arrivals, ends]), np.array([it.device == "unison" for it in passages])
    layers = [(np.column_stack([starts, arrivals])[1:], TRANSITION_COLOUR)]
    layers += [(held[is_unison], UNISON_COLOUR), (held[~is_unison], DEVICE_COLOUR)]
    captions = [(start, end, _caption(passage)) for (start, end), passage in zip(held.tolist(), passages, strict=True)]

    def menu(time: float) -> dict[str, Edit]:
        choices = _choices(group, settings, time)
        return {f"{scope}: {name}": edit for scope, (_, edits) in choices.items() for name, edit in edits.items()}

    return Lane("Formation", layers, "Dark while the dancers change. Click to choose another.", captions, menu=menu)


def group_items(group: Group, settings: GroupSettings, time: float) -> list[PanelItem]:
    """The panel's items for the group, and for its staging at a song time."""
    items: list[PanelItem] = [Control("dancers")]
    if group.count > 1:
        items.append(Control("formation"))
        if settings.formation == "auto":
            items.append(Control("unison"))
        items += [Choice(scope, shown, edits) for scope, (shown, edits) in _choices(group, settings, time).items()]
        if unmet := [f"{name} at {time:.0f} s" for time, name in settings.cues() if not group.meets(Cue(time, name))]:
            items.append(Note(f"No room or time for the {', '.join(unmet[:3])}."))
        if settings.staging:
            items.append(Button("Clear staging", replace(settings, staging=())))
    return items


def _choices(group: Group, settings: GroupSettings, time: float) -> dict[str, tuple[str, dict[str, Edit]]]:
    """For the section and the phrase at a song time: the name that is cued there, and the edit for each name."""
    choices: dict[str, tuple[str, dict[str, Edit]]] = {}
    for scope, names in (("This section", FORMATIONS), ("This phrase", DEVICES)):
        start, end = cue_span(group.structure, Cue(time, names[0]))
        cued = [cue.name for cue in settings.cues() if cue.name in names and start <= cue.time < end]
        edit = partial(settings.with_cue, names, start, end)
        choices[scope] = cued[-1] if cued else "auto", {name or "auto": partial(edit, name) for name in (None, *names)}
    return choices


def _caption(passage: Passage) -> str:
    words = [] if passage.device == "unison" else [str(passage.device)]
    if passage.soloist is not None:
        words.append(f"dancer {passage.soloist + 1}")
    return ", ".join([*words, passage.formation]).capitalize()
