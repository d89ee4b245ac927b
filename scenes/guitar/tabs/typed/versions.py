"""Divides a typed tab that holds several versions of a piece, each under its own heading."""

import re
from dataclasses import dataclass

from scenes.guitar.tabs.typed import heading
from scenes.guitar.tabs.typed.staves import Staff

HEADING_LINES = 300  # nearest to a staff
LONGEST_NAME = 10  # words of a heading, besides the title
_WORD = (
    r"(?:versi(?:on|one|\u00f3n|e)|vers\u00e3o|fassung|arrangement|transcription|variante?"
    r"|\u0432\u0435\u0440\u0441\u0438\u044f|\u0432\u0430\u0440\u0438\u0430\u043d\u0442"  # in Russian
    r"|\u30d0\u30fc\u30b8\u30e7\u30f3|\u7248\u672c)"  # in Japanese and Chinese
)
_VERSION = re.compile(
    rf"\b{_WORD}(?![^\W\d])|\bver\.? ?\d|^arr\. ?\d"
    r"|^(?:alternat(?:e|ive)|another|simplified|easy|easier) (?:tab|tablature|fingering)$"
)
_NUMBERED = re.compile(  # and then the line ends, or a sign sets off the rest
    rf"[\W_]*(?:{_WORD} ?(?:#|no\.? ?)?(?:\d\d?|[a-d]|i{{2,3}}|one|two|three)"
    rf"|(?:\d(?:st|nd|rd|th)|first|second|third) {_WORD})\s*(?:$|[^\w\s.'\u2019]|\.(?!\d))"
)
_LEVEL = re.compile(r"(?:\d\.? )?(?:easy|simple|simplified|beginners?|intermediate|advanced|hard|harder)(?: level)?")
_PROSE = re.compile(
    r"\b(?:he|she|you|we|they|me|it|is|are|was|has|have|can|plays?|played|uses?|adds?|goes|repeats?|see|if|like|same"
    r"|above|below|end of|thanks|(?:version|arrangement) only)\b"
)
_IMPRINT = re.compile(r"\(c\)|\u00a9|copyright|\b(?:generated|created|made|tabbed) (?:with|using)|\bver\w*\.? ?\d+\.\d")
_PASSAGE = re.compile(
    r"\b(?:intro|verse|chorus|bridge|outro|interlude|riff|lick|fill|ending|coda|bars?|measures?|page|cont\w*|part)\b"
    r"|\bsolo\b(?! guitar| version| arrangement)(?<!guitar solo)|^(?:gtr|guitar) \d"
)
_REMAKE = re.compile(
    r"\b(?:easy|easier|simpl\w+|advanced|original|tuning|capo|drop|fingerings?|live|acoustic|key|arr|arranged)\b"
)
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
    levels = any(_LEVEL.fullmatch(_words(line)) for line in head)  # alone, one may be a lyric or a remark

    def headings(lines: list[str]) -> list[int]:
        return [
            index
            for index, line in enumerate(lines)
            if (_names_version(line, title) or (levels and _LEVEL.fullmatch(_words(line))))
            and not (index and _names_passage(lines[index - 1]))
        ]

    named = headings(head)
    cut = named[-1] if named else len(head)
    shared = [line for index, line in enumerate(head[:cut]) if index not in named]
    versions = [Version(_name(head[cut]) if named else "", head[cut:], shared, [staves[0]])]
    for staff in staves[1:]:
        lines = staff.before[-HEADING_LINES:]
        starts = headings(lines)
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
    return " ".join(re.findall(r"\w+(?:\.(?= ?\d))?", line[:200].lower().replace("_", " ")))


def _name(line: str) -> str:
    name = " ".join(line.strip(" *=-_~#+:").split())
    return name[1:-1] if re.fullmatch(r"\[[^\[]*\]|\([^(]*\)", name) else name


def _names_passage(line: str) -> bool:
    """Such as "Riff A". A version just under it is only of that passage."""
    found = _PASSAGE.match(words := _words(line))
    return bool(found and re.fullmatch(r"(?: \w{1,2})?", words[found.end() :]))


def _names_version(line: str, title: str) -> bool:
    """Such as "Version 2" or "Air, easy arrangement", and not a sentence about one or another way to play a bar."""
    text, words = line[:200].lower(), _words(line)
    if numbered := _NUMBERED.match(text):
        return not _names_passage(text[numbered.end() :].replace("solo", ""))  # which here is unaccompanied
    rest = words.replace(title, "", 1).strip()
    is_credit = re.match(r"(?:transcription|arrangement) by", words) or _IMPRINT.search(text)
    is_heading = len(rest.split()) <= LONGEST_NAME and not (is_credit or _PROSE.search(rest) or _PASSAGE.search(rest))
    return bool(is_heading and _VERSION.search(rest))


def _starts_anew(lines: list[str], index: int, title: str) -> bool:
    """Whether that line is a title. Lyrics and the tops of pages repeat it too, so it must be set off or qualified."""
    line, words = lines[index], _words(lines[index])
    if re.match(r"\W*(?:title|song)\s*:\s*\S", line, re.IGNORECASE):
        return not re.search(r"\b(?:page|cont(?:inued|d)?)\b", words)
    if not title or not (words + " ").startswith(title + " ") or _PASSAGE.search(rest := words[len(title) :]):
        return False
    if any(map(_CREDIT.match, lines[max(index - 2, 0) : index + 4])):
        return True
    above = [it for it in lines[max(index - 2, 0) : index] if it][-1:]
    is_ruled = any(map(_RULE.fullmatch, [*above, *lines[index + 1 : index + 2]]))
    if not rest:
        return is_ruled
    is_set_off = re.search(r" -|[(\[:]", line) or ("," in line and len(rest.split()) <= 3)
    is_qualified = _REMAKE.search(rest) or (is_ruled and not rest.strip().isdecimal())  # a number is a page's
    return bool(is_set_off and is_qualified and not _PROSE.search(rest))
