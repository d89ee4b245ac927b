"""The fixture that the crowd's tests share."""

import pytest

from scenes.crowd.scene import Crowd
from scenes.crowd.settings import CrowdSettings
from tests.support.crowds import write_room
from tests.support.scenes import InstantJob
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.host import SceneHost
from viewer.app.setup import Setup


@pytest.fixture
def host(tmp_path):
    """A host that plays two people in a room."""
    host = SceneHost(SimulatedAudio().transport, InstantJob)
    host.open(Setup(Crowd, CrowdSettings(scenario=write_room(tmp_path))))
    host.poll()
    return host
