"""The fixture that the crowd's tests share."""

import pytest

from scenes.crowd.scene import Crowd
from scenes.crowd.settings import CrowdSettings
from tests.support.cards import Rig
from tests.support.crowds import write_room
from tests.support.scenes import InstantJob
from viewer.app.setup import Setup
from viewer.app.stage import Stage


@pytest.fixture
def stage(tmp_path):
    """A stage that plays two people in a room."""
    stage = Stage(Rig().transport, InstantJob)
    stage.open(Setup(Crowd, CrowdSettings(scenario=write_room(tmp_path))))
    stage.poll()
    return stage
