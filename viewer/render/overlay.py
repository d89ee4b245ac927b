"""Draws a frame's 2D overlay of text, shapes and images, through an ImGui draw list."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import moderngl
import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.errors import one_line
from viewer.render.canvas import FONTS, Canvas, ensure_glyphs, font_named, pack_colour
from viewer.render.opengl import Size, Viewport
from viewer.scene.frame import POINTS_PER_SIDE, Anchor, Box, Disc, Frame, Label, Picture, Polyline

MIN_POINT_SIZE = 0.75  # pixels; keeps text legible in a small picture, down to one of 360 pixels
LABEL_BACKGROUND = (0.03, 0.04, 0.06, 0.7)  # behind a label in the world, which may lie over a bright figure


@dataclass(eq=False)
class _Image:
    """The texture of an overlay's `Picture`."""

    pixels: np.ndarray
    reduction: int  # the factor by which the texture is smaller than the pixels
    texture: imgui.ImTextureRef


class OverlayRenderer:
    """Draws overlays on a canvas of its own, and keeps a texture for each `Picture` of the latest frame."""

    def __init__(self, context: moderngl.Context) -> None:
        self._canvas = Canvas(context)
        self._images: dict[int, _Image] = {}  # by index among the frame's pictures

    def draw(self, frame: Frame, target: moderngl.Framebuffer, viewport: Viewport) -> None:
        """Draws the frame's overlay over what is in the target."""
        picture_count = sum(isinstance(shape, Picture) for shape in frame.overlay)
        while len(self._images) > picture_count:
            self._canvas.remove_image(self._images.pop(max(self._images)).texture)
        if not frame.overlay:
            return
        self._canvas.begin(viewport[2:], 1.0)
        painter, indices = _Painter(frame, viewport[2:]), count()
        for shape in frame.overlay:
            match shape:
                case Label():
                    painter.label(shape)
                case Disc():
                    painter.disc(shape)
                case Box():
                    painter.box(shape)
                case Polyline():
                    painter.polyline(shape)
                case Picture():
                    start, end = painter.picture_corners(shape)
                    painter.picture(shape, start, end, self._texture(next(indices), shape.pixels, end.x - start.x))
        self._canvas.finish(target, viewport)

    def release(self) -> None:
        self._canvas.release()

    def _texture(self, index: int, pixels: np.ndarray, width: float) -> imgui.ImTextureRef:
        """A texture for drawing `width` pixels wide. A much larger image is reduced first, or it would shimmer."""
        image, reduction = self._images.get(index), max(int(pixels.shape[1] / max(width, 1) + 0.4), 1)
        if image is None or image.pixels.shape != pixels.shape or image.reduction != reduction:
            if image:
                self._canvas.remove_image(image.texture)
            image = self._images[index] = _Image(pixels, reduction, self._canvas.add_image(_reduce(pixels, reduction)))
        elif image.pixels is not pixels:
            image.pixels = pixels
            self._canvas.update_image(image.texture, _reduce(pixels, reduction))
        return image.texture


