"""Reads the text before an ASCII tab's staves: its title, tuning, capo, tempo and meter, and where versions start."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.tabs.ascii_tab.staves import AsciiStaff
from scenes.guitar.tabs.notation import PITCH_CLASSES
from scenes.guitar.tabs.score import Meter

MAX_HEADER_LINES = 300  # only this many before a staff are read
MAX_HEADING_WORDS = 10  # in a version's heading, besides the title

_NAMED_TUNINGS = {  # from the lowest string; the first name found counts
    "double drop d": "D A D G B D",
    "drop c#": "C# G# C# F# A# D#",
    "drop db": "C# G# C# F# A# D#",
    "drop d": "D A D G B E",
    "drop c": "C G C F A D",
    "drop b": "B F# B E G# C#",
    "open dm": "D A D F A D",
    "open d": "D A D F# A D",
    "open g": "D G D G B D",
    "open e": "E B E G# B E",
    "open a": "E A E A C# E",
    "open c": "C G C G C E",
    **dict.fromkeys(("eb standard", "eb tuning", "tuning eb"), "Eb Ab Db Gb Bb Eb"),
    "d standard": "D G C F A D",
}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ROMANS = "i ii iii iv v vi vii viii ix x xi xii"
_NUMBER_WORDS = {word: number for words in (_ORDINALS, _ROMANS) for number, word in enumerate(words.split(), 1)}
_NUMBER = rf"(\d\d?(?!\d)|(?:{'|'.join(_NUMBER_WORDS)})\b)(?:st|nd|rd|th)?"
_CAPO = re.compile(
    rf"(?<!da )(?<!no )\bcapo(?:tasto|dastre)?\W{{0,20}}(?:(?:on|at|in|the|fret)\W{{1,3}}){{0,3}}{_NUMBER}"
    rf"|{_NUMBER} fret capo"
)
_SIX_NOTES = re.compile(r"(?<![\w#])" + r"[-,\s]{0,3}".join([r"([A-Ha-h][#b]?)\d?"] * STRINGS) + r"(?![\w#])")
_RETUNED_STRING = re.compile(  # as in "6th string down to D" or "(3)=F#"
    r"(?:\b([1-6])(?:st|nd|rd|th)\b|\(([1-6])\)|\b(sixth|fifth|third|low e)\b|\b([356])(?= ?=))(?: string)?"
    r"(?: (?:is|must|should|be|tuned?|down|up|lowered|dropped))* ?(?:to|in|=|:) ?([a-g][#b]?)(?![\w#]| [a-z]{3})"
)
_INTERVAL = r"(half|1/2|\u00bd|whole|full|one|1|two|2)[- ](?:a )?(step|tone|semitone)s?"
_TUNED_DOWN = re.compile(rf"{_INTERVAL}[- ](?:down|lower|flat)|down (?:by )?(?:a |one )?{_INTERVAL}")
_FRACTION = r"(?<![\d/])(\d\d?) ?/ ?(2|4|8|16)(?![\d/])"
_METER = re.compile(
    rf"\b(?:time|time sig\w*|meter|metre|timing)\W{{0,12}}{_FRACTION}|{_FRACTION} (?:time|meter|metre)"
    rf"|^\W*(?:in )?{_FRACTION}[\W\d]*$|(?:,|\(|  |bpm) ?{_FRACTION}(?:,|\)|  |$)"
)
_BPM = r"(?<![\d.])(\d{2,3}(?:\.\d+)?)(?![\d/])"
_TEMPO = re.compile(
    rf"{_BPM} ?bpm|\b(?:tempo|bpm)\W{{0,20}}(?:(?:about|approx|ca?)\W{{1,3}})?{_BPM}"
    rf"|(?:\b(?:[qeh]|quarter|eighth|half|crotchet|quaver|note|m\.?m)\.?|[\u2669\u266a(]\.?) ?= ?{_BPM}"
)
_TEMPO_UNITS = {  # the length of the note that a tempo counts
    r"dotted (?:quarter|crotchet)|(?:\bq|\u2669)\. ?=": 1.5,
    r"dotted (?:half|minim)|\bh\. ?=": 3,
    r"eighth|quaver|\b8th note|(?:\be|\u266a) ?=": 0.5,
    r"half note|minim|\b(?:h|half) ?=": 2,
}
_LET_RING = re.compile(r"\W*let (?:(?:all|the|it|notes|strings|chords) )*ring\b(?! ?[-.]{2})")
_TITLE = re.compile(r"\W*(?:title|song)\s*:\s*(\S.*)", re.IGNORECASE)
_NOT_A_TITLE = re.compile(
    r"\[|(?:tuning|capo|tempo|time|key|intro|verse|chorus|riff|solo|gtr|tabbed|let ring|from:|date:|subject:|artist)\b"
    r"|.*(?:https?:|www\.|@|please note|tuning|step down|bpm| = )|(?:[A-G][#b]?(?:m|maj|sus|add|dim)?\d*\b[\s/]*)+$",
    re.IGNORECASE,
)

_VERSION_WORD = (
    r"(?:versi(?:on|one|\u00f3n|e)|vers\u00e3o|fassung|arrangement|transcription|variante?"
    r"|\u0432\u0435\u0440\u0441\u0438\u044f|\u0432\u0430\u0440\u0438\u0430\u043d\u0442"  # in Russian
    r"|\u30d0\u30fc\u30b8\u30e7\u30f3|\u7248\u672c)"  # in Japanese and Chinese
)
_VERSION = re.compile(
    rf"\b{_VERSION_WORD}(?![^\W\d])|\bver\.? ?\d|^arr\. ?\d"
    r"|^(?:alternat(?:e|ive)|another|simplified|easy|easier) (?:tab|tablature|fingering)$"
)
_NUMBERED_VERSION = re.compile(  # followed by the end of the line, or by punctuation
    rf"[\W_]*(?:{_VERSION_WORD} ?(?:#|no\.? ?)?(?:\d\d?|[a-d]|i{{2,3}}|one|two|three)"
    rf"|(?:\d(?:st|nd|rd|th)|first|second|third) {_VERSION_WORD})\s*(?:$|[^\w\s.'\u2019]|\.(?!\d))"
)
_LEVEL = re.compile(r"(?:\d\.? )?(?:easy|simple|simplified|beginners?|intermediate|advanced|hard|harder)(?: level)?")
_PROSE = re.compile(
    r"\b(?:he|she|you|we|they|me|it|is|are|was|has|have|can|plays?|played|uses?|adds?|goes|repeats?|see|if|like|same"
    r"|above|below|end of|thanks|(?:version|arrangement) only)\b"
)
_NOTICE = re.compile(r"\(c\)|\u00a9|copyright|\b(?:generated|created|made|tabbed) (?:with|using)|\bver\w*\.? ?\d+\.\d")
_PASSAGE = re.compile(
    r"\b(?:intro|verse|chorus|bridge|outro|interlude|riff|lick|fill|ending|coda|bars?|measures?|page|cont\w*|part)\b"
    r"|\bsolo\b(?! guitar| version| arrangement)(?<!guitar solo)|^(?:gtr|guitar) \d"
)
_TITLE_QUALIFIER = re.compile(
    r"\b(?:easy|easier|simpl\w+|advanced|original|tuning|capo|drop|fingerings?|live|acoustic|key|arr|arranged)\b"
)
_CREDIT = re.compile(r"\W*(?:(?:tabbed|tab|transcribed|arranged) by|tuning)\b", re.IGNORECASE)
_HORIZONTAL_RULE = re.compile(r"\s*([*=#_~+-])(?: ?\1){9,}")


class TabVersion(NamedTuple):
    """One of the versions of a piece that a file holds, such as an easy and a full arrangement."""

    name: str  # empty if it has no heading
    header: list[str]  # its own lines before its first staff
    shared_header: list[str]  # the lines at the top of the file, which apply where its own are silent
    staves: list[AsciiStaff]


def parse_title(lines: Sequence[str]) -> str:
    """The text after "Title:", or else the first line with a word, unless it is something else. May be empty."""
    if labelled := next(filter(None, map(_TITLE.match, lines)), None):
        return labelled[1].strip()
    texts = (line.strip(' *=-_~#"') for line in lines if not re.fullmatch(r"\s*#.*#", line))  # a box of # is a notice
    first = next((text for text in texts if re.search(r"[^\W\d_]{3}", text)), "")
    return "" if len(first) > 80 or _NOT_A_TITLE.match(first) else " ".join(first.split())


def parse_capo(version: TabVersion) -> int:
    """The capo's fret, or 0."""
    has_own = any("capo" in line.lower() for line in version.header)
    lines = version.header if has_own else version.shared_header + version.header
    match = next(filter(None, (_CAPO.search(line.lower()) for line in lines)), None)
    word = (match[1] or match[2]) if match else "0"
    return _NUMBER_WORDS.get(word) or int(word)


