"""The dancer scene: builds a dance from its settings, and gives the host its frames, panel and actors."""

from dataclasses import replace
from functools import cache, partial
from typing import ClassVar, Literal

import numpy as np

from scenes import SUMMARIES
from scenes.dancer import drawing, panel
from scenes.dancer.camera import camera_at, smoothed_lead_position, upright_camera
from scenes.dancer.dance import Dance, choreograph
from scenes.dancer.following import layout
from scenes.dancer.following.pipeline import VideoDance, find_dancer, follow_video, load_video_song
from scenes.dancer.interpreter import Guide, as_guide, by_rule
from scenes.dancer.learning.command import LEARN
from scenes.dancer.phrases import phrase_at
from scenes.dancer.settings import MAX_DANCERS, DancerSettings
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.kit.skeleton_mesh import skeleton_mesh
from viewer.motion.clip import Clip
from viewer.motion.humanoid import HUMANOID
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.actors import Actor, Character
from viewer.scene.events import Event, KeyPress
from viewer.scene.frame import Frame, Model
from viewer.scene.meshes import Mesh
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import built_in_song

MAX_REDUCED_PULSE = 0.2  # of the lights, when flashing is reduced
CHORUS_TINT = (0.62, 0.62, 0.7, 1)  # of every dancer but the lead


class Dancer(HumanoidScene[DancerSettings]):
    """Shows a `Dance`, performed by one figure or a formation on a lit stage."""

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
            track = cache(partial(find_dancer, video, settings.pose_model, progress))
            return load_video_song(video, track, settings.beats is not None, progress)
        return built_in_song("song", progress)

    @classmethod
    def build(cls, settings: DancerSettings, song: Song, progress: Progress) -> Dance:
        from scenes.dancer.learning.taught import load_interpreter

        def choreograph_with(guide: Guide) -> Dance:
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

        guide = as_guide(load_interpreter(settings.interpreter, song) if settings.interpreter else by_rule)
        if settings.follow:
            return follow_video(settings.follow, settings.pose_model, guide, choreograph_with, progress)
        return choreograph_with(guide)

    @classmethod
    def tour_settings(cls, seed: int) -> DancerSettings:
        figure: Literal["skeleton", "mannequin"] = "mannequin" if seed % 2 else "skeleton"
        return DancerSettings(seed=seed, figure=figure, dancers=(1, 3, 1, 5, 1)[seed % 5])

    @classmethod
    def with_reduced_flashing(cls, settings: DancerSettings) -> DancerSettings:
        return replace(settings, pulse=min(settings.pulse, MAX_REDUCED_PULSE))

    def __init__(self, settings: DancerSettings, song: Song, built: Dance) -> None:
        super().__init__(settings, song, built)
        self.dance = built
        self._offsets = drawing.formation_offsets(settings.dancers, settings.formation)
        self._delays = drawing.dancer_delays(settings.dancers)
        self._panels: dict[int, list[Section]] = {}  # the latest one, by its phrase

    def frame(self, time: float) -> Frame:
        frame = self._stage_frame(time)
        return layout.add_video_beside(frame, self.dance, time) if isinstance(self.dance, VideoDance) else frame

    def upright_frame(self, time: float) -> Frame:
        frame, offsets = self._stage_frame(time), drawing.SPLIT_OFFSETS if self.settings.split else self._offsets
        frame = replace(frame, camera=upright_camera(frame.camera, offsets + smoothed_lead_position(self.dance, time)))
        return layout.add_video_above(frame, self.dance, time) if isinstance(self.dance, VideoDance) else frame

    def actors(self) -> list[Actor]:
        character, tints = Character(HUMANOID, self._figure_mesh()), [(1.0, 1.0, 1.0), CHORUS_TINT[:3]]
        dancers = range(self.settings.dancers)
        return [Actor(f"Dancer {i + 1}", partial(self._motion, i), tints[i > 0], character) for i in dancers]

    def on_event(self, event: Event, time: float) -> DancerSettings:
        settings, phrase = self.settings, phrase_at(self.dance.phrases, time)
        match event:
            case KeyPress("X"):
                return settings.with_reroll(self.dance, phrase)
            case KeyPress("P"):
                return settings.with_pin_toggled(self.dance, phrase)
            case KeyPress("N"):
                return settings.with_another_dance()
            case KeyPress("K"):
                return replace(settings, figure="mannequin" if settings.figure == "skeleton" else "skeleton")
            case KeyPress("[" | "]" as key):
                dancers = settings.dancers + (2 if key == "]" else -2)
                return replace(settings, dancers=min(max(dancers, 1), MAX_DANCERS))
            case KeyPress("V"):
                return replace(settings, split=not settings.split)
        return settings

    def panel(self, time: float) -> list[Section]:
        settings, dance, phrase = self.settings, self.dance, phrase_at(self.dance.phrases, time)
        if phrase not in self._panels:
            builders = (panel.phrase_section, panel.guide_section, panel.stage_section)
            sections = [panel.dance_section(settings, dance), *(build(settings, dance, phrase) for build in builders)]
            sections.insert(2 if self.avatar_rig else len(sections), self.avatar_section)
            self._panels = {phrase: [*sections, *panel.fetch_sections(settings)]}
        return self._panels[phrase]

    def timeline_lanes(self) -> list[Lane]:
        return panel.dance_lanes(self.settings, self.dance)

    def _stage_frame(self, time: float) -> Frame:
        """The dancers on their stage, without the video that they may be following."""
        settings, dance = self.settings, self.dance
        if settings.split:
            offsets, poses = drawing.SPLIT_OFFSETS, drawing.split_poses(dance, time, settings.accent)
        else:
            offsets, poses = self._offsets, dance.at(time - self._delays, settings.accent)
        poses.translations[:, 0] += offsets
        pose, lead_position = poses.world_pose(), smoothed_lead_position(dance, time)
        lights = drawing.light_state_at(dance, time, settings.pulse)

        tints = np.ones((len(offsets), 4))
        tints[1:] = 1 if settings.split else CHORUS_TINT
        avatars = self.avatar_model("lead", lambda times: self._motion(0, times).world_pose(), time, pose)
        figures = avatars or Model(self._figure_mesh(), skinning_matrices(pose), tints)
        models = [figures, figure_shadows(pose), *drawing.stage_scenery(lights, offsets, lead_position)]
        x, _, z = (lead_position + (offsets.min(axis=0) + offsets.max(axis=0)) / 2).tolist()
        lighting = drawing.stage_lighting(lights, (x, 1, z), 1.9 + float(np.linalg.norm(np.ptp(offsets, axis=0))) / 2)
        camera = camera_at(dance, time, offsets, settings.cuts and not (settings.split or settings.follow))
        overlay = drawing.split_labels(lead_position, lights) if settings.split else []
        frame = Frame(camera, lighting, models, overlay=overlay, bloom=0.09, floor_reflection=True)
        return self.frame_for_avatar(frame)

    def _figure_mesh(self) -> Mesh:
        return skeleton_mesh() if self.settings.figure == "skeleton" else mannequin()

    def _motion(self, dancer: int, times: np.ndarray) -> Clip:
        """The motion at song `times` of one dancer in the formation. The lead is dancer 0."""
        clip = self.dance.at(times - self._delays[dancer], self.settings.accent)
        clip.translations[:, 0] += self._offsets[dancer]
        return clip
