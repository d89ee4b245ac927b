"""The text of a shot."""

import numpy as np
import pytest

from viewer.errors import UserError
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.camera.shots import TERMS, CameraKey, Shot, parse_shot
from viewer.scene.camera import Camera

KEY = "key 17 target 0 1.2 -0.5 half-size 0.9 0.6 yaw 20 pitch -5 roll 0 lens 30"


@pytest.mark.parametrize("seed", range(10))
def test_any_shot_survives_its_text(seed):
    random = np.random.default_rng(seed)
    start, end = np.sort(random.uniform(0, 300, 2)).round(3).tolist()
    terms = {field: str(random.choice(words)) for field, words in TERMS.items()}
    shot = Shot(start, end, subject=seed or None, **terms)
    assert parse_shot(str(shot)) == shot

    camera = Camera(tuple(random.normal(size=3)), (1, 2), *random.uniform(0.2, 1.2, 3), roll=random.normal())
    (key,) = parse_shot(str(Shot(start, end, keys=(CameraKey(start, camera),)))).keys
    np.testing.assert_allclose(key.camera.view_projection(1.5), camera.view_projection(1.5), atol=0.01)


@pytest.mark.parametrize("line", ["12.5 to 100: medium low far-left dolly-in on 2", f"0 to 20: {KEY}"])
def test_the_stored_form_stays_as_it_is(line):
    assert str(parse_shot(line)) == line


@pytest.mark.parametrize("line", [" 2.0 TO 4 :Close,  LEFT ", "2 to 4: left close", "2 s to 4 s: close level left"])
def test_a_typed_line_reads_like_a_stored_one(line):
    assert parse_shot(line) == Shot(2, 4, "close", side="left")


def test_the_words_of_a_caption_can_be_typed():
    assert parse_shot("2 to 4: Close on 3, far left, dolly in") == Shot(
        2, 4, "close", "level", "far-left", "dolly-in", 2
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("close", "Write it like"),
        ("2,5 to 4: close", "Write it like"),
        ("4 to 2: close", "end after"),
        ("2 to 4: closer", "'closer' is not a term"),
        ("2 to 4: close wide", "both close and wide"),
        ("2 to 4: close on 0", "'on' is not a term"),
        ("2 to 4: key 3", "write a key like"),
        (f"2 to 4: {KEY}0", "lens cannot be 300"),
        (f"2 to 4: {KEY.replace('0.6', '0')}", "half-size cannot be 0"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(line, cause):
    with pytest.raises(UserError, match=cause):
        CameraSettings(shots=(line,))
