import numpy as np
import pytest

from scenes.biped.events import Ball, Push, Slope, Steps, Stick, Switch, Tune, format_event, parse_event
from scenes.biped.settings import BipedSettings
from viewer.errors import UserError


def test_any_event_is_read_as_it_was_written():
    random = np.random.default_rng(0)
    for _ in range(30):
        time, a, b = round(random.uniform(0, 1000), 2), *random.uniform(0.02, 0.5, 2).round(3).tolist()
        for event in (
            Push(time, a, -b, a),
            Ball(time, a),
            Slope(time, a),
            Steps(time, a),
            Stick(time, -a, b),
            Switch(time, "run"),
            Tune(time, "1.cd", a),
        ):
            assert parse_event(format_event(event)) == event


@pytest.mark.parametrize(
    "line", ["", "push 1 2", "1 push 2", "1 kick", "-1 ball 0", "1 push nan 0", "1 slope 80", "1 ball 0 0"]
)
def test_a_bad_event_is_refused(line):
    with pytest.raises(UserError, match=r"no event|cannot be"):
        BipedSettings(events=(line,))
