"""Delay, smoothness and recording of live mocap in the real window, at 960x540 and low, with senders on loopback.

python -m benchmarks.live

The performer walks a circle at a known speed, so any pose says when it was sent.
"""

import multiprocessing
import os
import socket
import tempfile
import time
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from tests.support.desktop import Desktop
from tests.support.streams import free_port, mocopi_frame, standing_pose
from viewer.live import vmc
from viewer.motion.take import load_take

LAP_TIME, DURATION, SETTLING_TIME = 4.0, 16.0, 3.0  # seconds
RATES = {"vmc": 60, "mocopi": 50}
CASES = (("vmc", 0.0, 0.0), ("vmc", 0.1, 0.0), ("mocopi", 0.0, 0.0), ("mocopi", 0.1, 0.1))  # loss, and reordering


def circle_point(sent: np.ndarray | float) -> np.ndarray:
    """Where the performer is at the time `sent`, as the complex number x + iz."""
    return 0.5 * np.exp(2j * np.pi * np.asarray(sent) / LAP_TIME)


def sent_at(hips: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The times at which these hip positions were sent, within half a lap of `near`."""
    return near + np.angle((hips[:, 0] + 1j * hips[:, 2]) / circle_point(near)) * LAP_TIME / (2 * np.pi)


def send(protocol: str, port: int, loss: float, reordering: float) -> None:
    """Sends the walk without end. `loss` and `reordering` are the fractions of packets and frames affected."""
    random, sender, held = np.random.default_rng(0), socket.socket(socket.AF_INET, socket.SOCK_DGRAM), []
    frame = int(time.perf_counter() * RATES[protocol]) + 1
    while frame := frame + 1:
        position = circle_point(due := frame / RATES[protocol])
        pose = standing_pose(position.real, position.imag)
        packets = vmc.encode(pose, 0) if protocol == "vmc" else [mocopi_frame(frame % 2**32, pose.hips)]
        time.sleep(max(due - time.perf_counter(), 0))
        packets, held = ([], packets) if not held and random.random() < reordering else (packets + held, [])
        for packet in packets:
            if random.random() >= loss:
                sender.sendto(packet, ("127.0.0.1", port))


def watch(results: Connection, protocol: str, port: int) -> None:
    """Runs the app, and records. Reports for each frame: when its pose was handed on, the hips, and the song's lead."""
    from scenes import SCENES
    from viewer.app.cli import run
    from viewer.app.session import Session

    rows, leads, picture, update = [], [], Session.current_frame, Session.update

    def watched_update(session: Session, now: float) -> None:
        update(session, now)
        recorder = session.live.recorder
        if recorder.is_recording and not session.transport.start_delay:
            leads.append(session.transport.time - now)
        elapsed = rows[-1][0] - rows[0][0] if rows else 0
        if recorder.latest and session.host.job is None:
            results.send((np.array(rows), np.median(leads), recorder.latest[0], session.host.scene.settings.offset[0]))
            raise KeyboardInterrupt
        if elapsed > SETTLING_TIME and (elapsed > DURATION if recorder.is_recording else not leads):
            session.live.toggle_recording()

    def watched_picture(session: Session, upright: bool) -> object:
        frame = picture(session, upright)
        if frame and session.host.job is None:
            rows.append((time.perf_counter(), *frame.models[0].transforms[0, 0, :, 3]))
        return frame

    Session.update, Session.current_frame = watched_update, watched_picture
    words = f"play player --live {protocol} --listen {port} --count-in 1 --size 960x540 --quality low"
    run(SCENES, words.split())


def measure(report: Report, protocol: str, loss: float, reordering: float) -> None:
    """Runs a sender and the app, and reports on one case."""
    context, port = multiprocessing.get_context("spawn"), free_port()
    results, child_end = context.Pipe(duplex=False)
    sender = context.Process(target=send, args=(protocol, port, loss, reordering), daemon=True)
    app = context.Process(target=watch, args=(child_end, protocol, port))
    for process in (sender, app):
        process.start()
    child_end.close()
    rows, lead, file, offset = results.recv()
    sender.kill()
    app.join()

    rows = rows[(rows[:, 0] > rows[0, 0] + SETTLING_TIME) & (rows[:, 0] < rows[0, 0] + DURATION)]
    delays = 1000 * (rows[:, 0] - sent_at(rows[:, 1:], rows[:, 0]))
    name = f"{protocol}, {loss:.0%} lost, {reordering:.0%} reordered"
    report.add(f"{name}: median delay", float(np.median(delays)), "ms", most=50)
    report.add(
        "  Its change between frames, 99th percentile", np.percentile(np.abs(np.diff(delays)), 99), "ms", most=10
    )

    clip, rate = load_take(file).clip, RATES[protocol]
    hips, shown = clip.translations[:, 0], offset + np.arange(len(clip)) / clip.fps - lead
    sent = sent_at(hips, shown)
    report.add("  The take against the song, median", 1000 * abs(np.median(shown - sent)), "ms", most=1000 / rate)
    if not loss:
        errors = np.abs(hips[:, 0] + 1j * hips[:, 2] - circle_point(np.rint(sent * rate) / rate))
        report.add("  Its poses against those sent, 99th percentile", 1000 * np.percentile(errors, 99), "mm", most=1)


if __name__ == "__main__":
    figures = Report()
    with tempfile.TemporaryDirectory() as folder, closing(Desktop(Path(folder))) as desktop:
        desktop.start_sound()
        os.environ |= desktop.env | {"BEATSTAGE_HOME": folder}
        for case in CASES:
            measure(figures, *case)
    figures.finish()
