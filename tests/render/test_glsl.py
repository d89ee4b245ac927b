"""The built-in shaders are found by name, and keep to what GLSL 3.30 defines, however much more Mesa allows."""

import re
import shutil
import subprocess

import pytest

from viewer.render import opengl
from viewer.render.glsl import STAGES, built_in_shaders, shader_lines
from viewer.render.opengl import shader_header
from viewer.render.quality import QUALITIES
from viewer.render.renderer import shader_defines
from viewer.storage.folders import SHADERS


def test_no_two_shaders_in_any_folders_share_a_name():
    assert sorted(built_in_shaders().values()) == sorted(SHADERS.rglob("*.*"))


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator, from glslang-tools")
@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize("with_features", [False, True])
def test_khronos_s_reference_compiler_takes_every_shader(tmp_path, quality, with_features):
    for file in (file for suffix in STAGES for file in SHADERS.rglob(f"*{suffix}")):
        source = "\n".join(line.text for line in shader_lines(file.stem, file.suffix))
        features = dict.fromkeys(opengl.tested_features(source) if with_features else (), 1)
        (tmp_path / file.name).write_text(shader_header(shader_defines(QUALITIES[quality]) | features) + source)
    report = subprocess.run(["glslangValidator", *sorted(tmp_path.iterdir())], capture_output=True, text=True)
    assert report.returncode == 0 and "WARNING" not in report.stdout, report.stdout


def test_no_smoothstep_has_its_edges_reversed():
    """GLSL leaves the result undefined."""
    number = r"\s*(-?[\d.]+)\s*"
    edges = [
        (file.name, float(low), float(high))
        for file in built_in_shaders().values()
        for low, high in re.findall(rf"smoothstep\({number},{number},", file.read_text())
    ]
    assert edges and [each for each in edges if each[1] >= each[2]] == []
