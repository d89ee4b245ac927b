"""The player's actors: reads the takes, retargets and measures each actor in them, and places it on the stage.

Reading is the scene's slow work, and gives a `LoadedTake` for each file. Placing is quick, and follows every edit.
"""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from scenes.player.camera import Framing, frame_actor
from scenes.player.settings import MAX_TAKES, PlayerSettings
from viewer.file_kinds import gltf_has_animation
from viewer.kit.mocap import TakeTiming, repeat_take
from viewer.math import quaternions as quat
from viewer.math.ground import rotate_by_yaw
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.contacts import contacts_and_slides
from viewer.motion.face import Face
from viewer.motion.formats.motion_file import MAX_JOINT_FRAMES, ChannelLayout
from viewer.motion.humanoid import BALL_HEIGHT, BONE, HEIGHT, HUMANOID, BoneMap, humanoid_clip
from viewer.motion.ik import mapped_ball_positions
from viewer.motion.keyframes import perform_routine
from viewer.motion.retarget import body_scale, retarget
from viewer.motion.retarget.bone_map import pair_axis
from viewer.motion.take import Take, load_take
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.frame import Colour
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.folders import ASSETS

DANCE_FPS = 60.0  # of the built-in dance
SILENT_REPEAT_DURATION = 60.0  # seconds for which a take repeats, with no song
TINTS: tuple[Colour, ...] = ((1, 1, 1), (1, 0.5, 0.24), (0.25, 0.62, 0.78), (0.62, 0.46, 0.85), (0.5, 0.7, 0.42))
MAX_SOLE_THICKNESS = 0.065  # metres that a rig's toe joint may lie higher in its foot than the mannequin's
MAX_SINKING = 0.25  # as a fraction of an actor's size; any further below the floor, and the file's origin is not on it


@dataclass(frozen=True, eq=False)
class HumanoidMotion:
    """A human actor's motion, retargeted."""

    bones: BoneMap  # of the file's skeleton
    clip: Clip  # on the humanoid skeleton, with its foot contacts
    scale: float  # from the humanoid's size to the actor's
    slides: np.ndarray  # (frames, 2) whether each foot slides


@dataclass(frozen=True, eq=False)
class MeasuredActor:
    """One skeleton of a take, or all its markers."""

    humanoid: HumanoidMotion | None
    framing: Framing
    standing_height: float  # metres above the floor at which it usually stands


@dataclass(frozen=True, eq=False)
class LoadedTake:
    """A take, with what has been worked out about its actors."""

    take: Take
    actors: tuple[MeasuredActor, ...]
    yaw: float  # that the first actor mostly faces

    def height_offset(self, is_grounded: bool) -> float:
        """The metres by which the whole take is raised in the picture.

        Unless it `is_grounded`, this corrects only for a rig's soles or a file's origin, and so hides no hovering or
        sinking that the take really has.
        """
        lowest = min(self.actors, key=lambda actor: actor.standing_height)
        height, size = lowest.standing_height, lowest.framing.size
        if lowest.humanoid is None:
            return 0.02 * size - height if is_grounded or height < 0 else 0.0
        return -height if is_grounded or 0 < height < MAX_SOLE_THICKNESS or height < -MAX_SINKING * size else 0.0


