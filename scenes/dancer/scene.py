"""The dancer scene."""

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import ClassVar, Literal

import numpy as np

from scenes import SUMMARIES
from scenes.dancer import editing, inspector, troupe
from scenes.dancer.dance import Dance, choreograph, phrase_at
from scenes.dancer.export import dancers, figure_of
from scenes.dancer.following import layout
from scenes.dancer.following.pipeline import VideoDance, find_dancer, follow_video
from scenes.dancer.guide import Guide, as_guide
from scenes.dancer.interpreter import by_rule
from scenes.dancer.learning.command import LEARN
from scenes.dancer.lights import Mood, lighting, mood_at, scenery
from scenes.dancer.settings import DancerSettings
from scenes.dancer.shots import camera_at, followed, upright
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import figure_shadows, skinning_matrices
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.motion.clip import BLOCK_FRAMES, Clip, WorldPose
from viewer.motion.formats.npz import Points
from viewer.motion.formats.source import Layout, Source
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.music.song import Song, synthesise_song
from viewer.progress import Progress
from viewer.scene.characters import Character
from viewer.scene.frame import Disc, Frame, Label, Model, Shape
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Event, KeyPress, Present
from viewer.storage.folders import ASSETS

SPLIT_PLACES = np.array([(-2.2, 0, 0), (0, 0, 0), (2.2, 0, 0)])
SPLIT_NAMES = ("Unwarped", "Aligned", "Accented")
CATCH_UP = 0.4  # seconds in which the unwarped dancer rejoins the others at each phrase
CALM_PULSE = 0.2
CHORUS_TINT = (0.62, 0.62, 0.7, 1)  # of all but the lead


