"""Writes the test avatar to a file."""

import argparse

from tests.support.avatar import write_avatar

parser = argparse.ArgumentParser(prog="python -m tests.support.avatar", description="Write the test avatar.")
parser.add_argument("out", metavar="OUT.vrm")
parser.add_argument("--version", type=int, choices=(0, 1), default=1, help="0 for VRM 0.x, 1 for VRM 1.0")
arguments = parser.parse_args()
write_avatar(arguments.out, arguments.version)
