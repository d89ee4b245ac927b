"""Small marker files, written as each tracking system exports them. Most hold two markers, one with a gap."""

import struct

import numpy as np

from tests.support.files import written

NAMES = ("left hand", "heel")
POSITIONS = np.array([[(300.5 + frame, 200, 1100), (100, -50.25, 40 + frame)] for frame in range(4)])
POSITIONS[2, 0] = np.nan
BODY = np.random.default_rng(0).uniform((-300, 20, -150), (300, 1800, 150), (1, 20, 3))  # mm, with Y up
LONG = "time,sensor,x,y,z\n0,hand,1.5,2,3\n0,foot,4,5,6\n0.5,hand,2.5,2,3\n0.5,foot,4,5,-7.25\n"
WIDE = "time,hand_x,hand_y,hand_z,foot_x,foot_y,foot_z\n0,1.5,2,3,4,5,6\n0.5,2.5,2,3,4,5,-7.25\n"
TRC_TEXT = (
    "PathFileType\t4\t(X/Y/Z)\ta.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n50\t50\t3\t2\tmm\n"
    "Frame#\tTime\tleft hand\t\t\tfoot\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
    "7\t0\t100\t200\t300\t400\t500\t600\n8\t0.02\t\t\t\t410\t500\t600\n9\t0.04\t120\t200\t300\n"
)


def frame_rows(row, gap=("", "", "")):
    """`row` gives the cells of a frame, from its number and the cells of each marker."""
    return [
        row(frame, *(gap if np.isnan(point).any() else [f"{it:g}" for it in point] for point in points))
        for frame, points in enumerate(POSITIONS)
    ]


def table(*lines):
    """Rows of cells, from lists or from strings that | divides."""
    return [line.split("|") if isinstance(line, str) else line for line in lines]


QUALISYS_HEADER = ("NO_OF_FRAMES|4", "FREQUENCY|50", "TIME_STAMP|2026-01-02 10:00:00.100|512.5", "EVENT|clap|2|0.02")
_MOTIVE = "Format Version|1.25|Take Notes||Capture Frame Rate|100|Export Frame Rate|50.000000|Length Units|Millimeters"
_ZEROS = ("0.000",) * 3
TABLES = {
    "nexus": table(
        *("Events", "Subject|Context|Name|Time (s)", "Ada|Left|Foot Strike|0.02", ""),
        *("Devices", "1000", "||Plate - CoP||", "Frame|Sub Frame|Cx|Cy|Cz", "||mm|mm|mm", "7|0|1|2|3", "7|1|1|2|3", ""),
        *("Model Outputs", "50", "||Mass||", "Frame|Sub Frame|X|Y|Z", "||mm|mm|mm", "7|0|1|2|3", ""),
        *("Trajectories", "50", "||left hand||||||heel||", "Frame|Sub Frame|X|Y|Z|X'|Y'|Z'|X|Y|Z"),
        "||mm|mm|mm|mm/s|mm/s|mm/s|mm|mm|mm",
        *frame_rows(lambda frame, hand, heel: [frame + 7, 0, *hand, 9, 9, 9, *heel]),
        *("", "Joints", "50", "||Knee||", "Frame|Sub Frame|RX|RY|RZ", "||deg|deg|deg", "7|0|1|2|3"),
    ),
    "tracker": table(
        *("Objects", "50", "||left hand||||||heel|||||", "Frame|Sub Frame|RX|RY|RZ|TX|TY|TZ|RX|RY|RZ|TX|TY|TZ"),
        "||rad|rad|rad|mm|mm|mm|rad|rad|rad|mm|mm|mm",
        *frame_rows(lambda frame, hand, heel: [frame + 1, 0, 1, 2, 3, *hand, 1, 2, 3, *heel]),
    ),
    "motive": table(
        *(_MOTIVE, "", "|Type||" + "|".join(["Rigid Body"] * 8 + ["Rigid Body Marker"] * 3 + ["Marker"] * 3)),
        *("|Name||" + "|".join(["left hand"] * 8 + ["heel"] * 6), "|ID||" + "|".join("1" * 14)),
        "|||" + "|".join(["Rotation"] * 4 + ["Position"] * 3 + ["Mean Marker Error"] + ["Position"] * 6),
        "Frame|Time (Seconds)|TimeCode|X|Y|Z|W|X|Y|Z||X|Y|Z|X|Y|Z",
        *frame_rows(
            lambda frame, hand, heel: [2 * frame, frame / 50, "1:02:03:04", 0, 0, 0, 1, *hand, 0.1, 9, 9, 9, *heel]
        ),
    ),
    "motive 1.21": table(
        *(_MOTIVE, "", "||" + "|".join(["Marker"] * 6), "||" + "|".join(["left hand"] * 3 + ["heel"] * 3)),
        *("||1|1|1|2|2|2", "||" + "|".join(["Position"] * 6), "Frame|Time|X|Y|Z|X|Y|Z"),
        *frame_rows(lambda frame, hand, heel: [frame, frame / 50, *hand, *heel]),
    ),
    "qualisys bare": table(
        *QUALISYS_HEADER, "MARKER_NAMES|left hand|heel", *frame_rows(lambda frame, hand, heel: [*hand, *heel], _ZEROS)
    ),
    "qualisys timed": table(
        *(*QUALISYS_HEADER, "MARKER_NAMES|left hand|heel", "TRAJECTORY_TYPES|Mixed|Measured"),
        *frame_rows(lambda frame, hand, heel: [frame + 9, frame / 50, *hand, *heel], ("NULL",) * 3),
    ),
    "qualisys typed": table(
        *(*QUALISYS_HEADER, "MARKER_NAMES|left hand|heel"),
        "left hand X|left hand Y|left hand Z|left hand Type|heel X|heel Y|heel Z|heel Type|",
        *frame_rows(lambda frame, hand, heel: [*hand, "Measured", *heel, "Gap-filled"], _ZEROS),
    ),
    "qualisys 6D": table(
        *(*QUALISYS_HEADER, "DATA_INCLUDED|6D", "BODY_NAMES|left hand|heel", ""),
        "Frame|Time|left hand X|Y|Z|Roll|Pitch|Yaw|Residual||heel X|Y|Z|Roll|Pitch|Yaw|Residual",
        *frame_rows(
            lambda frame, hand, heel: [frame + 1, frame / 50, *hand, 1, 2, 3, 1, "", *heel, 1, 2, 3, 1], _ZEROS
        ),
    ),
    "numbered log": table(
        "Frame rate: 50",
        "frame|"
        + "|".join(f"{name}_{kind}_{axis} (mm)" for name in NAMES for kind in ("rot", "pos") for axis in "xyz"),
        *frame_rows(lambda frame, hand, heel: [frame, 90, 0, 0, *hand, 45, 0, 0, *heel], _ZEROS),
    ),
}
TRC_TABLE = table(
    *("PathFileType|4|(X/Y/Z)|a.trc", "DataRate|CameraRate|NumFrames|NumMarkers|Units", "50|50|4|2|Millimeters"),
    *("Frame#|Time|left hand|||heel||", "||X1|Y1|Z1|X2|Y2|Z2", ""),
    *frame_rows(lambda frame, hand, heel: [frame + 1, frame / 50, *hand, *heel], ("NaN",) * 3),
)