class Dancer(HumanoidScene[DancerSettings]):
    name = "dancer"
    title = "Dancer"
    summary = SUMMARIES[name]
    settings_type = DancerSettings
    thumbnail_time = 33.7
    builds_on_beats = True
    commands: ClassVar = {"learn": LEARN}
    keys: ClassVar = {
        "X": "Re-roll this phrase",
        "P": "Pin this phrase, or free it",
        "N": "Another dance",
        "K": "Skeleton or mannequin",
        "[ ]": "Fewer or more dancers",
        "V": "Split view",
    }

    @classmethod
    def soundtrack(cls, settings: DancerSettings, progress: Progress) -> Song:
        if video := settings.follow:
            from scenes.dancer.following.pipeline import load_video_song

            track = cache(partial(find_dancer, video, settings.pose_model, progress))
            return load_video_song(video, track, settings.beats is not None, progress)
        return synthesise_song(ASSETS / "song.toml", progress)

    @classmethod
    def build(cls, settings: DancerSettings, song: Song, progress: Progress) -> Dance:
        from scenes.dancer.learning.taught import load_interpreter

        def danced(guide: Guide) -> Dance:
            return choreograph(
                song,
                library=settings.library,
                style=settings.style,
                seed=settings.seed,
                interpreter=guide,
                library_fps=None if settings.motion_fps == "auto" else settings.motion_fps,
                rerolls=settings.rerolls,
                pins=settings.pinned_steps(),
                progress=progress,
            )

        usual = as_guide(load_interpreter(settings.interpreter, song) if settings.interpreter else by_rule)
        if settings.follow:
            return follow_video(settings.follow, settings.pose_model, usual, danced, progress)
        return danced(usual)

    @classmethod
    def on_tour(cls, seed: int) -> DancerSettings:
        figure: Literal["skeleton", "mannequin"] = "mannequin" if seed % 2 else "skeleton"
        return DancerSettings(seed=seed, figure=figure, dancers=(1, 3, 1, 5, 1)[seed % 5])

    @classmethod
    def calmed(cls, settings: DancerSettings) -> DancerSettings:
        return replace(settings, pulse=min(settings.pulse, CALM_PULSE))

    def __init__(self, settings: DancerSettings, song: Song, built: Dance) -> None:
        super().__init__(settings, song, built)
        self.dance = built
        self._places = troupe.places(settings.dancers, settings.formation)
        self._panels: dict[int, list[Section]] = {}  # by phrase

    def frame(self, time: float) -> Frame:
        frame = self._stage_frame(time)
        return layout.add_video_beside(frame, self.dance, time) if isinstance(self.dance, VideoDance) else frame

    def upright_frame(self, time: float) -> Frame:
        frame, places = self._stage_frame(time), SPLIT_PLACES if self.settings.split else self._places
        frame = replace(frame, camera=upright(frame.camera, places + followed(self.dance, time)))
        return layout.add_video_above(frame, self.dance, time) if isinstance(self.dance, VideoDance) else frame

    def points(self, times: np.ndarray) -> Points:
        positions = np.empty((len(times), len(self._places), len(BODY_BONES), 3), np.float32)
        for dancer, delay in enumerate(troupe.delays(len(self._places))):
            for start in range(0, len(times), BLOCK_FRAMES):
                block = self.dance.at(times[start : start + BLOCK_FRAMES] - delay, self.settings.accent)
                positions[start : start + BLOCK_FRAMES, dancer] = (
                    block.world_positions()[:, BODY_BONES] + self._places[dancer]
                )
        return Points(tuple(HUMANOID.names[bone] for bone in BODY_BONES), positions)

    def clip(self, times: np.ndarray, fps: float) -> Source:
        """The lead, in the centimetres that BVH readers expect."""
        clip = self.dance.at(times, self.settings.accent, fps)
        return Source("BVH", clip.change_basis(np.eye(3), 100), Layout.plain(HUMANOID))

    def characters(self) -> list[Character]:
        return [self.export_character(dancers(self.dance, self.settings, CHORUS_TINT[:3]))]

    def body(self, time: float, present: Present) -> Clip:
        return self.dance.at(np.array([time]), self.settings.accent)

    def on_event(self, event: Event, time: float) -> DancerSettings:
        settings, phrase = self.settings, phrase_at(self.dance.phrases, time)
        match event:
            case KeyPress("X"):
                return editing.rerolled(settings, self.dance, phrase)
            case KeyPress("P"):
                return editing.with_pin_toggled(settings, self.dance, phrase)
            case KeyPress("N"):
                return editing.reseeded(settings)
            case KeyPress("K"):
                return replace(settings, figure="mannequin" if settings.figure == "skeleton" else "skeleton")
            case KeyPress("[" | "]" as key):
                return replace(
                    settings, dancers=min(max(settings.dancers + (2 if key == "]" else -2), 1), troupe.MAX_DANCERS)
                )
            case KeyPress("V"):
                return replace(settings, split=not settings.split)
        return settings

    def panel(self, time: float) -> list[Section]:
        settings, dance, phrase = self.settings, self.dance, phrase_at(self.dance.phrases, time)
        if phrase not in self._panels:
            sections = [inspector.dance_section(settings, dance), inspector.phrase_section(settings, dance, phrase)]
            sections += [
                inspector.guide_section(settings, dance, phrase),
                inspector.stage_section(settings, dance, phrase),
            ]
            sections.insert(2 if self.avatar_rig else len(sections), self.avatar_section)
            self._panels = {phrase: [*sections, *inspector.fetch_sections(settings)]}
        return self._panels[phrase]

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        return inspector.lanes(self.settings, self.dance)

    def _stage_frame(self, time: float) -> Frame:
        settings, dance = self.settings, self.dance
        places = SPLIT_PLACES if settings.split else self._places
        poses = (
            self._three_ways(time) if settings.split else dance.at(time - troupe.delays(len(places)), settings.accent)
        )
        poses.translations[:, 0] += places
        pose, lead, mood = poses.world_pose(), followed(dance, time), mood_at(dance, time, settings.pulse)

        tints = np.ones((len(places), 4))
        tints[1:] = 1 if settings.split else CHORUS_TINT
        figures = self.avatar_model("lead", self._lead_poses, time, pose) or Model(
            figure_of(settings), skinning_matrices(pose), tints
        )
        x, _, z = (lead + (places.min(axis=0) + places.max(axis=0)) / 2).tolist()
        lights = lighting(mood, (x, 1, z), 1.9 + float(np.linalg.norm(np.ptp(places, axis=0))) / 2)
        camera = camera_at(dance, time, places, settings.cuts and not (settings.split or settings.follow))
        overlay = _split_labels(lead, mood) if settings.split else []
        models = [figures, figure_shadows(pose), *scenery(mood, places, lead)]
        return self.frame_for_avatar(Frame(camera, lights, models, overlay=overlay, bloom=0.09, floor_reflection=True))

    def _lead_poses(self, times: np.ndarray) -> WorldPose:
        return self.dance.at(times, self.settings.accent).world_pose()

    def _three_ways(self, time: float) -> Clip:
        dance, phrase = self.dance, phrase_at(self.dance.phrases, time)
        fresh, drifted = (dance.unwarped_time(time, index) for index in (phrase, max(phrase - 1, 0)))
        accented = dance.warp.accented(np.array(time), self.settings.accent)
        poses = dance.motion.at(np.array([fresh, time, accented, drifted]))
        lagging = 1 - smoothstep((time - dance.phrases[phrase].times[0]) / CATCH_UP)
        poses.rotations[0] = quat.slerp(poses.rotations[0], poses.rotations[3], lagging)
        poses.translations[0] += (poses.translations[3] - poses.translations[0]) * lagging
        return poses.frames(slice(3))


def _split_labels(lead: np.ndarray, mood: Mood) -> list[Shape]:
    """Each dancer's name, and a lamp that blinks on the counts."""
    labels = [
        Label(name, lead + place, 22, (1, 1, 1, 0.9), (0.5, 0), (0, 54), "bold")
        for name, place in zip(SPLIT_NAMES, SPLIT_PLACES, strict=True)
    ]
    return [*labels, Disc((0.5, 0.08), 9, (1, 1, 1, max(1 - 3 * (mood.counts % 1), 0.12)))]
