"""Small frames whose pictures can be worked out by hand: squares that face the camera, and one light at a time."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Light, Lighting, Model
from viewer.scene.meshes import compose_trs, smooth_mesh, with_colour

SIDE = 64  # pixels
BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
NO_LIGHT = Light((0, 0, 1), BLACK)
DARK = Lighting(NO_LIGHT, NO_LIGHT, NO_LIGHT, BLACK, BLACK, (0, 0, 0), 3)
FRONT = Camera((0, 0, 0), (1, 1), pitch=0, field_of_view=0.2)  # the picture spans -1 to 1 in x and y, from 10 m away
CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
TRIANGLES = np.array([(0, 1, 2), (0, 2, 3)])
SQUARE = with_colour(smooth_mesh("square", CORNERS, TRIANGLES), WHITE, roughness=1)
FLOOR = with_colour(smooth_mesh("floor", CORNERS[:, [0, 2, 1]], TRIANGLES[:, ::-1]), WHITE, roughness=1)


@contextmanager
def drawing():
    """Yields a function that draws models, with a frame's other fields by name, as integers (side, side, channels)."""
    context = headless_context()
    renderers = {name: Renderer(context, quality) for name, quality in QUALITIES.items()}

    def draw(*models, quality="medium", channels=3, side=SIDE, **fields):
        frame = replace(Frame(FRONT, DARK, models, bloom=0), **fields)
        return renderers[quality].render_pixels(frame, (side, side), channels).astype(int)

    yield draw
    assert context.error == "GL_NO_ERROR"
    for renderer in renderers.values():
        renderer.release()
    context.release()


def placed(mesh, places=(0, 0, 0), tints=(1, 1, 1, 1), size=1.0, **fields):
    """Instances of a mesh."""
    places = np.array(places, float).reshape(-1, 1, 3)
    return Model(mesh, compose_trs(places, scales=size), np.broadcast_to(tints, (len(places), 4)), **fields)


def glowing(light, place=(0, 0, 0), size=1.0):
    """A square that gives this light, whatever falls on it."""
    return placed(SQUARE, place, (*np.broadcast_to(light, 3), 1), size, shader="crowd_paint")


def middle(pixels):
    """The mean colour of the middle of a picture, in which the dither cancels."""
    return pixels[SIDE // 2 - 2 : SIDE // 2 + 2, SIDE // 2 - 2 : SIDE // 2 + 2].mean(axis=(0, 1))


def light_of(shown):
    """The light that is shown as these bytes, by the tone curve in docs/rendering.md."""
    light = np.linspace(0, 2, 4001) ** 2
    root = np.sqrt(1.1 * light * (light + 0.29) / (light * (light + 0.72) + 0.235))
    return np.interp(shown, 255 * root * (1.1 - 0.1 * root), light)
