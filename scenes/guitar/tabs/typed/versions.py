"""Divides a typed tab that holds several versions of a piece, each under its own heading."""

import re
from dataclasses import dataclass

from scenes.guitar.tabs.typed import heading
from scenes.guitar.tabs.typed.staves import Staff

HEADING_LINES = 300  # nearest to a staff
LONGEST_NAME = 10  # words of a heading, besides the title
_VERSION = re.compile(
    r"\b(?:versi(?:on|one|\u00f3n|e)|vers\u00e3o|fassung|arrangement|transcription)(?![^\W\d])|\bver\.? ?\d"
    r"|^(?:alternat(?:e|ive)|another|simplified|easy|easier) (?:tab|tablature|fingering)$"
)
_PROSE = re.compile(
    r"\b(?:he|she|you|we|they|it|is|are|was|can|plays?|played|uses?|see|if|like|same|above|below|end of|thanks)\b"
)
_PASSAGE = re.compile(
    r"\b(?:intro|verse|chorus|bridge|outro|interlude|riff|lick|fill|ending|coda|bars?|measures?|page|cont\w*|part)\b"
    r"|\bsolo\b(?! guitar)(?<!guitar solo)"
)
_REMAKE = re.compile(r"\b(?:easy|easier|simpl\w+|advanced|original|tuning|capo|drop|fingerings?|live|acoustic|key)\b")
_CREDIT = re.compile(r"\W*(?:(?:tabbed|tab|transcribed|arranged) by|tuning)\b", re.IGNORECASE)
_RULE = re.compile(r"\s*([*=#_~+-])(?: ?\1){9,}")


@dataclass
class Version:
    name: str  # empty if it has no heading
    head: list[str]  # its own text before its first staff
    shared: list[str]  # that of all versions, which counts where its own is silent
    staves: list[Staff]


def split_versions(staves: list[Staff]) -> list[Version]:
    """The text before the first staff often lists all versions. Only the last of those lines is the first's heading."""
    head = staves[0].before[-HEADING_LINES:]
    title = _title(head)
    named = [index for index, line in enumerate(head) if _names_version(line, title)]
    cut = named[-1] if named else len(head)
    shared = [line for index, line in enumerate(head[:cut]) if index not in named]
    versions = [Version(_name(head[cut]) if named else "", head[cut:], shared, [staves[0]])]
    for staff in staves[1:]:
        lines = staff.before[-HEADING_LINES:]
        starts = [index for index, line in enumerate(lines) if _names_version(line, title)]
        anew = [index for index in range(len(lines)) if _starts_anew(lines, index, title)]
        if not (starts or anew):
            versions[-1].staves.append(staff)
            continue
        staff.before = lines[min(starts[-1:] + anew[-1:]) :]
        versions.append(Version(_name(lines[(starts or anew)[-1]]), staff.before, shared if starts else [], [staff]))
    return versions if len(versions) > 1 else [Version("", head, [], staves)]


def _title(head: list[str]) -> str:
    """Its words, without those that name the first version, as in "Air (easy version)"."""
    parts = re.split(r" - |[,(\[]", heading.title(head))
    return _words(" ".join(part for part in parts if not _VERSION.search(part.lower())))


def _words(line: str) -> str:
    return " ".join(re.findall(r"\w+(?:\.(?= ?\d))?", line.lower().replace("_", " ")))


def _name(line: str) -> str:
    name = " ".join(line.strip(" *=-_~#+:").split())
    return name[1:-1] if re.fullmatch(r"\[[^\[]*\]|\([^(]*\)", name) else name


def _names_version(line: str, title: str) -> bool:
    """Such as "Version 2" or "Air, easy arrangement", and not a sentence about one or another way to play a bar."""
    words = _words(line[:200])
    rest = words.replace(title, "", 1).strip()
    is_credit = re.match(r"(?:transcription|arrangement) by", words)
    is_heading = len(rest.split()) <= LONGEST_NAME and not (is_credit or _PROSE.search(rest) or _PASSAGE.search(rest))
    return bool(is_heading and _VERSION.search(rest))


def _starts_anew(lines: list[str], index: int, title: str) -> bool:
    """Whether that line is a title. Lyrics and the tops of pages repeat it too, so it must be set off or qualified."""
    words = _words(lines[index][:200])
    if re.match(r"\W*(?:title|song)\s*:\s*\S", lines[index], re.IGNORECASE):
        return not re.search(r"\b(?:page|cont(?:inued|d)?)\b", words)
    if not title or not (words + " ").startswith(title + " ") or _PASSAGE.search(rest := words[len(title) :]):
        return False
    near = [line for line in lines[max(index - 2, 0) : index + 4] if line.strip()]
    if rest:
        is_qualified = _REMAKE.search(rest) and re.search(r"[-,(\[:]", lines[index]) and not _PROSE.search(rest)
        return bool(is_qualified or any(map(_CREDIT.match, near)))
    return any(_RULE.fullmatch(line) or _CREDIT.match(line) for line in near)
