"""Frames and sound from the files that cameras and phones write."""

import io
import struct
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

from tests.support.files import clicks, onsets, written
from tests.support.footage import encode_video, remux
from viewer.errors import UserError
from viewer.file_kinds import VIDEO_SUFFIXES
from viewer.media import video
from viewer.media.video import probe_video, read_frames
from viewer.music.song import load_song
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE

CODECS = dict.fromkeys(VIDEO_SUFFIXES, ("libx264", "aac")) | {
    ".webm": ("libvpx", "libopus"),
    ".ogv": ("libvpx", "libopus"),
    ".avi": ("mpeg4", "libmp3lame"),
    ".wmv": ("wmv2", "wmav2"),
    ".mpg": ("mpeg2video", "mp2"),
    ".mpeg": ("mpeg2video", "mp2"),
    ".m2ts": ("libx264", "ac3"),
}


def numbered_images(frames):
    """Images whose grey level encodes their frame number."""
    return [np.full((48, 64, 3), 20 + 5 * frame, np.uint8) for frame in range(frames)]


def frame_number(picture):
    return round((picture.pixels.mean() - 20) / 5)


def click_time(path):
    return onsets(load_song(path).sound.samples()[:, 0] / FULL_SCALE, SAMPLE_RATE)[0]


@pytest.mark.parametrize("suffix", VIDEO_SUFFIXES)
def test_picture_and_sound_agree_in_every_container(tmp_path, suffix):
    path = encode_video(
        tmp_path / f"a{suffix}", numbered_images(40), sound=clicks([0.8], 1.6, SAMPLE_RATE), codecs=CODECS[suffix]
    )
    times = {frame_number(picture): picture.time for picture in read_frames(path)}
    assert list(times)[-39:] == list(range(1, 40))  # the first may be over before the sound begins
    assert times[20] == pytest.approx(click_time(path), abs=0.045)
    assert frame_number(next(read_frames(path, times[30] + 0.01))) == 30


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
@pytest.mark.parametrize(("picture_at", "sound_at"), [(0, 0.4), (0.4, 0), (5, 4.8)])
def test_times_count_from_the_first_sample_of_sound(tmp_path, suffix, picture_at, sound_at):
    times, sound = picture_at + np.arange(40) / 25, clicks([picture_at + 0.8 - sound_at], 1.6, SAMPLE_RATE)
    path = encode_video(tmp_path / f"a{suffix}", numbered_images(40), times=times, sound=sound, sound_at=sound_at)
    (flash,) = (picture for picture in read_frames(path) if frame_number(picture) == 20)
    assert flash.time == pytest.approx(click_time(path), abs=0.005)


@pytest.mark.parametrize("seed", range(4))
def test_a_variable_rate_gives_the_nearest_picture_for_each_tick(tmp_path, seed):
    times = np.cumsum([0, *np.random.default_rng(seed).integers(8, 120, 39)]) / 1000
    path = encode_video(tmp_path / "a.mp4", numbered_images(40), times=times)
    assert [picture.time for picture in read_frames(path)] == pytest.approx(times)
    for start in (0, 1.0001):
        shown = list(map(frame_number, read_frames(path, start, fps=29.97)))
        ticks = start + np.arange(len(shown)) / 29.97
        assert shown == np.abs(times - ticks[:, None]).argmin(axis=1).tolist()
        assert ticks[-1] == pytest.approx(times[-1], abs=0.07)


