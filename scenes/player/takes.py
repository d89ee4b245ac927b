"""The player's slow work: reads the takes, and retargets and measures each actor in them."""

import tomllib
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from scenes.player.camera import Framing, frame_actor
from scenes.player.settings import MAX_TAKES, PlayerSettings
from viewer.kit.mocap import TakeTiming, repeat_take
from viewer.math import quaternions as quat
from viewer.models import has_animation
from viewer.motion.clip import Clip
from viewer.motion.contacts import contacts_and_slides
from viewer.motion.face import FaceTrack
from viewer.motion.formats.motion_file import MAX_JOINT_FRAMES, ChannelLayout, check_length
from viewer.motion.hierarchy import extract_skeleton, pruned_hierarchy
from viewer.motion.humanoid import BALL_HEIGHT, BONE, HEIGHT, HUMANOID, SIDES, BoneMap, humanoid_clip
from viewer.motion.ik import mapped_ball_positions
from viewer.motion.performing import perform_routine
from viewer.motion.retarget import body_scale, retarget
from viewer.motion.retarget.bone_map import pair_axis
from viewer.motion.take import Take, load_take
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.folders import ASSETS

DANCE_FPS = 60.0  # of the built-in dance
MAX_BODY_JOINTS = 100  # a humanoid with more has hair and clothes, which only slow its analysis
SILENT_REPEAT_DURATION = 60.0  # seconds for which a take repeats, with no song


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
    file_index: int = 0  # in the setting `motion`, and so in each setting that has a value for every take

    @property
    def is_staged(self) -> bool:
        """Whether its author has put it on a stage, as MMD's dances share their space with cameras and sets."""
        return self.take.format in ("VMD", "VPD")

    def clips(self) -> list[Clip]:
        """The clip of each of its `actors`, on the file's own skeleton."""
        return [self.take.clip] if len(self.actors) == 1 else self.take.actors()


def load_takes(settings: PlayerSettings, song_duration: float, progress: Progress) -> list[LoadedTake]:
    """Reads the takes in `settings`. With none, it gives a creature's own animation, or else the built-in dance."""
    if not settings.motion:
        if take := _creature_animation(settings, song_duration):
            return [_analyse_take(take)]
        progress("Posing the dance", 0)
        return [_analyse_take(_built_in_dance())]
    loaded, count = [], len(settings.motion)
    for (index, face_files), model in zip(settings.take_files.items(), settings.mmd_models(), strict=True):
        fps, units, up, animation = (settings.item(name, index) for name in ("motion_fps", "units", "up", "animation"))
        path, rate = settings.motion[index], None if fps == "auto" else fps
        progress(f"Reading {path.name}", index / count)
        take = load_take(path, units=units, up=up, fps=rate, animation=animation, model=model)
        for file in face_files:
            take = _with_face(take, load_take(file, fps=rate if take.format == "VMD" else None, model=model))
        progress(f"Retargeting {path.name}", (index + 0.5) / count)
        loaded.append(replace(_analyse_take(take), file_index=index))
    return loaded


def repeat_loaded(loaded: LoadedTake, timing: TakeTiming, song: Song, on_beat: bool) -> tuple[LoadedTake, TakeTiming]:
    """The seamless loop of a trimmed take, and its timing to the end of the song."""
    until = song.duration or max(max(timing.offset, 0) + SILENT_REPEAT_DURATION, timing.song_end)
    loop, loop_timing = repeat_take(loaded.take, timing, until, song.beats if on_beat else None)
    return replace(_analyse_loop(loop), file_index=loaded.file_index), loop_timing


def _with_face(take: Take, face: Take) -> Take:
    """`take` with the expressions that `face` uses, and its eyes if it moves them. The longer one sets the length."""
    skeleton, fps = take.clip.skeleton, take.clip.fps
    count = max(len(take.clip), round(face.clip.duration * fps))
    check_length(count, len(skeleton), face.path)
    frames, face_frames = (np.minimum(np.arange(count), len(each.clip) - 1) for each in (take, face))
    clip = Clip(skeleton, fps, take.clip.rotations[frames], take.clip.translations[frames])
    if skeleton.names == face.clip.skeleton.names and (bones := face.bone_maps[0]):
        eyes = [bones[side + "Eye"] for side in SIDES if side + "Eye" in bones]
        if (turns := face.clip.rotations[:, eyes])[..., :3].any():
            clip.rotations[:, eyes] = turns[face_frames]
    faces = _overlaid_faces([each.faces for each in (take, face) if each.faces], count, fps)
    return replace(take, clip=clip, faces=faces, gaps=None if take.gaps is None else take.gaps[frames])


