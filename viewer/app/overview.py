"""What `beatstage --help` says. This imports nothing slow, so that it answers at once."""

from collections.abc import Mapping

DESCRIPTION = "Animation that never drifts from its music. Opens the picker, or the scene that suits the files."
COMMANDS = {
    "play": "Plays a scene in the window.",
    "render": "Renders a still, a video, a GIF, a PNG sequence or the sound alone. Needs no display.",
    "export": "Exports a scene's motion as NPZ points, BVH, a skinned GLB or a CSV sensor log.",
    "kiosk": "Runs an unattended fullscreen show; with no file, a tour of the scenes.",
    "stream": "Streams a take as VMC, to try live mode with no suit.",
    "info": "Shows what is read from a take, a song, a tab, a scenario, a beats file, a setup or a show.",
    "beats": "Prints a song's beats: seconds, and position in the bar.",
    "library": "Lists the motion libraries, or fetches those of real mocap.",
    "doctor": "Checks OpenGL, the display and the sound, and says what to install.",
}
_USAGE = """\
usage: beatstage [FILE ...] [--size WxH] [--fullscreen] [--no-ui] [--start S] [--quality low|medium|high]
       beatstage COMMAND [--help]"""


def overview(scenes: Mapping[str, str], own_commands: Mapping[str, str]) -> str:
    """From the summaries of the scenes, and of the commands that they bring."""
    listings = listing("commands", {**COMMANDS, **own_commands}), listing("scenes", scenes)
    return "\n\n".join([_USAGE, DESCRIPTION, *listings])


def listing(title: str, summaries: Mapping[str, str]) -> str:
    return "\n".join([f"{title}:", *(f"  {name:13}{summary}" for name, summary in summaries.items())])
