"""Writes a looping GIF in two passes: a few frames give the palette, so that all can then be streamed to the file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from av.filter.context import FilterContext

from viewer.export.mp4 import open_container
from viewer.export.offscreen import FrameRenderer
from viewer.progress import Progress

TICK = Fraction(1, 100)  # a GIF's unit of time, in seconds
MIN_DELAY = 2  # between frames, in ticks; browsers stretch anything shorter to 10
PALETTE_FRAMES = 32  # how many frames the palette is taken from
_DITHER = "dither=bayer:bayer_scale=4"  # ordered dithering, which does not crawl where the picture is still


def write_gif(
    path: Path, render_at: FrameRenderer, start: float, duration: float, fps: float, progress: Progress
) -> None:
    """Writes `duration` seconds from the song time `start`. Each frame is rendered at the tick when it is shown."""
    ticks = frame_ticks(duration, fps)
    times = start + ticks[:-1] * float(TICK)

    def render_frames(step: str, times: np.ndarray) -> Iterator[av.VideoFrame]:
        for index, time in enumerate(times):
            progress(step, index / len(times))
            frame = av.VideoFrame.from_ndarray(render_at(time), "rgb24")
            frame.pts, frame.time_base = index, TICK
            yield frame

    # Stratified sampling, since evenly spaced frames could all fall between two flashes of the beat.
    random = np.random.default_rng(0)
    palette_times = np.array([random.choice(run) for run in np.array_split(times, min(PALETTE_FRAMES, len(times)))])
    options = {"loop": "0", "final_delay": str(ticks[-1] - ticks[-2])}
    with open_container(path, "gif", options, "GIF") as container:
        palette = _make_palette(render_frames("Choosing colours", palette_times))
        stream = container.add_stream("gif", 1 / TICK)
        assert isinstance(stream, av.VideoStream)
        for index, frame in enumerate(_apply_palette(render_frames(f"Rendering {path.name}", times), palette)):
            if index == 0:
                codec = stream.codec_context
                codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "pal8"
            frame.pts = int(ticks[index])
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def frame_ticks(duration: float, fps: float) -> np.ndarray:
    """The tick at which each frame starts, then the last one's end. Times are rounded, not delays, so none drifts."""
    end = max(round(duration / TICK), MIN_DELAY)
    starts = np.floor(np.arange(0, end, 1 / (fps * TICK)) + 0.5).astype(int)
    return np.append(starts[starts <= end - MIN_DELAY], end)


def _make_palette(frames: Iterable[av.VideoFrame]) -> av.VideoFrame:
    """One palette for all the frames, from FFmpeg's `palettegen` filter."""
    graph = None
    for frame in frames:
        if graph is None:
            graph = Graph()
            graph.link_nodes(_add_source(graph, frame), graph.add("palettegen"), graph.add("buffersink")).configure()
        graph.vpush(frame)
        list(_drain(graph))  # makes the filter count the frame's colours now, rather than queue the frame
    assert graph is not None
    graph.vpush(None)
    return graph.vpull()


def _apply_palette(frames: Iterable[av.VideoFrame], palette: av.VideoFrame) -> Iterator[av.VideoFrame]:
    """The frames in indexed colour, from FFmpeg's `paletteuse` filter."""
    graph, source = Graph(), None
    for frame in frames:
        if source is None:
            source, palette_source = _add_source(graph, frame), _add_source(graph, palette)
            paletteuse = graph.add("paletteuse", _DITHER)
            palette_source.link_to(paletteuse, 0, 1)
            graph.link_nodes(source, paletteuse, graph.add("buffersink")).configure()
            palette.pts = 0
            palette_source.push(palette)
            palette_source.push(None)
        source.push(frame)
        yield from _drain(graph)
    assert source is not None
    source.push(None)
    yield from _drain(graph)


def _add_source(graph: Graph, template: av.VideoFrame) -> FilterContext:
    return graph.add_buffer(width=template.width, height=template.height, format=template.format, time_base=TICK)


def _drain(graph: Graph) -> Iterator[av.VideoFrame]:
    """The frames that the graph has ready."""
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()
