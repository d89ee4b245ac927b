"""`beatstage doctor`: reports on OpenGL, the display, the sound and the folders, and says what to install."""

import os
import platform
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from viewer.app.preferences import load_preferences
from viewer.errors import UserError, one_line
from viewer.playback.device import NoSoundError, open_device
from viewer.playback.voice import Voice
from viewer.scene.protocol import SceneType
from viewer.storage.cache import MAX_CACHE_BYTES, cache_folder, disk_usage
from viewer.storage.files import MEGABYTE
from viewer.storage.folders import user_folder

Finding = tuple[str, str]  # a topic, and what was found


def add_arguments(parser: ArgumentParser) -> None:
    """The command takes no arguments."""


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    from importlib.metadata import version

    print(f"Beatstage {version('beatstage')} on Python {platform.python_version()}, {platform.platform()}")
    for check in (_check_opengl, _check_display, _check_sound, _check_folders):
        for topic, finding in check():
            print(f"{topic:16}{one_line(finding)}")


def _check_opengl() -> Iterator[Finding]:
    from viewer.render.opengl import headless_context, is_software

    try:
        context = headless_context()
    except UserError as error:
        yield "OpenGL", str(error)
        return
    yield "OpenGL", f"{context.info['GL_VERSION']} on {context.info['GL_RENDERER']}"
    if is_software(context):
        yield "", "This draws on the processor, so the window uses low quality. A graphics driver would be faster."
    context.release()


def _check_display() -> Iterator[Finding]:
    if sys.platform == "linux":
        missing = "None: DISPLAY is not set. `render` and `export` work; the window needs X11 or XWayland."
        yield "Display", os.environ.get("DISPLAY") or missing


def _check_sound() -> Iterator[Finding]:
    preferences = load_preferences()
    try:
        card = open_device(preferences.device, lambda frames, *_: Voice().render(0, frames))
    except NoSoundError as error:
        yield "Sound", f"None, so scenes play on a silent clock. {error}"
    else:
        yield "Sound", f"{card.name}, latency {1000 * card.stream.latency:.0f} ms"
        yield "Sound devices", ", ".join(card.device_names)
        card.stream.close()
    yield "Picture offset", f"{1000 * preferences.picture_offset:.0f} ms. Set it with `beatstage play sync`."


def _check_folders() -> Iterator[Finding]:
    cache_bytes = disk_usage(cache_folder())
    yield "Preferences", str(user_folder("config"))
    yield "Last setup", str(user_folder("state"))
    yield "Libraries", str(user_folder("data"))
    yield "Cache", f"{cache_folder()}, {cache_bytes / MEGABYTE:.0f} of {MAX_CACHE_BYTES / MEGABYTE:.0f} MB"