def says_let_ring(lines: Sequence[str]) -> bool:
    """Whether the whole tab is to ring. A "let ring" with a dashed line applies only to the notes under it."""
    return any(_LET_RING.match(line.lower()) for line in lines)


def parse_meter(lines: Sequence[str]) -> Meter | None:
    """The last time signature in the lines."""
    for line in reversed(lines):
        if "/" in line and (match := _METER.search(line.lower())):
            count, unit = (int(group) for group in match.groups() if group)
            if 2 <= count <= 24:
                return count, unit
    return None


def parse_tempo(lines: Sequence[str]) -> float | None:
    """The last tempo in the lines. A mark counts quarter notes unless it names another note."""
    for line in map(str.lower, reversed(lines)):
        if (match := _TEMPO.search(line)) and 20 <= (per_minute := float(match[match.lastindex or 0])) <= 400:
            return per_minute * next((unit for pattern, unit in _TEMPO_UNITS.items() if re.search(pattern, line)), 1)
    return None


def parse_tuning(version: TabVersion, labels: Sequence[str]) -> tuple[int, ...]:
    """The open strings' MIDI pitches from string 1, given the header and the rows' labels, which may be empty."""
    mentions_tuning = any(re.search(r"\bstandard\b|\btuning\b", line.lower()) for line in version.header)
    has_own = mentions_tuning or _stated_tuning(version.header, []) != STANDARD_TUNING
    return _stated_tuning(version.header if has_own else version.shared_header + version.header, labels)


