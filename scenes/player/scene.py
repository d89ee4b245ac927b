"""The player scene: gives the host its frames, panel and actors, and turns events into settings."""

import math
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.player import drawing, panel
from scenes.player.actors import LoadedTake, PlacedActor, load_takes, place_actors
from scenes.player.camera import fixed_camera, follow_camera
from scenes.player.export import export_actors
from scenes.player.settings import MAX_TAKES, PlayerSettings
from viewer.avatar.scene import HumanoidScene
from viewer.errors import UserError
from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.math import quaternions as quat
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.camera import Camera, Ray
from viewer.scene.events import Click, Event, KeyPress, LiveInput, Recorded
from viewer.scene.frame import Frame, Model, Ribbon
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import built_in_song

THREE_QUARTER_VIEW = 0.4  # radians from straight on
MAX_PICK_ANGLE = 0.03  # radians from the pointer within which a joint is picked
LIVE_DURATION = 900.0  # seconds of timeline to record on, with no song
NUDGES = {"[": -0.01, "]": 0.01, "{": -0.1, "}": 0.1}  # seconds that each key adds to a take's offset


class Player(HumanoidScene[PlayerSettings]):
    """Shows takes, or live performers, in a studio. It shows a take as it is, and never cleans it."""

    name = "player"
    title = "Player"
    summary = SUMMARIES[name]
    settings_type = PlayerSettings
    thumbnail_time = 33.7
    keys: ClassVar = {
        "[ ]": "Nudge the take by 10 ms",
        "{ }": "Nudge the take by 100 ms",
        "I O": "Trim its start, or its end, to here",
        "K": "The file's own skeleton",
        "T": "Trails",
        "G": "Onion skins",
        "N": "Joint names",
        "X": "Select the next take",
        "V": "Clean view, for streaming",
    }

    @classmethod
    def soundtrack(cls, settings: PlayerSettings, progress: Progress) -> Song:
        return Song() if settings.motion or settings.live != "off" else built_in_song("song", progress)

    @classmethod
    def build(cls, settings: PlayerSettings, song: Song, progress: Progress) -> list[LoadedTake]:
        return load_takes(settings, song.duration, progress)

    @classmethod
    def tour_settings(cls, seed: int) -> PlayerSettings:
        return PlayerSettings(seed=seed, readout=False, trails=0.6 * (seed % 3 > 0), onion_skins=2 * (seed % 3 == 0))

    def __init__(self, settings: PlayerSettings, song: Song, built: list[LoadedTake]) -> None:
        super().__init__(settings, song, built)
        self.takes = built
        timings = [settings.timing(index, loaded.take, song.duration) for index, loaded in enumerate(built)]
        self.placed_actors = place_actors(built, timings, settings)
        self.selected = min(settings.take, len(built)) - 1  # the take that the keys and the readout are about
        self.take, self.timing = built[self.selected].take, timings[self.selected]
        self.fps = self.take.clip.fps
        self.duration = max(song.duration, 1 / self.fps, *(timing.song_end for timing in timings))
        self.hides_interface = settings.clean
        if settings.live != "off":
            self.placed_actors = self.placed_actors if settings.motion else []
            ends = [actor.timing.song_end for actor in self.placed_actors]
            self.duration = max([song.duration or LIVE_DURATION, *ends])

    def frame(self, time: float) -> Frame:
        return self.interactive_frame(time, LiveInput())

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        settings = self.settings
        if settings.live == "off":
            frame = self._takes_frame(time)
        else:
            frame = drawing.live_frame(self, live_input, [] if settings.clean else self.placed_actors, time)
        creature = next((actor for actor in self.placed_actors if not actor.humanoid), None)
        rig = self.direct_rig(creature.clip.skeleton) if creature else None
        return self.frame_for_avatar(drawing.clean_view(frame, settings) if settings.clean else frame, rig)

    def step_frames(self, time: float, frames: int) -> float:
        """Steps by the selected take's own frames, and lands exactly on one."""
        frame = math.floor(self.timing.unclamped_take_time(time) * self.fps + 1e-6)
        return float(self.timing.song_time((frame + frames) / self.fps))

    def actors(self) -> list[Actor]:
        if not self.placed_actors:
            raise UserError("Live mocap cannot be exported. Record a take in the window, with Ctrl+R.")
        return export_actors(self, self.placed_actors, self.selected)

    def on_event(self, event: Event, time: float) -> PlayerSettings:
        settings, index = self.settings, self.selected
        frame_start = self.timing.frame_index(time) / self.fps
        match event:
            case Click(ray):
                return self._pick_joint(ray, time)
            case KeyPress(key) if key in NUDGES:
                return settings.with_item("offset", index, round(self.timing.offset + NUDGES[key], 6))
            case KeyPress("I"):  # what remains stays where it is in the song
                start = max(frame_start, self.timing.start)
                offset = float(self.timing.song_time(start))
                return settings.with_item("trim_start", index, start).with_item("offset", index, offset)
            case KeyPress("O"):
                return settings.with_item("trim_end", index, frame_start + 1 / self.fps)
            case KeyPress("K"):
                return replace(settings, skeleton=not settings.skeleton)
            case KeyPress("T"):
                return replace(settings, trails=0.0 if settings.trails else 0.8)
            case KeyPress("G"):
                return replace(settings, onion_skins=0 if settings.onion_skins else 2)
            case KeyPress("N"):
                return replace(settings, names=not settings.names)
            case KeyPress("V"):
                return replace(settings, clean=not settings.clean)
            case Recorded(files, starts):  # they take the place of earlier recordings, whose files stay
                others = [file for file in settings.motion if file.parent != files[0].parent][: MAX_TAKES - len(files)]
                offsets = (*(settings.item("offset", settings.motion.index(file)) for file in others), *starts)
                return replace(settings.with_files("motion", (*others, *files)), offset=offsets, take=len(offsets))
            case KeyPress("X"):
                return replace(settings, take=(index + 1) % len(self.takes) + 1)
        return settings

    @cached_property
    def sections(self) -> list[Section]:
        settings, index = self.settings, self.selected
        is_animated = bool(self.avatar_rig and self.avatar_rig.avatar.is_animated)
        takes = panel.takes_section(settings, self.takes, index, self.timing, is_animated)
        live, streaming = panel.live_sections(settings)
        if settings.live != "off":
            return [live, self.avatar_section, streaming, *[takes] * bool(settings.motion)]
        plot = panel.joint_plot(*self._picked, settings.plot) if self._picked else None
        sections = [takes, self.avatar_section, panel.joint_section(self.take, plot), panel.view_section(settings)]
        if settings.motion:
            sections.append(panel.file_section(settings, self.takes[index], index))
        return [*sections, live, streaming]

    def timeline_lanes(self) -> list[Lane]:
        actors = [actor for actor in self.placed_actors if actor.take_index == self.selected]
        return panel.take_lanes(actors) if actors else []

    @cached_property
    def _picked(self) -> tuple[PlacedActor, int] | None:
        """The actor and the index of the picked joint, if the selected take has it."""
        for actor in self.placed_actors:
            if actor.take_index == self.selected and self.settings.joint in actor.clip.skeleton.names:
                return actor, actor.clip.skeleton.names.index(self.settings.joint)
        return None

    def _takes_frame(self, time: float) -> Frame:
        """The recorded takes in the studio, with whatever aids are switched on."""
        settings, actors = self.settings, self.placed_actors
        models: list[Model] = []
        ribbons: list[Ribbon] = []
        overlay = drawing.draw_readout(self.take, self.timing, self.song, time) if settings.readout else []
        if self._picked:
            overlay += drawing.draw_picked_joint(*self._picked, time)
        for actor in actors:
            models += drawing.draw_actor(self, actor, time)
            if count := settings.onion_skins:
                models.append(drawing.draw_onion_skins(actor, time, count, settings.onion_gap, settings.skeleton))
            if settings.trails:
                picked_joint = self._picked[1] if self._picked and self._picked[0] is actor else None
                ribbons += drawing.draw_trails(actor, time, settings.trails, picked_joint, settings.skeleton)
            if settings.names and actor.take_index == self.selected:
                overlay += drawing.draw_joint_names(actor, time)

        boxes = np.array([actor.box(time) for actor in actors])
        if settings.readout and len(self.takes) > 1:
            overlay += drawing.draw_take_names(actors, boxes, self.selected)
        camera, size = self._camera(boxes, time), max(actor.framing.size for actor in actors)
        spread = float(np.linalg.norm((boxes.mean(axis=1) - camera.target)[:, [0, 2]], axis=1).max())
        radius = spread + 0.5 * float(np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1).max()) + 0.1 * size
        models += studio_scenery(camera.target, spread, size)
        lighting = studio_lighting(self.takes[0].yaw + THREE_QUARTER_VIEW, camera.target, radius)
        return Frame(camera, lighting, models, ribbons, overlay, floor_reflection=True)

    def _camera(self, boxes: np.ndarray, time: float) -> Camera:
        front = self.takes[0].yaw
        if self.settings.clean:
            x, _, z = np.mean([actor.box(0).mean(axis=0) for actor in self.placed_actors], axis=0).tolist()
            spread = self.settings.spacing * (len(self.takes) - 1) / 2
            return fixed_camera(self.settings.shot, x, z, spread, front)
        if not self.settings.motion:  # it swings slowly round the built-in dance, but not round a take being checked
            return follow_camera(boxes, front + THREE_QUARTER_VIEW * math.sin(time * math.tau / 33 + 0.9))
        return follow_camera(boxes, front + (THREE_QUARTER_VIEW if len(self.takes) == 1 else 0))

    def _pick_joint(self, ray: Ray, time: float) -> PlayerSettings:
        """Picks the joint nearest to the pointer, and selects its take. A click on nothing unpicks."""
        origin, direction = ray
        min_angle, result = MAX_PICK_ANGLE, replace(self.settings, joint="")
        for actor in self.placed_actors:
            angles = quat.length(quat.normalise(actor.pose(time).positions - origin) - direction)
            if angles.min() < min_angle:
                name = actor.clip.skeleton.names[angles.argmin()]
                min_angle, result = angles.min(), replace(self.settings, joint=name, take=actor.take_index + 1)
        return result
