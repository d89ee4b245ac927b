"""The shaders and the framebuffers keep to what OpenGL 3.3 and its GLSL define, however much more Mesa allows."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.desktop import MAIN
from viewer.render.glsl import STAGES, shader_lines
from viewer.render.programs import header
from viewer.render.quality import QUALITIES
from viewer.render.renderer import shader_defines
from viewer.storage.folders import SHADERS


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator, from glslang-tools")
@pytest.mark.parametrize("quality", QUALITIES)
def test_khronos_s_reference_compiler_takes_every_shader(tmp_path, quality):
    for file in (file for suffix in STAGES for file in SHADERS.glob(f"*{suffix}")):
        lines = [line.text for line in shader_lines(file.stem, file.suffix)]
        (tmp_path / file.name).write_text(header(shader_defines(QUALITIES[quality])) + "\n".join(lines))
    report = subprocess.run(["glslangValidator", *sorted(tmp_path.iterdir())], capture_output=True, text=True)
    assert report.returncode == 0 and "WARNING" not in report.stdout, report.stdout


def test_no_smoothstep_has_its_edges_reversed():
    """GLSL leaves the result undefined."""
    number = r"\s*(-?[\d.]+)\s*"
    edges = [
        (file.name, float(low), float(high))
        for file in SHADERS.iterdir()
        for low, high in re.findall(rf"smoothstep\({number},{number},", file.read_text())
    ]
    assert edges and [each for each in edges if each[1] >= each[2]] == []


def test_a_picture_is_drawn_under_the_stricter_framebuffer_rules_of_3_3(tmp_path):
    env = os.environ | {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility"}
    command = [sys.executable, MAIN, "render", "player", "--out", tmp_path / "a.png", "--size", "64x48"]
    outcome = subprocess.run(command, env=env, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
