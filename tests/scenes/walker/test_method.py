"""Loading the methods."""

import subprocess
import sys

import pytest

from scenes.walker.catalogue import METHODS
from scenes.walker.method import Method, load_method


@pytest.mark.parametrize("name", METHODS)
def test_each_listed_method_is_in_the_package_of_its_name(name):
    assert issubclass(load_method(name), Method)
    assert load_method(name).__module__ == f"scenes.walker.{name}.method"


def test_only_the_chosen_method_is_imported():
    script = "import sys, scenes.walker.scene, scenes.walker.method as m; m.load_method('optimal'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in METHODS if f"scenes.walker.{name}.method" in modules] == ["optimal"]
