"""The player scene. It shows a take as it is, and never cleans it."""

import math
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.player import figures, inspector, live_view
from scenes.player.casting import Cast, cast_takes
from scenes.player.export import characters_of
from scenes.player.framing import shot_of
from scenes.player.performer import Performer, place_performers
from scenes.player.readout import AMBER, name_tag, readout
from scenes.player.settings import MAX_TAKES, PlayerSettings
from viewer.avatar.scene import HumanoidScene
from viewer.errors import UserError
from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.npz import Points
from viewer.motion.formats.source import Source
from viewer.music.song import Song, synthesise_song
from viewer.progress import Progress
from viewer.scene.camera import Camera, Ray
from viewer.scene.characters import Character
from viewer.scene.frame import Disc, Frame, Label, Model, Ribbon, Shape
from viewer.scene.panel import Lane, Plot, Section
from viewer.scene.protocol import Click, Event, KeyPress, Present, Recorded
from viewer.storage.folders import ASSETS

THREE_QUARTER_VIEW = 0.4  # radians from straight on
PICK_ANGLE = 0.03  # radians from the pointer within which a joint is picked
LIVE_SECONDS = 900.0  # of timeline to record on, with no song
NUDGES = {"[": -0.01, "]": 0.01, "{": -0.1, "}": 0.1}  # seconds


