"""Editing a script and its shader under the real window."""

import numpy as np

from tests.support.desktop import until
from tests.support.dropping import drop
from tests.support.music import steady_beats, write_groove
from tests.support.scripts import BALL, PAINT, SHADED, with_build

RED, GREEN, BLUE = range(3)


def test_saves_are_shown_and_mistakes_leave_the_last_good_version_playing(desktop, tmp_path):
    def shows(colour, has_mistake):
        pixels = desktop.screenshot()
        ball, foot = pixels[280:320, 460:500].mean(axis=(0, 1)), pixels[400:, :330]
        has_amber_text = (np.abs(foot - (255, 178, 76)).max(axis=2) < 25).sum() > 40
        return ball[colour] > np.sort(ball)[1] + 40 and has_amber_text == has_mistake

    def save(file, text, colour, mistake=""):
        file.write_text(text)
        until(lambda: mistake in app.stderr and shows(colour, bool(mistake)), f"colour {colour} and {mistake!r}")

    script, shader = tmp_path / "my ball.py", tmp_path / "paint.frag"
    script.write_text(BALL)
    desktop.start_sound()
    song = write_groove(tmp_path / "song.wav", steady_beats(120, 240))
    app = desktop.launch("play", script, "--music", song, "--start", 60, "--width", 1.2, "--size", "960x640", "--no-ui")
    window = app.window("Ball - Beatstage")
    desktop.xdotool("windowmove", window, 0, 0)
    until(lambda: shows(RED, False), "the red ball")

    save(script, BALL.replace("(1, 0, 0)", "(0, 1, 0)"), GREEN)
    save(script, BALL.replace("settings.lift", "settings.lifft"), GREEN, "my ball.py, line 13")
    assert np.abs(desktop.listen(1)).max() > 0.01
    shader.write_text(PAINT)
    save(script, SHADED, BLUE)
    save(shader, PAINT.replace("level *", "lavel *"), BLUE, "paint.frag, line 5")
    save(shader, PAINT.replace("0, 0, 1", "0, 1, 0"), GREEN)
    save(script, with_build("return 1 / 0"), GREEN, "my ball.py, line 18")
    save(script, with_build("return 1"), RED)
    assert app.stderr.count("\n") == 3

    (other := tmp_path / "other.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    drop(desktop.display, window, [other])
    until(lambda: "runs only when you name it" in app.stderr, "the refusal")
    desktop.xdotool("mousemove", 480, 300)
    app.quit()
    assert not (tmp_path / "ran").exists()
    assert app.stored()["settings"]["width"] == 1.2
    assert app.stored()["playback"]["start"] >= 60