def table_text(cells, way):
    """The text of a table, as it is saved in that `way`."""
    cells, width = [[str(cell) for cell in row] for row in cells], max(map(len, cells))
    ways = {
        "commas": ",".join,
        "tabs": "\t".join,
        "quoted": lambda row: ",".join(f'"{cell}"' for cell in row),
        "German Excel": lambda row: ";".join(row).replace(".", ",") + ";" * (width - len(row)) + "\r",
    }
    return "".join(ways[way](row) + "\n" for row in cells)


def c3d_bytes(positions, labels, processor=84, scale=-1.0, analog_samples=3, header_frames=None, **point):
    """Bytes of a file, written from c3d.org's guide. `point` has more parameters of that group."""
    order = ">" if processor == 86 else "<"

    def floats(values):
        packed = (np.asarray(values, "f4") * (4 if processor == 85 else 1)).astype(f"{order}f4")
        return packed.view("u2").reshape(-1, 2)[:, :: -1 if processor == 85 else 1].tobytes()

    def record(name, group, body):
        return struct.pack("bb", len(name), group) + name.encode() + struct.pack(f"{order}H", len(body) + 2) + body

    def parameter(name, value):
        if isinstance(value, float):
            return record(name, 1, bytes([4, 0]) + floats([value]) + b"\0")
        texts = [text if isinstance(text, bytes) else text.encode() for text in value]
        return record(name, 1, bytes([255, 2, 16, len(texts)]) + b"".join(text.ljust(16) for text in texts) + b"\0")

    frames, count, _ = positions.shape
    listed = {"LABELS": labels[:1], "LABELS2": labels[1:], "UNITS": ["mm"], "RATE": 50.0} | point
    parameters = bytes([1, 80, 2, processor]) + b"".join(map(parameter, listed, listed.values()))
    words = struct.pack(f"{order}5H", count, analog_samples, 1, header_frames or frames, 0)
    header = bytes([2, 80]) + words + floats([scale]) + struct.pack(f"{order}2H", 4, 1) + floats([50])
    points = np.dstack([np.nan_to_num(positions, nan=7) / abs(scale), -1.0 * np.isnan(positions[..., 0])])
    values = np.hstack([points.reshape(frames, -1), np.full((frames, analog_samples), 9)]).ravel()
    data = floats(values) if scale < 0 else values.round().astype(f"{order}i2").tobytes()
    return header.ljust(512, b"\0") + (parameters + record("POINT", -1, b"\0")).ljust(1024, b"\0") + data + bytes(512)


def write_log(folder, header, row):
    """A CSV of four rows at 50 fps. `row` is formatted with each one's frame and time."""
    return written(
        folder / "a.csv", header + "".join(f"\n{row.format(frame=frame, time=frame / 50)}" for frame in range(4))
    )
