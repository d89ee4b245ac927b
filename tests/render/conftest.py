import pytest

from tests.support.rendering import drawing


@pytest.fixture(scope="module")
def draw():
    with drawing() as draw:
        yield draw
