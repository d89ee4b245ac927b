"""What the text before a staff says of the piece: its title, tuning, capo, tempo and time signature."""

import re
from collections.abc import Iterable, Sequence

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.tabs.score import Meter

_PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11, "H": 11}
_NAMED_TUNINGS = {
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
    "eb standard": "Eb Ab Db Gb Bb Eb",
    "eb tuning": "Eb Ab Db Gb Bb Eb",
    "tuning eb": "Eb Ab Db Gb Bb Eb",
    "d standard": "D G C F A D",
}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_ROMANS = "i ii iii iv v vi vii viii ix x xi xii".split()  # noqa: SIM905
_NUMBERS = {word: number for words in (_ORDINALS, _ROMANS) for number, word in enumerate(words, 1)}
_NUMBER = rf"(\d\d?(?!\d)|(?:{'|'.join(_NUMBERS)})\b)(?:st|nd|rd|th)?"
_CAPO = re.compile(
    rf"(?<!da )(?<!no )\bcapo(?:tasto|dastre)?\W{{0,20}}(?:(?:on|at|in|the|fret)\W{{1,3}}){{0,3}}{_NUMBER}"
    rf"|{_NUMBER} fret capo"
)
_SIX_NOTES = re.compile(r"(?<![\w#])" + r"[-,\s]{0,3}".join([r"([A-Ha-h][#b]?)\d?"] * STRINGS) + r"(?![\w#])")
_STRING_TO = re.compile(
    r"(?:\b([1-6])(?:st|nd|rd|th)\b|\(([1-6])\)|\b(sixth|fifth|third|low e)\b|\b([356])(?= ?=))(?: string)?"
    r"(?: (?:is|must|should|be|tuned?|down|up|lowered|dropped))* ?(?:to|in|=|:) ?([a-g][#b]?)(?![\w#]| [a-z]{3})"
)
_STEP = r"(half|1/2|\u00bd|whole|full|one|1|two|2)[- ](?:a )?(step|tone|semitone)s?"
_STEPS_DOWN = re.compile(rf"{_STEP}[- ](?:down|lower|flat)|down (?:by )?(?:a |one )?{_STEP}")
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
_TEMPO_UNITS = {
    r"dotted (?:quarter|crotchet)|(?:\bq|\u2669)\. ?=": 1.5,
    r"dotted (?:half|minim)|\bh\. ?=": 3,
    r"eighth|quaver|\b8th note|(?:\be|\u266a) ?=": 0.5,
    r"half note|minim|\b(?:h|half) ?=": 2,
}
_TITLE = re.compile(r"\W*(?:title|song)\s*:\s*(\S.*)", re.IGNORECASE)
_NO_TITLE = re.compile(
    r"\[|(?:tuning|capo|tempo|time|key|intro|verse|chorus|riff|solo|gtr|tabbed|let ring|from:|date:|subject:|artist)\b"
    r"|.*(?:https?:|www\.|@|please note|tuning|step down|bpm| = )|(?:[A-G][#b]?(?:m|maj|sus|add|dim)?\d*\b[\s/]*)+$",
    re.IGNORECASE,
)


def title(lines: Sequence[str]) -> str:
    if named := next(filter(None, map(_TITLE.match, lines)), None):
        return named[1].strip()
    # Notices come in a box of # signs.
    texts = (line.strip(' *=-_~#"') for line in lines if not re.fullmatch(r"\s*#.*#", line))
    first = next((text for text in texts if re.search(r"[^\W\d_]{3}", text)), "")
    return "" if len(first) > 80 or _NO_TITLE.match(first) else " ".join(first.split())


def capo(lines: Sequence[str]) -> int:
    found = next(filter(None, (_CAPO.search(line.lower()) for line in lines)), None)
    word = (found[1] or found[2]) if found else "0"
    return _NUMBERS.get(word) or int(word)


def lets_ring(lines: Sequence[str]) -> bool:
    return any(
        re.match(r"\W*let (?:(?:all|the|it|notes|strings|chords) )*ring\b(?! ?[-.]{2})", it.lower()) for it in lines
    )


def meter(lines: Sequence[str]) -> Meter | None:
    for line in reversed(lines):
        if "/" in line and (found := _METER.search(line.lower())):
            count, unit = (int(group) for group in found.groups() if group)
            if 2 <= count <= 24:
                return count, unit
    return None


