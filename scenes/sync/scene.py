"""A panel that flashes on each beat, and a marker that crosses a scale of milliseconds as it does."""

import numpy as np

from scenes import SUMMARIES
from viewer import api
from viewer.api import Box, Disc, Frame, Label, Note, PictureOffset, Scene, Section, Settings

FLASH_DURATION = 0.1  # seconds
SCALE_MS = 400  # either side of the beat
SCALE_Y = 0.84
LEFT, RIGHT = 0.22, 0.78

BACKDROP = (0.095, 0.12, 0.165, 1)
UNLIT = (0.016, 0.02, 0.03, 1)
LINE = (0.25, 0.3, 0.39, 1)
TEXT = (0.6, 0.66, 0.75, 1)
WHITE = (1, 1, 1, 1)
AMBER = (1, 0.7, 0.3, 1)

ADVICE = (
    "Wireless headphones and speakers play late, often by 150 to 300 ms, and do not say so. Raise the offset until "
    "each flash lands on its click. Lower it if the screen is the slow one. It is saved, and holds in every scene."
)


class Sync(Scene[Settings]):
    """Shows how far the picture is from the sound, so that the user can set the picture offset."""

    name = "sync"
    title = "Sync"
    summary = SUMMARIES[name]
    thumbnail_time = 1.88

    @classmethod
    def soundtrack(cls, settings: Settings, progress: api.Progress) -> api.Song:
        return api.built_in_song("click", progress)

    @classmethod
    def tour_settings(cls, seed: int) -> None:
        return None

    def frame(self, time: float) -> Frame:
        beats = self.song.beats
        latest = beats.index_at(time)
        is_lit = latest >= 0 and time - beats.times[latest] < FLASH_DURATION - 1e-9
        shapes: list[Box | Disc | Label] = [
            Box((LEFT, 0.25), (RIGHT, 0.75), AMBER if is_lit else LINE, rounding=24, margin=2),
            Box((LEFT, 0.25), (RIGHT, 0.75), WHITE if is_lit else UNLIT, rounding=22),
            *self._heading(latest),
            *_scale(),
        ]
        if len(beats):
            milliseconds = 1000 * (time - beats.times[np.abs(beats.times - time).argmin()])
            if abs(milliseconds) <= SCALE_MS:
                shapes.append(Disc((_scale_x(milliseconds), SCALE_Y), 9, AMBER))
        return Frame(overlay=shapes, backdrop=BACKDROP)

    def panel(self, time: float) -> list[Section]:
        return [Section("Calibration", [PictureOffset(), Note(ADVICE)])]

    def _heading(self, latest: int) -> list[Box | Disc | Label]:
        beats = self.song.beats
        hint = "Click after the flash? Press +.  Before it? Press -."
        hint = hint if len(beats) else "This song has no beats. Tap along with Enter."
        shapes: list[Box | Disc | Label] = [
            Label("The flash and the click should land together", (0.5, 0.075), 28, WHITE, (0.5, 0.5), font="bold"),
            Label(hint, (0.5, 0.135), 19, TEXT, (0.5, 0.5)),
        ]
        count = int(beats.positions.max(initial=0))
        for position in range(1, count + 1):
            ink = AMBER if latest >= 0 and beats.positions[latest] == position else LINE
            shapes.append(Disc((0.5, 0.2), 6, ink, offset=(26 * (position - (count + 1) / 2), 0)))
        return shapes


def _scale_x(milliseconds: float) -> float:
    return 0.5 + (RIGHT - LEFT) / 2 * milliseconds / SCALE_MS


def _scale() -> list[Box | Disc | Label]:
    """The scale of milliseconds. The marker's reading on it, when the click is heard, is the offset to add."""
    shapes: list[Box | Disc | Label] = [Box((LEFT, SCALE_Y), (RIGHT, SCALE_Y), LINE, margin=1)]
    for milliseconds in range(-SCALE_MS, SCALE_MS + 1, 50):
        x, half = (_scale_x(milliseconds), 0.026 if milliseconds == 0 else 0.014 if milliseconds % 100 == 0 else 0.007)
        shapes.append(Box((x, SCALE_Y - half), (x, SCALE_Y + half), LINE if milliseconds else WHITE, margin=1))
        if milliseconds % 200 == 0:
            text = f"{milliseconds:+} ms" if milliseconds else "beat"
            shapes.append(Label(text, (x, SCALE_Y + 0.04), 17, TEXT, (0.5, 0), font="mono"))
    return shapes