@dataclass(frozen=True, eq=False)
class PlacedActor(MeasuredActor):
    """An actor, placed on the stage and in the song. Its methods take song times."""

    take_index: int
    take: Take
    clip: Clip  # on the file's own skeleton
    timing: TakeTiming
    offset: np.ndarray  # (3,) metres from where the file puts it; for the picture only
    turn: float  # about the file's origin, before that offset
    tint: Colour

    @property
    def is_markers(self) -> bool:
        return self.take.gaps is not None

    def pose(self, times: ArrayLike) -> WorldPose:
        """The pose of the file's own joints on the stage."""
        pose = self.clip.pose_at(self.timing.take_time(times))
        return WorldPose(*self._place(pose.rotations, pose.positions, 1.0))

    def humanoid_clip(self, times: np.ndarray) -> Clip:
        """The retargeted motion on the stage, before the whole is scaled to the actor's size."""
        assert self.humanoid is not None
        clip = self.humanoid.clip.resampled(self.timing.take_time(times), self.humanoid.clip.fps)
        hips = self._place(clip.rotations[:, 0], clip.translations[:, 0], self.humanoid.scale)
        clip.rotations[:, 0], clip.translations[:, 0] = hips
        return clip

    def humanoid_pose(self, times: np.ndarray) -> WorldPose:
        return self.humanoid_clip(times).world_pose()

    @cached_property
    def face(self) -> Callable[[float], Face] | None:
        """The take's own face, if it has one, with only the expressions that it uses."""
        faces = self.take.faces and self.take.faces.without_unused()
        return (lambda time: faces.at(float(self.timing.take_time(time)))) if faces and faces.names else None

    def is_visible(self, times: ArrayLike) -> np.ndarray:
        """Whether each joint (..., joints) is shown. Only a marker in a gap is not."""
        return ~self.take.gaps_at(self.timing.take_time(times))[..., : len(self.clip.skeleton)]

    def file_positions(self, times: np.ndarray) -> np.ndarray:
        """The joints' positions (times, joints, 3) where the file puts them, with NaN in gaps."""
        positions = self.clip.positions_at(self.timing.take_time(times))
        positions[~self.is_visible(times)] = np.nan
        return positions

    def box(self, time: float) -> np.ndarray:
        """The lowest and the highest corner (2, 3) of the box that the camera keeps in view."""
        return self._place_boxes(self.framing.box_at(float(self.timing.take_time(time))))

    def bounds(self) -> np.ndarray:
        """The corners (2, 3) of the box that holds all of the take that is shown."""
        first, last = np.searchsorted(self.framing.times, [self.timing.start, self.timing.end])
        boxes = self._place_boxes(self.framing.boxes[max(first - 1, 0) : last + 1])
        return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])

    def _place(self, rotations: np.ndarray, positions: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
        if self.turn:
            rotations = quat.multiply(quat.about_axis(quat.Y, self.turn), rotations)
            positions = rotate_by_yaw(positions, np.array(self.turn))
        return rotations, positions + self.offset / scale

    def _place_boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Moves `boxes` (..., 2, 3) onto the stage. Each stands for an upright cylinder, so only its centre turns."""
        if self.turn:
            centres = boxes.mean(axis=-2, keepdims=True)
            boxes = boxes + rotate_by_yaw(centres, np.array(self.turn)) - centres
        return boxes + self.offset


def load_takes(settings: PlayerSettings, song_duration: float, progress: Progress) -> list[LoadedTake]:
    """Reads the takes in `settings`. With none, it gives a creature's own animation, or else the built-in dance."""
    if not settings.motion:
        if take := _creature_animation(settings, song_duration):
            return [_analyse_take(take)]
        progress("Posing the dance", 0)
        return [_analyse_take(_built_in_dance())]
    loaded = []
    for index, path in enumerate(settings.motion):
        fps, units, up, animation = (settings.item(name, index) for name in ("motion_fps", "units", "up", "animation"))
        progress(f"Reading {path.name}", index / len(settings.motion))
        take = load_take(path, units=units, up=up, fps=None if fps == "auto" else fps, animation=animation)
        progress(f"Retargeting {path.name}", (index + 0.5) / len(settings.motion))
        loaded.append(_analyse_take(take))
    return loaded


def repeat_loaded(loaded: LoadedTake, timing: TakeTiming, song: Song, on_beat: bool) -> tuple[LoadedTake, TakeTiming]:
    """The seamless loop of a trimmed take, and its timing to the end of the song."""
    until = song.duration or max(max(timing.offset, 0) + SILENT_REPEAT_DURATION, timing.song_end)
    loop, loop_timing = repeat_take(loaded.take, timing, until, song.beats if on_beat else None)
    return _analyse_loop(loop), loop_timing


def place_actors(takes: list[LoadedTake], timings: list[TakeTiming], settings: PlayerSettings) -> list[PlacedActor]:
    """Places every actor of `takes`. Several takes stand in a row across the view.

    On a stage they stand on the floor, round its middle, and are turned to the audience.
    """
    is_staged, in_row = settings.is_staged(), len(takes) > 1 and settings.spacing > 0
    right = quat.X if is_staged else np.array([np.cos(takes[0].yaw), 0, -np.sin(takes[0].yaw)])
    placed_actors: list[PlacedActor] = []
    for index, (loaded, timing) in enumerate(zip(takes, timings, strict=True)):
        offset = np.array([0, loaded.height_offset(is_staged or settings.item("ground", index)), 0.0])
        together = [loaded] if in_row else takes  # which are moved as one
        turn = -together[0].yaw if is_staged else 0.0
        if in_row or is_staged:
            middle = np.mean([actor.framing.boxes.mean(axis=(0, 1)) for it in together for actor in it.actors], axis=0)
            offset -= rotate_by_yaw(middle, np.array(turn)) * (1, 0, 1)
        offset += in_row * settings.spacing * (index - (len(takes) - 1) / 2) * right
        for actor, clip in zip(loaded.actors, loaded.take.actors(), strict=True):
            measured = actor.humanoid, actor.framing, actor.standing_height
            tint = TINTS[len(placed_actors) % len(TINTS)]
            placed_actors.append(PlacedActor(*measured, index, loaded.take, clip, timing, offset, turn, tint))
    return placed_actors


def _analyse_take(take: Take, is_loop: bool = False) -> LoadedTake:
    clips, yaw = take.actors(), 0.0
    actors = [_analyse_actor(take, clip, bones, is_loop) for clip, bones in zip(clips, take.bone_maps, strict=True)]
    if bones := take.bone_maps[0]:
        left = quat.normalise(pair_axis(clips[0].subsample(200).world_positions(), bones, "UpperLeg")).mean(axis=0)
        yaw = float(np.arctan2(-left[2], left[0]))
    return LoadedTake(take, tuple(actors), yaw)


_analyse_loop = lru_cache(MAX_TAKES)(partial(_analyse_take, is_loop=True))  # since every edit makes a new scene


def _analyse_actor(take: Take, clip: Clip, bones: BoneMap | None, is_loop: bool) -> MeasuredActor:
    pose = clip.subsample(400).world_pose()
    if bones is None:
        lowest = np.concatenate([pose.positions, pose.tip_positions(clip.skeleton)], axis=1)[..., 1].min()
        return MeasuredActor(None, frame_actor(clip, None, take.gaps is not None, is_loop), float(lowest))
    scale, (contacts, slides) = body_scale(clip, bones), contacts_and_slides(clip, bones)
    clip = replace(clip, contacts=contacts)
    humanoid = HumanoidMotion(bones, clip if take.clip.skeleton is HUMANOID else retarget(clip, bones), scale, slides)
    lower_ball_heights = mapped_ball_positions(pose, clip.skeleton, bones)[..., 1].min(axis=1)
    standing_height = float(np.percentile(lower_ball_heights, 10) - BALL_HEIGHT * scale)
    return MeasuredActor(humanoid, frame_actor(clip, HEIGHT * scale, is_loop=is_loop), standing_height)


def _creature_animation(settings: PlayerSettings, duration: float) -> Take | None:
    """The avatar's own animation, looped for `duration` seconds, if it is no humanoid and so cannot dance."""
    if not (settings.avatar and gltf_has_animation(settings.avatar[0])):
        return None
    take = load_take(settings.avatar[0], animation=settings.item("animation", 0))
    if any(take.bone_maps) or len(clip := take.clip) < 2:
        return None
    count = min(max(round(duration * clip.fps), len(clip)), MAX_JOINT_FRAMES // len(clip.skeleton))
    frames = np.arange(count) % (len(clip) - 1)  # a cycle ends with its first frame
    faces = take.faces and replace(take.faces, weights=take.faces.weights[frames])
    return replace(take, clip=clip.resampled(frames / clip.fps, clip.fps), faces=faces)


def _built_in_dance() -> Take:
    """The routine in assets/dance.toml, as if it had been read from a file in centimetres, which BVH readers expect."""

    def perform() -> dict[str, np.ndarray]:
        dance = tomllib.loads((ASSETS / "dance.toml").read_text(encoding="utf-8"))
        clip = perform_routine(dance["routine"], dance["tempo"], DANCE_FPS)
        return {"rotations": clip.rotations, "hips": clip.translations[:, 0]}

    stored = cached_arrays(cache_key(__name__, "dance"), perform)
    clip = humanoid_clip(DANCE_FPS, stored["rotations"], stored["hips"])
    layout, file_skeleton = ChannelLayout.plain(HUMANOID), clip.subsample(1).change_basis(np.eye(3), 100).skeleton
    return Take(Path("Built-in dance"), "keyframes", clip, (BONE,), 0.01, "y", DANCE_FPS, layout, file_skeleton)
