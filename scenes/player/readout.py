"""The captions: which frame of which take, and where in the music."""

from viewer.motion.take import Take
from viewer.music.song import Song
from viewer.scene.frame import SRGBA, Anchor, Disc, Label, Shape
from viewer.scene.timing import Timing

BRIGHT: SRGBA = (0.92, 0.94, 0.97, 0.95)
DIM: SRGBA = (0.62, 0.69, 0.79, 0.9)
UNLIT: SRGBA = (0.62, 0.69, 0.79, 0.3)
AMBER: SRGBA = (1, 0.7, 0.3, 1)
MARGIN = 28  # points
LONGEST_TITLE = 32
MOST_BEAT_DOTS = 12


def timecode(frame: int, fps: float) -> str:
    """Hours, minutes, seconds and frames, counted without dropped frames."""
    seconds, frames = divmod(frame, max(1, round(fps)))
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:0{3 if fps > 100 else 2}}"


def readout(take: Take, timing: Timing, song: Song, time: float) -> list[Shape]:
    frame, count = timing.frame_index(time), len(take.clip)
    numbers = f"frame {frame + 1:{len(str(count))}}/{count}  {timecode(frame, take.clip.fps)}"
    shapes: list[Shape] = [
        Label(_shortened(take.path.name), (0, 1), 18, BRIGHT, (0, 1), (MARGIN, -MARGIN - 22), "bold"),
        Label(numbers, (0, 1), 18, DIM, (0, 1), (MARGIN, -MARGIN), "mono"),
    ]
    if song.title:
        shapes.append(Label(_shortened(song.title), (1, 1), 18, BRIGHT, (1, 1), (-MARGIN, -MARGIN - 22), "bold"))
    if len(beats := song.beats):
        dots, latest = min(int(beats.positions.max()), MOST_BEAT_DOTS), beats.index_at(time)
        text = f"bar {beats.label_at(time)}"
        shapes.append(Label(text, (1, 1), 18, DIM, (1, 1), (-MARGIN - 14 * dots - 4, -MARGIN), "mono"))
        for position in range(1, dots + 1):
            ink = AMBER if latest >= 0 and beats.positions[latest] == position else UNLIT
            shapes.append(Disc((1, 1), 4, ink, (-MARGIN - 4 - 14 * (dots - position), -MARGIN - 9)))
    return shapes


def name_tag(take: Take, place: Anchor, is_selected: bool) -> Label:
    return Label(_shortened(take.path.name), place, 16, AMBER if is_selected else DIM, (0.5, 1), (0, -8))


def _shortened(title: str) -> str:
    return title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 3] + "..."