def _stated_tuning(lines: Sequence[str], labels: Sequence[str]) -> tuple[int, ...]:
    """The tuning as spelt out, or else as labelled, or else as described. Standard labels are typed for any tuning."""
    if (spelt := _spelt_tuning(lines)) != STANDARD_TUNING:
        return spelt
    text = "\n".join(lines).lower()
    labelled = _string_pitches(labels) if labels else STANDARD_TUNING
    pitches = labelled if labelled != STANDARD_TUNING else _described_tuning(text)
    semitones_down = _semitones_down(text) if pitches[0] == STANDARD_TUNING[0] else 0
    return tuple(pitch - semitones_down for pitch in pitches)


def _spelt_tuning(lines: Sequence[str]) -> tuple[int, ...]:
    """The tuning given as six note names, from either end. Without a word such as "tuning" they could be chords."""
    for previous, line in zip(["", *lines], lines, strict=False):
        is_announced = bool(re.search(r"\btun(?:ing|ed?)\b|^gtr [ivx]+ \(", line.lower()))
        is_announced |= bool(re.search(r"tuning\W*$", previous.lower()))
        for match in _SIX_NOTES.finditer(line):
            is_word = match[0].isalpha() and match[0][1:].islower() and match[0].lower() not in ("dadgad", "dadgbe")
            if (is_announced and not is_word) or match[0] in ("DADGAD", "DADGBE", "DADGBe"):
                return min(_string_pitches(match.groups()[::-1]), _string_pitches(match.groups()), key=_tuning_distance)
    return STANDARD_TUNING


def _described_tuning(text: str) -> tuple[int, ...]:
    """The tuning given by a name such as "drop D", or by instructions for single strings."""
    words = re.sub(r"[-: ]+", " ", text).replace("dropped", "drop")
    for name, notes in _NAMED_TUNINGS.items():
        context = r"(?=.*\btun)" if name.startswith("open") else ""  # else "open G" is a string or a chord
        if name in words and re.search(rf"(?m)^{context}.*(?<!not )\b{name}(?![\w#])", words):
            return _string_pitches(notes.split()[::-1])
    pitches = list(STANDARD_TUNING)
    for *names, note in _RETUNED_STRING.findall(text):
        name = "".join(names)
        string = STRINGS if name == "low e" else _NUMBER_WORDS.get(name) or int(name)
        if abs((pitch := _string_pitch(note, STANDARD_TUNING[string - 1])) - STANDARD_TUNING[string - 1]) <= 4:
            pitches[string - 1] = pitch
    return tuple(pitches)


def _semitones_down(text: str) -> int:
    """How far all the strings are lowered by words such as "half step down"."""
    for line in text.splitlines():
        if (match := _TUNED_DOWN.search(line)) and not re.search(r"\bstring\b|\b6th\b|\bbend|\blow e\b", line):
            amount, unit = (group for group in match.groups() if group)
            count = 0.5 if amount in ("half", "1/2", "\u00bd") else 2 if amount in ("two", "2") else 1
            return round(count * (1 if unit == "semitone" else 2))
    return 0


def _string_pitches(names: Iterable[str]) -> tuple[int, ...]:
    return tuple(_string_pitch(name, standard) for name, standard in zip(names, STANDARD_TUNING, strict=True))


def _string_pitch(name: str, standard: int) -> int:
    """The named note from a fifth below a string's standard pitch to a third above it. H is the German name for B."""
    pitch_class = PITCH_CLASSES[name[0].upper().replace("H", "B")] + {"": 0, "#": 1, "b": -1}[name[1:]]
    return standard + (pitch_class - standard + 7) % 12 - 7