def tempo(lines: Sequence[str]) -> float | None:
    """In quarter notes a minute, which is what a mark means unless it names another note."""
    for line in map(str.lower, reversed(lines)):
        if (found := _TEMPO.search(line)) and 20 <= (count := float(found[found.lastindex or 0])) <= 400:
            return count * next((unit for name, unit in _TEMPO_UNITS.items() if re.search(name, line)), 1)
    return None


def tuning(lines: Sequence[str], labels: Sequence[str]) -> tuple[int, ...]:
    """Typists often label the strings as usual whatever the tuning, so only other labels count against the text."""
    labelled = _pitches(labels) if labels else STANDARD_TUNING
    if (spelt := _spelt_tuning(lines)) != STANDARD_TUNING:
        return spelt
    text = "\n".join(lines).lower()
    pitches = labelled if labelled != STANDARD_TUNING else _described_tuning(text)
    if pitches[0] == STANDARD_TUNING[0] and (down := _steps_down(text)):
        return tuple(pitch - down for pitch in pitches)
    return pitches


def states_tuning(lines: Sequence[str]) -> bool:
    return tuning(lines, []) != STANDARD_TUNING or any(
        re.search(r"\bstandard\b|\btuning\b", line.lower()) for line in lines
    )


def is_upside_down(labels: Sequence[str]) -> bool:
    return [label.upper() for label in labels[1:]] == list("ADGBE")


def _spelt_tuning(lines: Sequence[str]) -> tuple[int, ...]:
    """Six note names, from either end. Unless they follow the word "tuning", they might be chords."""
    for before, line in zip(["", *lines], lines, strict=False):
        is_announced = re.search(r"\btun(?:ing|ed?)\b|^gtr [ivx]+ \(", line.lower()) or re.search(
            r"tuning\W*$", before.lower()
        )
        for found in _SIX_NOTES.finditer(line):
            is_word = found[0].isalpha() and found[0][1:].islower() and found[0].lower() not in ("dadgad", "dadgbe")
            if (is_announced and not is_word) or found[0] in ("DADGAD", "DADGBE", "DADGBe"):
                return min(_pitches(found.groups()[::-1]), _pitches(found.groups()), key=_retuning)
    return STANDARD_TUNING


def _described_tuning(text: str) -> tuple[int, ...]:
    words = re.sub(r"[-: ]+", " ", text).replace("dropped", "drop")
    for name, notes in _NAMED_TUNINGS.items():
        # An open G is a string or a chord, unless the line speaks of tuning.
        context = r"(?=.*\btun)" if name.startswith("open") else ""
        if name in words and re.search(rf"(?m)^{context}.*(?<!not )\b{name}(?![\w#])", words):
            return _pitches(notes.split()[::-1])
    pitches = list(STANDARD_TUNING)
    for *names, note in _STRING_TO.findall(text):
        name = "".join(names)
        string = STRINGS if name == "low e" else _NUMBERS.get(name) or int(name)
        if abs((pitch := _nearest(note, STANDARD_TUNING[string - 1])) - STANDARD_TUNING[string - 1]) <= 4:
            pitches[string - 1] = pitch
    return tuple(pitches)


def _steps_down(text: str) -> int:
    """In semitones, if it is said of all the strings."""
    for line in text.splitlines():
        if (found := _STEPS_DOWN.search(line)) and not re.search(r"\bstring\b|\b6th\b|\bbend|\blow e\b", line):
            amount, unit = (group for group in found.groups() if group)
            count = 0.5 if amount in ("half", "1/2", "\u00bd") else 2 if amount in ("two", "2") else 1
            return round(count * (1 if unit == "semitone" else 2))
    return 0


def _pitches(names: Iterable[str]) -> tuple[int, ...]:
    return tuple(_nearest(name, usual) for name, usual in zip(names, STANDARD_TUNING, strict=True))


def _nearest(name: str, usual: int) -> int:
    """A string is let down by as much as a fifth, but would snap if raised as far."""
    pitch_class = _PITCH_CLASSES[name[0].upper()] + {"": 0, "#": 1, "b": -1}[name[1:]]
    return usual + (pitch_class - usual + 7) % 12 - 7


def _retuning(pitches: tuple[int, ...]) -> int:
    """How unlike the usual its intervals are."""
    shifts = sorted(pitch - usual for pitch, usual in zip(pitches, STANDARD_TUNING, strict=True))
    return sum(abs(shift - shifts[STRINGS // 2]) for shift in shifts)
