"""A Dear ImGui backend on moderngl, with its fonts. It draws the window's panels and a frame's overlay alike."""

import ctypes
import re
import sys
from functools import cache
from pathlib import Path

import imgui_bundle
import moderngl
import numpy as np
from imgui_bundle import imgui

from viewer.render.opengl import BLEND_OVER, ProgramCache, Viewport, release, set_uniforms

FONTS = {"regular": "Roboto/Roboto-Regular.ttf", "bold": "Roboto/Roboto-Bold.ttf", "mono": "Inconsolata-Medium.ttf"}
_FONT_FOLDER = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
_ICON_FONT = "Font_Awesome_6_Free-Solid-900.otf"
_EAST_ASIAN_FONT = {"win32": "msyh.ttc", "darwin": "Arial Unicode.ttf"}.get(sys.platform, "NotoSansCJK-Regular.ttc")
_EAST_ASIAN_LETTER = re.compile("[\u2e80-\ud7af\uff00-\uffef]")


class Canvas:
    """An ImGui context and the OpenGL objects that draw it. It needs no window."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._imgui = imgui.create_context()
        self.activate()
        self.io = imgui.get_io()
        self.io.set_ini_filename("")
        self.io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
        for file in FONTS.values():
            font = self.io.fonts.add_font_from_file_ttf(str(_FONT_FOLDER / file), 16)
            _merge_font(font, str(_FONT_FOLDER / _ICON_FONT), 14)
        self._textures: dict[int, moderngl.Texture] = {}  # by OpenGL's name, which is also ImGui's id
        self._programs = ProgramCache(context, {})
        self._program = self._programs.get("imgui", "imgui")
        self._vertices = context.buffer(reserve=4, dynamic=True)
        self._indices = context.buffer(reserve=4, dynamic=True)
        content = [(self._vertices, "2f 2f 4f1", "position", "texcoord", "colour")]
        self._array = context.vertex_array(self._program, content, self._indices, imgui.INDEX_SIZE)

    def activate(self) -> None:
        """Makes this the context that `imgui` functions act on."""
        imgui.set_current_context(self._imgui)

    def begin(self, size: tuple[float, float], pixel_ratio: float, delta_time: float = 1 / 60) -> None:
        """Starts a frame of `size` points. `delta_time`, in seconds since the last, times double clicks and tips."""
        self.activate()
        self.io.display_size = imgui.ImVec2(*size)
        self.io.display_framebuffer_scale = imgui.ImVec2(pixel_ratio, pixel_ratio)
        self.io.delta_time = max(delta_time, 1e-4)
        imgui.new_frame()

    def finish(self, target: moderngl.Framebuffer, viewport: Viewport) -> None:
        """Ends the frame, and draws it over what is in the target."""
        self.activate()
        imgui.render()
        for texture in imgui.get_platform_io().textures:
            self._sync_texture(texture)
        target.use()
        target.viewport = viewport
        self.context.enable_only(moderngl.BLEND)
        self.context.blend_func = BLEND_OVER
        set_uniforms(self._program, {"display_size": tuple(self.io.display_size), "source": 0})
        for draw_list in imgui.get_draw_data().cmd_lists:
            self._draw(draw_list, target, viewport)

    def add_image(self, pixels: np.ndarray) -> imgui.ImTextureRef:
        """Uploads bytes (height, width, channels), which can be drawn until they are removed or the canvas released."""
        height, width, channels = pixels.shape
        return self.add_texture(self.context.texture((width, height), channels, pixels.tobytes()))

    def add_texture(self, texture: moderngl.Texture) -> imgui.ImTextureRef:
        """Takes over a texture, as an image."""
        texture.repeat_x = texture.repeat_y = False
        self._textures[texture.glo] = texture
        return imgui.ImTextureRef(texture.glo)

    def update_image(self, image: imgui.ImTextureRef, pixels: np.ndarray) -> None:
        """Replaces an image's pixels with others of the same shape."""
        self._textures[image.get_tex_id()].write(pixels.tobytes())

    def remove_image(self, image: imgui.ImTextureRef) -> None:
        self._textures.pop(image.get_tex_id()).release()

    def release(self) -> None:
        release(self._array, self._vertices, self._indices, self._programs, *self._textures.values())
        imgui.destroy_context(self._imgui)

    def _sync_texture(self, atlas: imgui.ImTextureData) -> None:
        """Creates, updates or destroys a font atlas as ImGui asks. It adds glyphs when text first needs them."""
        states = imgui.ImTextureStatus
        if atlas.status == states.want_create:
            pixels = atlas.get_pixels_array().reshape(atlas.height, atlas.width, 4)
            atlas.set_tex_id(self.add_image(pixels).get_tex_id())
            atlas.set_status(states.ok)
        elif atlas.status == states.want_updates:
            self._textures[atlas.tex_id].write(atlas.get_pixels_array())
            atlas.set_status(states.ok)
        elif atlas.status == states.want_destroy and atlas.unused_frames > 0:
            self._textures.pop(atlas.tex_id).release()
            atlas.set_tex_id(0)
            atlas.set_status(states.destroyed)

    def _draw(self, draw_list: imgui.ImDrawList, target: moderngl.Framebuffer, viewport: Viewport) -> None:
        vertices = self._vertices, draw_list.vtx_buffer, imgui.VERTEX_SIZE
        indices = self._indices, draw_list.idx_buffer, imgui.INDEX_SIZE
        for buffer, source, item_size in (vertices, indices):
            data = ctypes.string_at(source.data_address(), source.size() * item_size)
            buffer.orphan(max(len(data), 4))
            buffer.write(data)
        left, bottom, _, height = viewport
        ratio = self.io.display_framebuffer_scale.x
        for command in draw_list.cmd_buffer:
            x0, y0, x1, y1 = (round(edge * ratio) for edge in command.clip_rect)
            if command.elem_count and x1 > x0 and y1 > y0:
                target.scissor = (left + x0, bottom + height - y1, x1 - x0, y1 - y0)
                self._textures[command.get_tex_id()].use(0)
                self._array.render(vertices=command.elem_count, first=command.idx_offset)


def pack_colour(ink: tuple[float, float, float, float]) -> int:
    """An sRGB colour and its opacity as the 32-bit number that draw lists take."""
    return imgui.color_convert_float4_to_u32(imgui.ImVec4(*ink))


def font_named(name: str) -> imgui.ImFont:
    """The active canvas's "regular", "bold" or "mono" font."""
    return imgui.get_io().fonts.fonts[list(FONTS).index(name)]


def ensure_glyphs(text: str) -> str:
    """Adds East Asian glyphs to the current font if `text` needs them, and returns it. They take 20 MB to load."""
    if _EAST_ASIAN_LETTER.search(text) and (file := east_asian_font()):
        font = imgui.get_font()
        if not font.is_glyph_in_font(ord("日")):
            _merge_font(font, file, 19)  # its line is taller, so this matches 16
    return text


@cache
def east_asian_font() -> str | None:
    """The path of the system's font for Chinese, Japanese and Korean, if it has one."""
    from PIL import ImageFont

    try:
        return str(ImageFont.truetype(_EAST_ASIAN_FONT).path)
    except OSError:
        return None


def _merge_font(font: imgui.ImFont, file: str, size: float) -> None:
    """Makes a font file the fallback for glyphs that `font` lacks."""
    config = imgui.ImFontConfig()
    config.merge_mode, config.dst_font = True, font
    imgui.get_io().fonts.add_font_from_file_ttf(file, size, config)