def _tuning_distance(pitches: tuple[int, ...]) -> int:
    """Total semitones by which a tuning differs from the nearest transposition of standard tuning."""
    shifts = sorted(pitch - standard for pitch, standard in zip(pitches, STANDARD_TUNING, strict=True))
    return sum(abs(shift - shifts[STRINGS // 2]) for shift in shifts)


def split_versions(staves: list[AsciiStaff]) -> list[TabVersion]:
    """Divides the staves at each version's heading, and wherever the title comes again. Most tabs have one version."""
    header = staves[0].before[-MAX_HEADER_LINES:]
    title_parts = re.split(r" - |[,(\[]", parse_title(header))  # as in "Air (easy version)"
    title = _plain_words(" ".join(part for part in title_parts if not _VERSION.search(part.lower())))
    has_levels = any(_LEVEL.fullmatch(_plain_words(line)) for line in header)  # else a later "Easy" may be a lyric

    def find_headings(lines: list[str]) -> list[int]:
        return [
            index
            for index, line in enumerate(lines)
            if (_names_version(line, title) or (has_levels and _LEVEL.fullmatch(_plain_words(line))))
            and not (index and _names_passage(lines[index - 1]))  # which makes it a version of that passage only
        ]

    # The header often lists all the versions. Only the last such line is the heading of the first.
    headings = find_headings(header)
    start = headings[-1] if headings else len(header)
    shared = [line for index, line in enumerate(header[:start]) if index not in headings]
    versions = [TabVersion(_version_name(header[start]) if headings else "", header[start:], shared, [staves[0]])]
    for staff in staves[1:]:
        lines = staff.before[-MAX_HEADER_LINES:]
        headings = find_headings(lines)
        titles = [index for index in range(len(lines)) if _is_new_title(lines, index, title)]
        if headings or titles:
            staff.before = lines[min(headings[-1:] + titles[-1:]) :]
            name = _version_name(lines[(headings or titles)[-1]])
            versions.append(TabVersion(name, staff.before, shared if headings else [], []))
        versions[-1].staves.append(staff)
    return versions if len(versions) > 1 else [TabVersion("", header, [], staves)]


def _plain_words(line: str) -> str:
    """A line's words in lower case, without punctuation except a full stop before a number."""
    return " ".join(re.findall(r"\w+(?:\.(?= ?\d))?", line[:200].lower().replace("_", " ")))


def _version_name(heading: str) -> str:
    name = " ".join(heading.strip(" *=-_~#+:").split())
    return name[1:-1] if re.fullmatch(r"\[[^\[]*\]|\([^(]*\)", name) else name


def _names_passage(line: str) -> bool:
    """Whether a line is only the name of a passage, such as "Riff A"."""
    match = _PASSAGE.match(words := _plain_words(line))
    return bool(match and re.fullmatch(r"(?: \w{1,2})?", words[match.end() :]))


def _names_version(line: str, title: str) -> bool:
    """Whether a line is a heading such as "Version 2" or "Air, easy arrangement", and not a sentence or a credit."""
    text, words = line[:200].lower(), _plain_words(line)
    if numbered := _NUMBERED_VERSION.match(text):
        return not _names_passage(text[numbered.end() :].replace("solo", ""))  # here "solo" means unaccompanied
    rest = words.replace(title, "", 1).strip()
    is_credit = re.match(r"(?:transcription|arrangement) by", words) or _NOTICE.search(text)
    is_sentence = len(rest.split()) > MAX_HEADING_WORDS or _PROSE.search(rest)
    return not (is_credit or is_sentence or _PASSAGE.search(rest)) and bool(_VERSION.search(rest))


def _is_new_title(lines: list[str], index: int, title: str) -> bool:
    """Whether a line is a title. Lyrics and page headers repeat it too, so it needs a credit, a rule or a qualifier."""
    line, words = lines[index], _plain_words(lines[index])
    if _TITLE.match(line):
        return not re.search(r"\b(?:page|cont(?:inued|d)?)\b", words)
    if not title or not (words + " ").startswith(title + " ") or _PASSAGE.search(rest := words[len(title) :]):
        return False
    if any(map(_CREDIT.match, lines[max(index - 2, 0) : index + 4])):
        return True
    above = [other for other in lines[max(index - 2, 0) : index] if other][-1:]
    has_rule = any(map(_HORIZONTAL_RULE.fullmatch, [*above, *lines[index + 1 : index + 2]]))
    if not rest:
        return has_rule
    is_set_off = re.search(r" -|[(\[:]", line) or ("," in line and len(rest.split()) <= 3)
    is_qualified = _TITLE_QUALIFIER.search(rest) or (has_rule and not rest.strip().isdecimal())  # a page number is not
    return bool(is_set_off and is_qualified and not _PROSE.search(rest))
