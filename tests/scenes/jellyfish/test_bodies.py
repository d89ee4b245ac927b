"""The shapes that jellyfish.glsl gives the bell and tentacles, read back from the GPU by transform feedback."""

import numpy as np
import pytest

from scenes.jellyfish.bodies import NETTLE, body_data, body_grids, body_points
from scenes.jellyfish.swimming import RESTING_FREQUENCY, TICK_RATE, Pulses, swim
from viewer.render.glsl import shader_lines
from viewer.render.opengl import headless_context, set_uniforms, shader_header

TIMES = np.arange(12 * TICK_RATE) / TICK_RATE
SEGMENTS = 20
PROBE = f"""
out vec3 point;
void main() {{
    Jellyfish jelly = load_jellyfish(0);
    float x = float(gl_VertexID - 1) / {SEGMENTS}.0;
    point = jelly.centre + jelly.radius * (x < 0.0 ? bell_point(jelly, 1.0, 1.0) : tentacle_point(jelly, 1.0, x));
}}"""


@pytest.fixture(scope="module")
def probe():
    """A function from a swimmer and a time to a point of the margin, and the points of the tentacle there."""
    context = headless_context()
    include = "".join(f"{line.text}\n" for line in shader_lines("jellyfish", ".glsl"))
    source = shader_header({"HDR": 0, "DATA_WIDTH": 1024}) + include + PROBE
    program, result = context.program(source, varyings=["point"]), context.buffer(reserve=12 * (SEGMENTS + 2))
    context.simple_framebuffer((1, 1)).use()

    def read(swimmer, time):
        bell = body_grids(body_data([swimmer], [NETTLE], time), np.zeros(3), {"time": 0})[-1]
        context.texture((bell.data.size // 4, 1), 4, bell.data.tobytes(), dtype="f4").use(0)
        set_uniforms(program, bell.uniforms)
        context.vertex_array(program, []).transform(result, context.POINTS, SEGMENTS + 2)
        points = np.frombuffer(result.read(), "f4").reshape(-1, 3)
        return points[0], points[1:]

    yield read
    context.release()


def make_swimmer(x=0 * TIMES, y=0 * TIMES, strength=0.0):
    return swim("a", 0.5, Pulses(np.arange(1.0, 12), np.full(11, strength)), np.column_stack([x, y, 0 * x]))


def test_roots_stay_on_the_margin_however_it_swims(probe):
    lively = make_swimmer(2 * np.sin(2 * TIMES), np.sin(3 * TIMES), strength=0.9)
    for time in np.linspace(0, 11, 25):
        margin, tentacle = probe(lively, time)
        np.testing.assert_allclose(tentacle[0], margin, atol=1e-5)


def test_at_rest_the_amplitude_rises_linearly_from_the_root(probe):
    swings = np.array([probe(make_swimmer(), time)[1] for time in np.arange(40) / 40 / RESTING_FREQUENCY]).std(axis=0)
    amplitudes = np.linalg.norm(swings, axis=1)
    assert amplitudes[-1] > 0.2
    np.testing.assert_allclose(amplitudes, np.linspace(0, amplitudes[-1], SEGMENTS + 1), atol=0.002)


def test_tentacles_trail_along_the_recent_path(probe):
    tips = [probe(make_swimmer(speed * (TIMES - 8)), 8)[1][-1] for speed in (-1.5, 0, 1.5)]
    assert tips[0][0] > tips[1][0] + 1 > tips[2][0] + 2


def test_the_bell_narrows_on_the_gpu_as_it_does_in_the_export(probe):
    pulsing = make_swimmer(strength=0.9)
    drawn = [np.linalg.norm(probe(pulsing, time)[0][::2]) for time in (2.8, 3.2)]
    np.testing.assert_allclose(drawn, body_points(pulsing, NETTLE, np.array([2.8, 3.2]))[:, 2, 0], atol=0.06)
    assert drawn[1] < 0.75 * drawn[0]
