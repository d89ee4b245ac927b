"""Writes keypoint files from pose tracks, and videos from images."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest
import scipy

from scenes.dancer.footage.poses import JOINTS, FrameStatus
from tests.support.files import MOTION

VIDEO = MOTION.parent / "video"
DANCER, BALANCER = VIDEO / "mgt_dancer" / "dancer.avi", VIDEO / "pose2sim" / "cam01.mp4"
POSE_MODEL = VIDEO / "mediapipe" / "pose_landmarker.task"
needs_real_videos = pytest.mark.skipif(not VIDEO.is_dir(), reason="real videos are not beside the checkout")

# Each format's keypoints in its own order, by the joint that each is at.
_ARM, _LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
_RIGHT_ARM, _LEFT_ARM, _RIGHT_LEG, _LEFT_LEG = (
    [s + b for b in limb] for limb in (_ARM, _LEG) for s in ("right", "left")
)
COCO = ["head", None, None, None, None, *(side + bone for bone in _ARM + _LEG for side in ("left", "right"))]
COCO_18 = ["head", None, *_RIGHT_ARM, *_LEFT_ARM, *_RIGHT_LEG, *_LEFT_LEG, *[None] * 4]
BODY_25 = ["head", None, *_RIGHT_ARM, *_LEFT_ARM, None, *_RIGHT_LEG, *_LEFT_LEG, *[None] * 10]


def to_pixels(track):
    """The track's points (frames, JOINTS, 2) in an image of 1920 by 1080."""
    return track.points * (400, -400) + (960, 1000)


def flat_keypoints(pixels, layout, score=0.9):
    rows = [(*pixels[JOINTS.index(joint)].round(5).tolist(), score) if joint else (0, 0, 0) for joint in layout]
    return [number for row in rows for number in row]


def openpose_frames(track, layout=BODY_25, unit=(1, 1)):
    return [
        {
            "version": 1.3,
            "people": [{"pose_keypoints_2d": flat_keypoints(pixels, layout)}] * (status != FrameStatus.NOBODY),
        }
        for pixels, status in zip(to_pixels(track) / unit, track.statuses.tolist(), strict=True)
    ]


def write_openpose(track, folder, name):
    """Writes a file for each frame, and returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{name}_{frame:012}_keypoints.json" for frame in range(len(track.points))]
    for file, frame in zip(files, openpose_frames(track), strict=True):
        file.write_text(json.dumps(frame))
    return files


def coco_results(track):
    return [
        {"image_id": frame, "category_id": 1, "keypoints": flat_keypoints(pixels, COCO), "score": 0.9}
        for frame, pixels in enumerate(to_pixels(track))
        if track.statuses[frame] != FrameStatus.NOBODY
    ]


def write_coco(track, path):
    path.write_text(json.dumps(coco_results(track)))
    return path


def noise_texture(seed, size):
    """A grey image of blurred noise, of that width and height."""
    noise = scipy.ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=size[::-1]), 4)
    return np.clip(128 + 40 * noise / noise.std(), 0, 255).astype(np.uint8)


def warp_image(pixels, a, b):
    """The image in which each point z has moved to a z + b, as in `Detections.camera_motion`."""
    import cv2

    height, width = pixels.shape[:2]
    matrix = np.array([[a.real, a.imag, b.real * height], [-a.imag, a.real, -b.imag * height]])
    return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def encode_video(path, images, fps=25, times=None, sound=None, sound_at=0, codecs=("libx264", "aac"), edit=None):
    """Writes a video. `sound` is a mono wave at 48 kHz; `edit` is given the video stream before it is written."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codecs[0], fps, bit_rate=2_000_000)
        codec = video.codec_context
        codec.height, codec.width, codec.pix_fmt = *images[0].shape[:2], "yuv420p"
        if codecs[0] == "libx264":
            codec.options = {"crf": "18", "preset": "veryfast", "g": "12"}
        unit = Fraction(1, fps if times is None else 1000)
        video.codec_context.time_base = unit
        if edit:
            edit(video)
        packets = []
        if sound is not None:
            audio = container.add_stream(codecs[1], 48000, layout="mono", bit_rate=96_000)
            frame = av.AudioFrame.from_ndarray(sound[None].astype("f4"), "fltp", "mono")
            frame.sample_rate, frame.time_base, frame.pts = 48000, Fraction(1, 48000), round(sound_at * 48000)
            packets += [*audio.encode(frame), *audio.encode()]
        for index, pixels in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.time_base, frame.pts = unit, index if times is None else round(times[index] * 1000)
            packets += video.encode(frame)
        container.mux([*packets, *video.encode()])
    return path


def remux(source, path, retime, options=None):
    """Copies a file, and moves each audio packet to `retime(its time)`, or drops it if that is None."""
    with av.open(str(source)) as given, av.open(str(path), "w", options=options) as copy:
        streams = [copy.add_stream_from_template(stream) for stream in given.streams]
        for packet in (packet for packet in given.demux() if packet.size):
            if packet.stream.type == "audio":
                if (time := retime(float(packet.pts * packet.time_base))) is None:
                    continue
                packet.pts = packet.dts = round(time / packet.time_base)
            packet.stream = streams[packet.stream.index]
            copy.mux(packet)
    return path