@pytest.mark.parametrize("degrees", [90, -90, 180])
def test_a_phones_rotation_is_applied(tmp_path, degrees):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:16, :16] = 255
    stored = np.rot90(upright, -degrees // 90)
    path = encode_video(tmp_path / "a.mov", [stored] * 2, edit=lambda stream: stream.set_display_rotation(degrees))
    assert np.abs(next(read_frames(path)).pixels.astype(int) - upright).mean() < 3


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_all_eight_orientations_show_upright_from_any_start(tmp_path, degrees, is_mirrored, suffix):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:32, :16] = 255
    stored = np.rot90(upright[:, ::-1] if is_mirrored else upright, -degrees // 90)
    path = encode_video(
        tmp_path / f"a{suffix}", [stored] * 20, edit=lambda stream: stream.set_display_rotation(degrees, is_mirrored)
    )
    for picture in (next(read_frames(path)), *read_frames(path, 0.6)):
        assert np.abs(picture.pixels.astype(int) - upright).mean() < 3


def test_a_front_cameras_matrix_is_a_mirror_and_no_half_turn(tmp_path):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :16] = 255
    content = encode_video(tmp_path / "a.mp4", [stored] * 2).read_bytes()
    plain, mirror = (struct.pack(">9i", x << 16, 0, 0, 0, 1 << 16, 0, (x < 0) << 22, 0, 1 << 30) for x in (1, -1))
    (tmp_path / "b.mp4").write_bytes(mirror.join(content.rsplit(plain, 1)))  # the last is the track's
    assert np.abs(next(read_frames(tmp_path / "b.mp4")).pixels.astype(int) - stored[:, ::-1]).mean() < 3


def test_a_frame_with_exif_beside_its_matrix_is_turned(tmp_path):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:32, :16] = 255
    (exif := Image.Exif())[0x010F] = "A camera"
    Image.fromarray(np.rot90(upright, -1)).save(jpeg := io.BytesIO(), "JPEG", exif=exif)
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        stream = container.add_stream("mjpeg", 25, width=64, height=48, pix_fmt="yuvj420p")
        stream.set_display_rotation(90)
        packet = av.Packet(jpeg.getvalue())
        packet.stream, packet.time_base, packet.pts, packet.dts, packet.duration = stream, Fraction(1, 25), 0, 0, 1
        container.mux(packet)
    assert np.abs(next(read_frames(tmp_path / "a.mov")).pixels.astype(int) - upright).mean() < 3


def test_the_picture_keeps_in_step_across_a_gap_in_the_sound(tmp_path):
    whole = encode_video(tmp_path / "a.mkv", numbered_images(40), 10, sound=clicks([3], 4, SAMPLE_RATE))
    path = remux(whole, tmp_path / "b.mkv", lambda time: None if 1 < time < 2 else time)
    (flash,) = (picture for picture in read_frames(path) if frame_number(picture) == 30)
    assert flash.time == pytest.approx(click_time(path), abs=0.005)


def test_wide_pixels_are_made_square_and_large_pictures_shrink(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    path = encode_video(tmp_path / "a.mp4", numbered_images(2), edit=widen)
    assert [next(read_frames(path, max_side=side)).pixels.shape for side in (1000, 48)] == [(48, 96, 3), (24, 48, 3)]


def test_bad_files_are_named(tmp_path, monkeypatch):
    good = encode_video(tmp_path / "good.mp4", numbered_images(40))
    soundfile.write(tmp_path / "song.wav", np.zeros(4800), SAMPLE_RATE)
    (tmp_path / "cut.mp4").write_bytes(good.read_bytes()[:900])
    playlist = written(tmp_path / "list.mp4", "ffconcat version 1.0\nfile good.mp4\n")
    for path, problem in {"song.wav": "no moving picture", "cut.mp4": "damaged", playlist: "not a video"}.items():
        with pytest.raises(UserError, match=problem):
            next(read_frames(tmp_path / path))
    with pytest.raises(UserError, match=r"good\.mp4: this video has no sound"):
        load_song(good)
    with pytest.raises(UserError, match="over the limit of 30 minutes"):
        probe_video(encode_video(tmp_path / "long.mkv", numbered_images(2), times=[0, 1900]))
    monkeypatch.setattr(video, "MAX_SIDE", 50)
    with pytest.raises(UserError, match="over the limit of 50 pixels"):
        probe_video(good)


def test_the_suffixes_cost_no_decoder():
    code = "import sys, viewer.media.video; print({'av', 'cv2', 'mediapipe'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
