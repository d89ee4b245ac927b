"""Reads the HIERARCHY half of a BVH file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quote
from viewer.motion.formats.source import ROOT_CHANNELS, check_hierarchy, parse_numbers
from viewer.motion.skeleton import NO_PARENT, Skeleton

_BRACES = re.compile(r"[{}]|(?:[^\0-\x7f][{}](?!$)|[^{}])+")  # in a garbled name, half a letter may be a brace
_CHANNELS_AFTER_OFFSET = re.compile(r"(?i)(?<=[\d.])\s+(?=channels\s+\d)")


@dataclass
class _Node:
    """A joint, or an End Site."""

    name: str
    parent: int
    index: int | None  # among the joints; None for an End Site
    offset: list[float] | None = None
    channels: tuple[str, ...] = ()


@dataclass
class _Parser:
    path: Path
    joints: list[_Node] = field(default_factory=list)
    tips: list[_Node] = field(default_factory=list)
    open: list[_Node] = field(default_factory=list)
    declared: _Node | None = None  # named, and waiting for its brace

    def take(self, statement: str, line: int) -> None:
        keyword, *words = statement.split()
        keyword = keyword.lower()
        if self.declared is not None:
            if keyword != "{":
                raise file_error(self.path, f"a {{ is missing before {quote(statement)}. Add it.", line)
            self.open.append(self.declared)
            self.declared = None
        elif keyword == "root" and not self.open:
            self._declare_joint(statement, NO_PARENT, line)
        elif keyword == "hierarchy" and not self.open:
            pass
        elif self.open:
            self._take_inside(self.open[-1], keyword, words, statement, line)
        else:
            problem = f"found {quote(statement)} where ROOT or MOTION should be"
            raise file_error(self.path, f"{problem}. Check that it is a BVH file and its braces match.", line)

    def _take_inside(self, node: _Node, keyword: str, words: list[str], statement: str, line: int) -> None:
        if keyword == "}":
            if node.offset is None:
                raise file_error(self.path, f"{quote(node.name)} has no OFFSET. Add one.", line)
            self.open.pop()
        elif keyword == "offset":
            node.offset = parse_numbers(words, 3, self.path, line)
        elif keyword == "channels" and node.index is not None:
            node.channels = self._channels(words, line)
        elif keyword == "joint" and node.index is not None:
            self._declare_joint(statement, node.index, line)
        elif keyword == "end" and node.index is not None:
            self.declared = _Node("End Site", node.index, None)
            self.tips.append(self.declared)
            check_hierarchy(len(self.tips), 0, self.path, line)
        else:
            problem = f"{quote(statement)} does not belong inside {quote(node.name)}"
            raise file_error(self.path, f"{problem}. Check the spelling and the braces above it.", line)

    def _declare_joint(self, statement: str, parent: int, line: int) -> None:
        name = "".join(statement.split(maxsplit=1)[1:]) or f"joint{len(self.joints)}"
        self.declared = _Node(name, parent, len(self.joints))
        self.joints.append(self.declared)
        check_hierarchy(len(self.joints), len(self.open) + 1, self.path, line)

    def _channels(self, words: list[str], line: int) -> tuple[str, ...]:
        channels = tuple(word.capitalize() for word in words[1:])
        rotations = [channel for channel in channels if channel in ROOT_CHANNELS[3:]]
        known = {*ROOT_CHANNELS, "Xscale", "Yscale", "Zscale"}
        if words[:1] != [str(len(channels))] or not known.issuperset(channels) or len(rotations) > 3:
            cure = "Give their count, then names such as Xposition or Zrotation"
            raise file_error(self.path, f"cannot read the channels {quote(' '.join(words))}. {cure}.", line)
        return channels


def read_hierarchy(lines: list[str], path: Path) -> tuple[Skeleton, tuple[tuple[str, ...], ...], int]:
    """The skeleton, each joint's channels, and the number of the MOTION line."""
    parser = _Parser(path)
    for statement, line in _statements(lines):
        if statement.lower() == "motion" and parser.joints and not parser.open and not parser.declared:
            break
        if line < len(lines) or len(lines) == 1:  # a last line that is cut would only mislead
            parser.take(statement, line)
    else:
        if not parser.joints:
            raise file_error(path, "there is no HIERARCHY with a ROOT. Export the take as BVH.", 1)
        raise file_error(path, "the file ends before its MOTION part. Export or copy it again.", len(lines))
    skeleton = Skeleton(
        names=tuple(joint.name for joint in parser.joints),
        parents=np.array([joint.parent for joint in parser.joints]),
        offsets=np.array([joint.offset for joint in parser.joints], np.float32),
        tip_parents=np.array([tip.parent for tip in parser.tips], int),
        tip_offsets=np.array([tip.offset for tip in parser.tips], np.float32).reshape(-1, 3),
    )
    return skeleton, tuple(joint.channels for joint in parser.joints), line


def _statements(lines: list[str]) -> Iterator[tuple[str, int]]:
    """Each brace, and each keyword with its words, with its line number. Titles and comments are skipped."""
    started = False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        started = started or line.lower().startswith(("hierarchy", "root "))
        if started and not line.startswith(("#", "//")):
            if not line.isascii() and "".join(lines[number : number + 2]).lstrip().startswith("{"):
                line += " "  # its own brace is still to come, so one at the end is part of the name too
            for piece in _BRACES.finditer(line):
                for statement in _CHANNELS_AFTER_OFFSET.split(piece[0]):
                    if statement.strip():
                        yield statement.strip(), number
