"""Writes a looping GIF. The palette comes from a few frames first, so that the rest can be streamed."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from av.filter.context import FilterContext

from viewer.app.filming import Shoot
from viewer.errors import file_error
from viewer.progress import Progress
from viewer.storage.files import written_whole

TICK = Fraction(1, 100)  # seconds; a GIF counts no finer
SHORTEST_DELAY = 2  # ticks; browsers stretch anything shorter to 10
PALETTE_FRAMES = 32
_DITHER = "dither=bayer:bayer_scale=4"  # a fixed pattern, which does not crawl where the picture is still


def frame_ticks(duration: float, fps: float) -> np.ndarray:
    """When each frame starts, and when the last one ends. Times are rounded, not delays, so no error builds up."""
    end = max(round(duration / TICK), SHORTEST_DELAY)
    starts = np.floor(np.arange(0, end, 1 / (fps * TICK)) + 0.5).astype(int)
    return np.append(starts[starts <= end - SHORTEST_DELAY], end)


def write_gif(path: Path, shoot: Shoot, start: float, duration: float, fps: float, progress: Progress) -> None:
    ticks = frame_ticks(duration, fps)
    times = start + ticks[:-1] * float(TICK)

    def pictures(step: str, times: np.ndarray) -> Iterator[av.VideoFrame]:
        for index, time in enumerate(times):
            progress(step, index / len(times))
            picture = av.VideoFrame.from_ndarray(shoot(time), "rgb24")
            picture.pts, picture.time_base = index, TICK
            yield picture

    # Picked by chance, since evenly spaced frames could all fall between two flashes of the beat.
    random = np.random.default_rng(0)
    samples = np.array([random.choice(run) for run in np.array_split(times, min(PALETTE_FRAMES, len(times)))])
    options = {"loop": "0", "final_delay": str(ticks[-1] - ticks[-2])}
    with written_whole(path) as draft:
        try:
            palette = _palette(pictures("Choosing colours", samples))
            with av.open(f"file:{draft.absolute()}", "w", "gif", options) as container:
                stream = container.add_stream("gif", 1 / TICK)
                assert isinstance(stream, av.VideoStream)
                for index, picture in enumerate(_indexed(pictures(f"Rendering {path.name}", times), palette)):
                    if index == 0:
                        codec = stream.codec_context
                        codec.width, codec.height, codec.pix_fmt = picture.width, picture.height, "pal8"
                    picture.pts = int(ticks[index])
                    container.mux(stream.encode(picture))
                container.mux(stream.encode())
        except av.FFmpegError as error:
            raise file_error(path, f"the GIF cannot be written ({error.strerror}). Check the disk.") from None


def _palette(pictures: Iterable[av.VideoFrame]) -> av.VideoFrame:
    graph = None
    for picture in pictures:
        if graph is None:
            graph = Graph()
            graph.link_nodes(_source(graph, picture), graph.add("palettegen"), graph.add("buffersink")).configure()
        graph.vpush(picture)
        list(_ready(graph))  # has it counted now, rather than queued
    assert graph is not None
    graph.vpush(None)
    return graph.vpull()


def _indexed(pictures: Iterable[av.VideoFrame], palette: av.VideoFrame) -> Iterator[av.VideoFrame]:
    graph, source = Graph(), None
    for picture in pictures:
        if source is None:
            source, colours, use = _source(graph, picture), _source(graph, palette), graph.add("paletteuse", _DITHER)
            colours.link_to(use, 0, 1)
            graph.link_nodes(source, use, graph.add("buffersink")).configure()
            palette.pts = 0
            colours.push(palette)
            colours.push(None)
        source.push(picture)
        yield from _ready(graph)
    assert source is not None
    source.push(None)
    yield from _ready(graph)


def _source(graph: Graph, like: av.VideoFrame) -> FilterContext:
    return graph.add_buffer(width=like.width, height=like.height, format=like.format, time_base=TICK)


def _ready(graph: Graph) -> Iterator[av.VideoFrame]:
    while True:
        try:
            yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