class _Painter:
    """Adds one frame's shapes to the active canvas's draw list, converting their anchors and points to pixels."""

    def __init__(self, frame: Frame, size: Size) -> None:
        self._size = size
        legible = max(min(size) / POINTS_PER_SIDE, min(MIN_POINT_SIZE, min(size) / 480))
        min_width, min_height = frame.min_overlay_size
        self._scale = min(legible, size[0] / min_width, size[1] / min_height)  # pixels in a point
        self._camera, self._fonts = frame.camera, {name: font_named(name) for name in FONTS}
        self._list = imgui.get_background_draw_list()
        self._label_boxes: list[tuple[ImVec2, ImVec2]] = []

    def label(self, label: Label) -> None:
        text, anchor = one_line(label.text), self._to_pixels(label.place, label.offset)
        imgui.push_font(self._fonts[label.font], max(1, round(label.size * self._scale)))
        extent = imgui.calc_text_size(ensure_glyphs(text))
        start = ImVec2(round(anchor.x - extent.x * label.align[0]), round(anchor.y - extent.y * label.align[1]))
        end = start + extent
        if not (label.hide_on_overlap and self._overlaps_label(start, end)):
            self._label_boxes.append((start, end))
            if len(label.place) == 3:
                pad = ImVec2(3 * self._scale, 0)
                self._list.add_rect_filled(start - pad, end + pad, pack_colour(LABEL_BACKGROUND), 3 * self._scale)
            self._list.add_text(start, pack_colour(label.ink), text)
        imgui.pop_font()

    def disc(self, disc: Disc) -> None:
        centre, radius = self._to_pixels(disc.place, disc.offset), disc.radius * self._scale
        if disc.outline:
            self._list.add_circle(centre, radius, pack_colour(disc.ink), thickness=disc.outline * self._scale)
        else:
            self._list.add_circle_filled(centre, radius, pack_colour(disc.ink))

    def box(self, box: Box) -> None:
        (left, top), (right, bottom) = box.offsets
        start = self._to_pixels(box.corner, (left - box.margin, top - box.margin))
        end = self._to_pixels(box.opposite, (right + box.margin, bottom + box.margin))
        self._list.add_rect_filled(start, end, pack_colour(box.ink), box.rounding * self._scale)

    def polyline(self, line: Polyline) -> None:
        anchor = self._to_pixels(line.place, (0, 0))
        points = (line.offsets * self._scale + (anchor.x, anchor.y)).tolist()
        self._list.add_polyline(points, pack_colour(line.ink), thickness=line.width * self._scale, flags=0)

    def picture(self, picture: Picture, start: ImVec2, end: ImVec2, texture: imgui.ImTextureRef) -> None:
        rounding, tint = picture.rounding * self._scale, pack_colour(picture.ink)
        for width, ink in picture.borders:
            border = max(round(width * self._scale), 1)
            pad = ImVec2(border, border)
            self._list.add_rect_filled(start - pad, end + pad, pack_colour(ink), rounding + border)
        self._list.add_image_rounded(texture, start, end, ImVec2(0, 0), ImVec2(1, 1), tint, rounding)

    def picture_corners(self, picture: Picture) -> tuple[ImVec2, ImVec2]:
        """The top left and bottom right corners of a picture as it is drawn, on whole pixels."""
        a, b = map(self._to_pixels, (picture.corner, picture.opposite), picture.offsets)
        width, height, (rows, columns) = abs(b.x - a.x), abs(b.y - a.y), picture.pixels.shape[:2]
        if not picture.stretch:
            width, height = min(width, height * columns / rows), min(height, width * rows / columns)
        corners = [((a.x + b.x + side * width) / 2, (a.y + b.y + side * height) / 2) for side in (-1, 1)]
        start, end = (ImVec2(round(x), round(y)) for x, y in corners)
        return start, end

    @cached_property
    def _view_projection(self) -> np.ndarray:
        return self._camera.view_projection(self._size[0] / self._size[1])

    def _overlaps_label(self, start: ImVec2, end: ImVec2) -> bool:
        return any(start.x < b.x and a.x < end.x and start.y < b.y and a.y < end.y for a, b in self._label_boxes)

    def _to_pixels(self, anchor: Anchor, offset: tuple[float, float]) -> ImVec2:
        """The pixel at an offset from an anchor. A position behind the camera goes far outside the picture."""
        if len(anchor) == 3:
            x, y, _, depth = self._view_projection @ np.append(anchor, 1)
            anchor = (0.5 + x / depth / 2, 0.5 - y / depth / 2) if depth > 0 else (-9, -9)
        width, height = self._size
        return ImVec2(anchor[0] * width + offset[0] * self._scale, anchor[1] * height + offset[1] * self._scale)


def _reduce(pixels: np.ndarray, factor: int) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.fromarray(pixels).reduce(factor)) if factor > 1 else pixels
