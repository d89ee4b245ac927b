"""The player's slow work: reads each take, and readies every actor in it to be shown."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenes.player.framing import Framing, frame_actor
from scenes.player.settings import PlayerSettings
from viewer.math import quaternions as quat
from viewer.motion import keyframes
from viewer.motion.clip import Clip
from viewer.motion.contacts import contacts_and_slides
from viewer.motion.formats.source import MAX_JOINT_FRAMES, Layout
from viewer.motion.humanoid import BALL_HEIGHT, BONE, HEIGHT, HUMANOID, BoneMap, humanoid_clip
from viewer.motion.ik import mapped_ball_positions
from viewer.motion.retarget import body_scale, retarget
from viewer.motion.retarget.bone_map import pair_axis
from viewer.motion.take import Take, load_take
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.file_kinds import has_json_key
from viewer.storage.folders import ASSETS

DANCE_FPS = 60.0


@dataclass(frozen=True, eq=False)
class Body:
    """What only a humanoid has."""

    bones: BoneMap
    clip: Clip  # on the humanoid skeleton, with its foot contacts
    scale: float  # from that to the actor's size
    slides: np.ndarray  # (frames, 2) whether each foot slides


@dataclass(frozen=True, eq=False)
class Actor:
    body: Body | None
    framing: Framing
    clearance: float  # metres from the floor to where the actor usually stands


@dataclass(frozen=True, eq=False)
class Cast:
    take: Take
    actors: tuple[Actor, ...]
    facing: float  # the yaw that the first actor mostly faces


def cast_takes(settings: PlayerSettings, song_seconds: float, progress: Progress) -> list[Cast]:
    if not settings.motion:
        if take := _creatures_own(settings, song_seconds):
            return [_cast(take)]
        progress("Rehearsing the dance", 0)
        return [_cast(_own_dance())]
    casts = []
    for index, path in enumerate(settings.motion):
        fps, units, up = (settings.item(name, index) for name in ("motion_fps", "units", "up"))
        progress(f"Reading {path.name}", index / len(settings.motion))
        take = load_take(
            path, units=units, up=up, fps=None if fps == "auto" else fps, animation=settings.item("animation", index)
        )
        progress(f"Retargeting {path.name}", (index + 0.5) / len(settings.motion))
        casts.append(_cast(take))
    return casts


def _cast(take: Take) -> Cast:
    clips = take.actors()
    actors = [_actor(take, clip, bones) for clip, bones in zip(clips, take.bone_maps, strict=True)]
    facing = 0.0
    if bones := take.bone_maps[0]:
        left = quat.normalise(pair_axis(clips[0].subsample(200).world_positions(), bones, "UpperLeg")).mean(axis=0)
        facing = float(np.arctan2(-left[2], left[0]))
    return Cast(take, tuple(actors), facing)


def _actor(take: Take, clip: Clip, bones: BoneMap | None) -> Actor:
    sample = clip.subsample(400)
    pose = sample.world_pose()
    if bones is None:
        lowest = np.concatenate([pose.positions, pose.tip_positions(clip.skeleton)], axis=1)[..., 1].min()
        return Actor(None, frame_actor(clip, are_markers=take.gaps is not None), float(lowest))
    scale, is_ours = body_scale(clip, bones), take.clip.skeleton is HUMANOID
    contacts, slides = contacts_and_slides(clip, bones)
    clip = replace(clip, contacts=contacts)
    body = Body(bones, clip if is_ours else retarget(clip, bones), scale, slides)
    lower_ball = mapped_ball_positions(pose, clip.skeleton, bones)[..., 1].min(axis=1)
    return Actor(body, frame_actor(clip, HEIGHT * scale), float(np.percentile(lower_ball, 10) - BALL_HEIGHT * scale))


def _creatures_own(settings: PlayerSettings, seconds: float) -> Take | None:
    """An avatar that is no humanoid cannot dance, so it plays its own animation over and over."""
    if not (settings.avatar and has_json_key("channels", settings.avatar)):
        return None
    take = load_take(settings.avatar, animation=settings.item("animation", 0))
    if any(take.bone_maps) or len(clip := take.clip) < 2:
        return None
    count = min(max(round(seconds * clip.fps), len(clip)), MAX_JOINT_FRAMES // len(clip.skeleton))
    frames = np.arange(count) % (len(clip) - 1)  # a cycle ends with its first frame
    faces = take.faces and replace(take.faces, weights=take.faces.weights[frames])
    return replace(take, clip=clip.resampled(frames / clip.fps, clip.fps), faces=faces)


def _own_dance() -> Take:
    dance = ASSETS / "dance.toml"

    def perform() -> dict[str, np.ndarray]:
        plan = tomllib.loads(dance.read_text(encoding="utf-8"))
        clip = keyframes.perform_routine(plan["routine"], plan["tempo"], DANCE_FPS)
        return {"rotations": clip.rotations, "hips": clip.translations[:, 0]}

    stored = cached_arrays(cache_key(__name__, "dance"), perform)
    clip = humanoid_clip(DANCE_FPS, stored["rotations"], stored["hips"])
    in_centimetres = clip.subsample(1).change_basis(np.eye(3), 100).skeleton  # as BVH readers expect
    layout = Layout.plain(HUMANOID)
    return Take(Path("Built-in dance"), "keyframes", clip, (BONE,), 0.01, "y", DANCE_FPS, layout, in_centimetres)