class Player(HumanoidScene[PlayerSettings]):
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
        return Song() if settings.motion or settings.live != "off" else synthesise_song(ASSETS / "song.toml", progress)

    @classmethod
    def build(cls, settings: PlayerSettings, song: Song, progress: Progress) -> list[Cast]:
        return cast_takes(settings, song.duration, progress)

    @classmethod
    def on_tour(cls, seed: int) -> PlayerSettings:
        return PlayerSettings(seed=seed, readout=False, trails=0.6 * (seed % 3 > 0), onion_skins=2 * (seed % 3 == 0))

    def __init__(self, settings: PlayerSettings, song: Song, built: list[Cast]) -> None:
        super().__init__(settings, song, built)
        self.casts = built
        timings = [settings.timing(index, cast.take, song.duration) for index, cast in enumerate(built)]
        self.performers = place_performers(built, timings, settings)
        self.selected = min(settings.take, len(built)) - 1
        self.take, self.timing = built[self.selected].take, timings[self.selected]
        self.fps = self.take.clip.fps
        self.duration = max(song.duration, 1 / self.fps, *(timing.finish for timing in timings))
        self.is_clean = settings.clean
        if settings.live != "off":
            self.performers = self.performers if settings.motion else []
            self.duration = max([song.duration or LIVE_SECONDS, *(each.timing.finish for each in self.performers)])

    def frame(self, time: float) -> Frame:
        return self.prompt_frame(time, Present())

    def prompt_frame(self, time: float, present: Present) -> Frame:
        settings = self.settings
        frame = self._takes_frame(time) if settings.live == "off" else self._live_frame(time, present)
        creature = next((each for each in self.performers if not each.actor.body), None)
        own = self.direct_rig(creature.clip.skeleton) if creature else None
        return self.frame_for_avatar(live_view.cleaned(frame, settings) if settings.clean else frame, own)

    def body(self, time: float, present: Present) -> Clip | None:
        if self.settings.live != "off":
            return present.bodies
        body = self.casts[self.selected].actors[0].body
        return body.clip.resampled(self.timing.take_time([time]), self.fps) if body else None

    def _live_frame(self, time: float, present: Present) -> Frame:
        return live_view.live_frame(self, present, [] if self.settings.clean else self.performers, time)

    def _takes_frame(self, time: float) -> Frame:
        settings = self.settings
        models: list[Model] = []
        ribbons: list[Ribbon] = []
        overlay = readout(self.take, self.timing, self.song, time) if settings.readout else []
        overlay += self._marker(time)
        for performer in self.performers:
            models += figures.figure(self, performer, time)
            if settings.onion_skins:
                models.append(
                    figures.onion_skins(performer, time, settings.onion_skins, settings.onion_gap, settings.skeleton)
                )
            if settings.trails:
                picked = self._picked[1] if self._picked and self._picked[0] is performer else None
                ribbons += figures.trails(performer, time, settings.trails, picked, settings.skeleton)
            if settings.names and performer.take_index == self.selected:
                overlay += figures.joint_names(performer, time)

        boxes = np.array([performer.box(time) for performer in self.performers])
        if settings.readout and len(self.casts) > 1:
            overlay += self._name_tags(boxes)
        camera, size = (self._shot(boxes, time), max(performer.actor.framing.size for performer in self.performers))
        spread = float(np.linalg.norm((boxes.mean(axis=1) - camera.target)[:, [0, 2]], axis=1).max())
        radius = spread + 0.5 * float(np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1).max()) + 0.1 * size
        models += studio_scenery(camera.target, spread, size)
        lighting = studio_lighting(self.casts[0].facing + THREE_QUARTER_VIEW, camera.target, radius)
        return Frame(camera, lighting, models, ribbons, overlay, floor_reflection=True)

    def stepped(self, time: float, frames: int) -> float:
        """Lands on the file's own frames."""
        frame = math.floor(self.timing.unheld_take_time(time) * self.fps + 1e-6)
        return float(self.timing.song_time((frame + frames) / self.fps))

    def points(self, times: np.ndarray) -> Points:
        """Each file's own joints and coordinates, with NaN in gaps. Skeletons that differ are joined into one actor."""
        self._check_recorded()
        skeletons = [performer.clip.skeleton for performer in self.performers]
        tracks = [each.file_positions(times) for each in self.performers]
        if all(np.array_equal(skeleton.parents, skeletons[0].parents) for skeleton in skeletons):
            return Points(skeletons[0].names, np.stack(tracks, axis=1))
        names = tuple(f"{number}/{name}" for number, each in enumerate(skeletons, 1) for name in each.names)
        return Points(names, np.concatenate(tracks, axis=1)[:, None])

    def clip(self, times: np.ndarray, fps: float) -> Source:
        self._check_recorded()
        return self.take.as_in_file(self.take.clip.resampled(self.timing.take_time(times), fps))

    def characters(self) -> list[Character]:
        self._check_recorded()
        return characters_of(self, self.performers)

    def on_event(self, event: Event, time: float) -> PlayerSettings:
        settings, index = self.settings, self.selected
        here = self.timing.frame_index(time) / self.fps
        match event:
            case Click(ray):
                return self._pick(ray, time)
            case KeyPress(key) if key in NUDGES:
                return settings.with_item("offset", index, round(self.timing.offset + NUDGES[key], 6))
            case KeyPress("I"):  # what remains stays where it is in the song
                start = max(here, self.timing.start)
                return settings.with_item("trim_start", index, start).with_item(
                    "offset", index, float(self.timing.song_time(start))
                )
            case KeyPress("O"):
                return settings.with_item("trim_end", index, here + 1 / self.fps)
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
                return replace(settings, take=(index + 1) % len(self.casts) + 1)
        return settings

    @cached_property
    def sections(self) -> list[Section]:
        plot: Plot | None = inspector.joint_plot(*self._picked, self.settings.plot) if self._picked else None
        is_animated = bool(self.avatar_rig and self.avatar_rig.avatar.is_animated)
        takes, *rest = inspector.take_sections(self.settings, self.casts, self.selected, self.timing, is_animated)
        live, stream = inspector.live_sections(self.settings)
        if self.settings.live != "off":
            return [live, self.avatar_section, stream, *[takes] * bool(self.settings.motion)]
        return [
            takes,
            self.avatar_section,
            inspector.joint_section(self.casts[self.selected], plot),
            *rest,
            live,
            stream,
        ]

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        selected = [each for each in self.performers if each.take_index == self.selected]
        return inspector.take_lanes(selected) if selected else []

    @cached_property
    def _picked(self) -> tuple[Performer, int] | None:
        for performer in self.performers:
            if performer.take_index == self.selected and self.settings.joint in performer.clip.skeleton.names:
                return performer, performer.clip.skeleton.names.index(self.settings.joint)
        return None

    def _check_recorded(self) -> None:
        if not self.performers:
            raise UserError("Live mocap cannot be exported. Record a take in the window, with Ctrl+R.")

    def _shot(self, boxes: np.ndarray, time: float) -> Camera:
        front = self.casts[0].facing
        if self.settings.clean:
            x, _, z = np.mean([each.box(0).mean(axis=0) for each in self.performers], axis=0).tolist()
            spread = self.settings.spacing * (len(self.casts) - 1) / 2
            return live_view.fixed_camera(self.settings.shot, x, z, spread, front)
        if not self.settings.motion:  # the show drifts round; a take that is being checked keeps still
            return shot_of(boxes, front + THREE_QUARTER_VIEW * math.sin(time * math.tau / 33 + 0.9))
        return shot_of(boxes, front + (THREE_QUARTER_VIEW if len(self.casts) == 1 else 0))

    def _name_tags(self, boxes: np.ndarray) -> list[Shape]:
        tops = {
            each.take_index: (box[:, 0].mean(), box[1, 1], box[:, 2].mean())
            for each, box in zip(self.performers, boxes, strict=True)
        }
        return [name_tag(self.casts[index].take, top, index == self.selected) for index, top in tops.items()]

    def _marker(self, time: float) -> list[Shape]:
        if self._picked is None:
            return []
        place = self._picked[0].pose(time).positions[self._picked[1]]
        return [
            Disc(place, 9, AMBER, outline=2.5),
            Label(self.settings.joint, place, 16, AMBER, (0, 0.5), (18, 0), "bold"),
        ]

    def _pick(self, ray: Ray, time: float) -> PlayerSettings:
        """The joint nearest to the pointer, and its take. A click on nothing unpicks."""
        origin, direction = ray
        nearest, result = PICK_ANGLE, replace(self.settings, joint="")
        for performer in self.performers:
            angles = quat.length(quat.normalise(performer.pose(time).positions - origin) - direction)
            if angles.min() < nearest:
                name = performer.clip.skeleton.names[angles.argmin()]
                nearest, result = (angles.min(), replace(self.settings, joint=name, take=performer.take_index + 1))
        return result