def _overlaid_faces(tracks: list[FaceTrack], count: int, fps: float) -> FaceTrack | None:
    """A track of `count` frames, with each expression from the last of `tracks` that uses it."""
    times, curves = np.arange(count) / fps, {}
    for track in map(FaceTrack.without_unused, tracks):
        key_times = np.arange(len(track.weights)) / track.fps
        for name, weights in zip(track.names, track.weights.T, strict=True):
            curves[name] = np.interp(times, key_times, weights).astype(np.float32)
    return FaceTrack(tuple(curves), fps, np.column_stack([*curves.values()])) if curves else None


def _analyse_take(take: Take, is_loop: bool = False) -> LoadedTake:
    clips, yaw = take.actors(), 0.0
    actors = [_analyse_actor(take, clip, bones, is_loop) for clip, bones in zip(clips, take.bone_maps, strict=True)]
    if bones := take.bone_maps[0]:
        left = quat.normalise(pair_axis(clips[0].subsample(200).world_positions(), bones, "UpperLeg")).mean(axis=0)
        yaw = float(np.arctan2(-left[2], left[0]))
    loaded = LoadedTake(take, tuple(actors), yaw)
    return replace(loaded, yaw=0.0) if loaded.is_staged else loaded


_analyse_loop = lru_cache(MAX_TAKES)(partial(_analyse_take, is_loop=True))  # since every edit makes a new scene


def _analyse_actor(take: Take, clip: Clip, bones: BoneMap | None, is_loop: bool) -> MeasuredActor:
    if bones is None:
        pose = clip.subsample(400).world_pose()
        lowest = np.concatenate([pose.positions, pose.tip_positions(clip.skeleton)], axis=1)[..., 1].min()
        return MeasuredActor(None, frame_actor(clip, is_markers=take.gaps is not None, is_loop=is_loop), float(lowest))
    body, body_bones = _body_alone(clip, bones) if len(clip.skeleton) > MAX_BODY_JOINTS else (clip, bones)
    scale, (contacts, slides) = body_scale(body, body_bones), contacts_and_slides(body, body_bones)
    body = replace(body, contacts=contacts)
    retargeted = body if take.clip.skeleton is HUMANOID else retarget(body, body_bones)
    balls = mapped_ball_positions(body.subsample(400).world_pose(), body.skeleton, body_bones)
    standing_height = float(np.percentile(balls[..., 1].min(axis=1), 10) - BALL_HEIGHT * scale)
    framing = frame_actor(body, body_bones, HEIGHT * scale, is_loop=is_loop)
    return MeasuredActor(HumanoidMotion(bones, retargeted, scale, slides), framing, standing_height)


def _body_alone(clip: Clip, bones: BoneMap) -> tuple[Clip, BoneMap]:
    """The clip and the map of only the joints that retargeting reads: `bones`, their ancestors and their children."""
    whole = clip.skeleton
    joints = sorted({it for bone in bones.values() for it in (*whole.path_from_root(bone), *whole.children[bone])})
    skeleton = extract_skeleton(whole, pruned_hierarchy(whole, joints))
    tips = np.isin(whole.tip_parents, joints)
    tip_parents = np.searchsorted(joints, whole.tip_parents[tips])
    skeleton = replace(skeleton, tip_parents=tip_parents, tip_offsets=whole.tip_offsets[tips])
    body = Clip(skeleton, clip.fps, clip.rotations[:, joints], clip.translations[:, joints])
    return body, {bone: joints.index(joint) for bone, joint in bones.items()}


def _creature_animation(settings: PlayerSettings, duration: float) -> Take | None:
    """The avatar's own animation, looped for `duration` seconds, if it is no humanoid and so cannot dance."""
    if not (settings.avatar and has_animation(settings.avatar[0])):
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
