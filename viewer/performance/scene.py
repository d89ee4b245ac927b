"""`PerformanceScene`, which makes a video of any humanoid motion: with a cast, faces, a stage and a director."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from viewer.avatar.scene import HumanoidScene
from viewer.errors import UserError
from viewer.math.ground import rotate_by_yaw
from viewer.music.song import Song, load_song
from viewer.music.structure import SongStructure, steady_structure
from viewer.performance import panel
from viewer.performance.appearance import Appearance
from viewer.performance.background import background_frame, in_front_of
from viewer.performance.camera.director import Director, Film, ReframingDirector
from viewer.performance.camera.editing import with_another_shot
from viewer.performance.camera.panel import shot_lane
from viewer.performance.camera.tracks import is_mmd_track, place_gltf_track, place_mmd_track
from viewer.performance.cast import Cast
from viewer.performance.face_panel import expression_lane
from viewer.performance.group import formation_lane
from viewer.performance.live_placement import LivePlacement
from viewer.performance.media import Media, Production
from viewer.performance.settings import PerformanceSettings
from viewer.performance.stages.context import StageArea, as_vector
from viewer.performance.stages.frame import stage_frame
from viewer.performance.stages.imported import keep_camera_inside
from viewer.performance.stages.settings import MAX_REDUCED_PULSE
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.camera import WIDE_ASPECT, Camera, Vector, picture_aspect
from viewer.scene.camera_track import CameraTrack
from viewer.scene.events import LiveInput
from viewer.scene.frame import Frame, Label, Model, Ribbon, Shape
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Scene
from viewer.scene.settings import Settings

SettingsT = TypeVar("SettingsT", bound=PerformanceSettings)


class PerformanceScene(HumanoidScene[SettingsT]):
    """A scene of people who perform on a stage. A subclass need only give `motion`, or `roles` for several motions.

    The audience is towards +Z. The host reads the other files alongside `build`, and calls `set_media`.
    """

    settings_type: ClassVar[type[Settings]] = PerformanceSettings

    @classmethod
    def soundtrack(cls, settings: SettingsT, progress: Progress) -> Song:
        """The vocals, if only they were given; the mouth should not sing what nobody hears."""
        if settings.vocals is None:
            return super().soundtrack(settings, progress)
        from viewer.music.listening import with_found_beats

        return with_found_beats(load_song(settings.vocals, progress), progress, warn=False)

    @classmethod
    def needs_beats(cls, settings: SettingsT) -> bool:
        return cls.builds_on_beats or settings.follows_music()

    @classmethod
    def with_reduced_flashing(cls, settings: SettingsT) -> SettingsT:
        return replace(settings, pulse=min(settings.pulse, MAX_REDUCED_PULSE))

    def __init__(self, settings: SettingsT, song: Song, built: Any) -> None:
        super().__init__(settings, song, built)
        self.media = Media()
        self._panels: dict[Hashable, list[Section]] = {}  # the latest one, by what it depends on

    def set_media(self, media: Media) -> None:
        self.media = media

    # What a subclass gives

    def roles(self) -> Sequence[Actor]:
        """An actor for each separate motion, on the humanoid skeleton. By default there is one, with `motion`."""
        if type(self).motion is Scene.motion:
            raise UserError("nobody performs in this scene. Give it a method motion(self, times), or roles(self).")
        return [Actor(type(self).__name__, self.motion)]

    def unedited_roles(self) -> Sequence[Actor]:
        """The roles without the user's edits. The staging and the shots are planned on these, so edits move neither."""
        return self.roles()

    def edited_spans(self) -> Sequence[tuple[float, float]]:
        """The starts and ends of the stretches of the song in which the roles differ from the unedited ones."""
        return []

    def props(self, time: float) -> Sequence[Model | Ribbon | Label]:
        """Whatever else is on the stage at a song time."""
        return []

    def motion_sections(self, time: float) -> list[Section]:
        """The scene's own part of the panel. By default it has a control for each of its own settings."""
        return self._default_sections(PerformanceSettings)

    def motion_lanes(self) -> list[Lane]:
        """The scene's own rows of the timeline."""
        return []

    @property
    def is_directed(self) -> bool:
        """Whether the camera is the film's. A subclass that says no has its own `camera_at`."""
        return True

    @property
    def is_live(self) -> bool:
        """Whether the camera follows live performers, and not the cast."""
        return False

    @property
    def placement(self) -> tuple[Vector, float]:
        """The offset and the yaw that take the exported motion onto the stage. The yaw comes first."""
        return (0.0, 0.0, 0.0), 0.0

    # The cast and the camera

    @cached_property
    def structure(self) -> SongStructure:
        return self.media.structure or steady_structure(self.duration)

    @property
    def cast(self) -> Cast:
        return self._production.cast

    @property
    def live_placement(self) -> LivePlacement:
        return self._production.live_placement

    @cached_property
    def appearance(self) -> Appearance:
        def eye_at(time: float) -> np.ndarray:
            return self.camera_at(time).eye(WIDE_ASPECT)

        return Appearance(self.cast, self.settings, self.structure, self.media.voice, eye_at)

    @cached_property
    def stage_area(self) -> StageArea:
        return self.cast.area

    @cached_property
    def film(self) -> Film:
        """The director's shots with the user's edits, or else the camera track, fitted to the performers."""
        if (track := self.camera_track()) and is_mmd_track(self.settings.camera_track):
            track = place_mmd_track(track, self.cast.stand_ins())
        elif track:
            track = place_gltf_track(track, self.cast.performers, *self.placement)
        return self._production.director.edit(self.film_settings(), track)

    def camera_track(self) -> CameraTrack | None:
        """The user's camera track, in song time, before it is fitted to the performers."""
        return self.media.camera_track

    def film_settings(self) -> SettingsT:
        """The settings that the film follows, for a subclass in which some views have no cuts."""
        return self.settings

    def camera_at(self, time: float, upright: bool = False) -> Camera:
        """The camera in stage space at a song time."""
        return self.inside_stage(self.film.camera(time, upright), upright)

    def inside_stage(self, camera: Camera, upright: bool) -> Camera:
        """The camera, brought inside the walls of the user's own stage. That of a track stays where it was put."""
        if self.media.stage is None or self.media.camera_track:
            return camera
        return keep_camera_inside(camera, picture_aspect(upright), self.media.stage, self.settings, self.stage_area)

    def with_another_shot(self, time: float) -> SettingsT:
        """The settings with a shot of the next size in place of that at a song time, if there are shots to edit."""
        if not self._has_shots:
            return self.settings
        return replace(self.settings, shots=with_another_shot(self.film, time).shots)

    @property
    def _has_shots(self) -> bool:
        return self.is_directed and self.film.settings.cuts and not self.film.track

    @cached_property
    def _production(self) -> Production:
        """The cast and its director: those of the scene before this edit, unless the edit may change the motion."""
        unedited = self._unedited_production()
        if not (spans := self.edited_spans()):
            return unedited
        inputs, kept = (unedited, self.settings.edit_inputs()), self.media.edited_production
        if kept is None or kept.inputs != inputs:
            cast = unedited.cast.with_roles(self.roles())
            delayed_spans = np.add(spans, cast.group.delay_range if cast.group else 0)  # a canon dances them later
            director = ReframingDirector(unedited.director, cast.performers, cast.stand_ins(), delayed_spans)
            kept = self.media.edited_production = Production(inputs, cast, director)
        return kept

    def _unedited_production(self) -> Production:
        scene_inputs = type(self), id(self.built), self.song.beats, self.duration
        inputs = *scene_inputs, *self.avatar_rigs, self.settings.motion_inputs()
        kept = self.media.production
        if kept is None or kept.inputs != inputs:
            cast = Cast(self.unedited_roles(), self.rig_for, self.settings, self.structure, self.duration)
            kept = self.media.production = Production(inputs, cast, self._director_for(cast))
        return kept

    def _director_for(self, cast: Cast) -> Director:
        return Director(
            [] if self.is_live else cast.performers,
            self.structure,
            self.song.beats,
            self.media.voice,
            self.duration,
            self.settings.seed,
            featured=cast.group.featured if cast.group else None,
            stand_ins=[] if self.is_live else cast.stand_ins(),
        )

    # The picture

    def frame(self, time: float) -> Frame:
        return self.draw(time, LiveInput())

    def upright_frame(self, time: float) -> Frame:
        return self.draw(time, LiveInput(upright=True))

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        return self.draw(time, live_input, wait=False)

    def draw(self, time: float, live_input: LiveInput, wait: bool = True) -> Frame:
        """The frame for a file or for the window. Unless it may `wait`, a background video's picture may be late."""
        upright, pose = live_input.upright, self.cast.pose_at(time)
        if live_input.selection and self._has_shots:  # the motion is being edited, so the feet must show
            film = self.film.widened
            camera = self.inside_stage(film.camera(time, upright), upright)
        else:
            film, camera = self.film, self.camera_at(time, upright)
        models = self.appearance.models(time, pose, camera.eye(picture_aspect(upright)))
        stage = self.stage_frame(time, camera, pose.positions[:, 0] * self.cast.scales[:, None], wait)
        stage = replace(stage, depth_of_field=film.depth_of_field(time, upright))
        return self.with_things(stage, [*models, *self.props(time)])

    def stage_frame(self, time: float, camera: Camera, hips: np.ndarray, wait: bool) -> Frame:
        """The empty stage or background, lit for performers whose hips are at these positions (performers, 3)."""
        settings, media, area = self.settings, self.media, self.stage_area
        stage = partial(stage_frame, settings, self.structure, area, time, hips, camera, media.stage)
        if not settings.has_background():
            return stage()
        background = background_frame(media.background, settings, time, camera, area.bounding_sphere(hips), wait)
        return in_front_of(stage(), background) if media.stage else background

    def with_things(self, stage: Frame, things: Sequence[Model | Ribbon | Shape]) -> Frame:
        """A stage's frame with models, ribbons and flat shapes added. The models come first, which saves overdraw."""
        models = [thing for thing in things if isinstance(thing, Model)]
        ribbons = [thing for thing in things if isinstance(thing, Ribbon)]
        shapes = [thing for thing in things if not isinstance(thing, Model | Ribbon)]
        overlay = [*stage.overlay, *shapes, *self.bone_markers(models)]
        return replace(stage, models=[*models, *stage.models], ribbons=[*stage.ribbons, *ribbons], overlay=overlay)

    # Export

    def actors(self) -> Sequence[Actor]:
        return [self.appearance.dress(actor, index) for index, actor in enumerate(self.cast.actors)]

    def export_camera(self, time: float) -> Camera | None:
        offset, yaw = self.placement
        inverse_offset = -rotate_by_yaw(np.array(offset), np.array(-yaw))
        return self.camera_at(time).transformed(as_vector(inverse_offset), yaw=-yaw)

    # The panel and the timeline

    def panel(self, time: float) -> list[Section]:
        """A row each for the character, the motion, the song, the stage and the camera, with the scene's own part."""
        settings, film, group = self.settings, self.film if self.is_directed else None, self.cast.group
        key = film and film.index_at(time), group and self.structure.beats.index_at(time)
        if key not in self._panels:
            sections = panel.character_sections(settings, self.cast, self.avatar_section, time)
            sections += [panel.song_section(settings, self.media), *panel.stage_sections(settings, self.media)]
            sections += panel.terms_sections(settings, [rig.avatar for rig in self.avatar_rigs], self.media)
            self._panels = {key: [*sections, self.camera_section(panel.camera_section(settings, film, time))]}
        character, *others = self._panels[key]
        return [character, *self.motion_sections(time), *others]

    def camera_section(self, section: Section) -> Section:
        """The camera's section of the panel, for a subclass with other cameras to add to."""
        return section

    def timeline_lanes(self) -> list[Lane]:
        lanes = [shot_lane(self.film) if self.is_directed else None]
        if self.avatar_rigs and self.media.structure and (self.is_live or not self.cast.has_own_emotions):
            lanes.append(expression_lane(self.settings, self.structure, self.media.voice))
        if self.cast.group:
            lanes.append(formation_lane(self.cast.group, self.settings))
        return [*filter(None, lanes), *self.motion_lanes()]
