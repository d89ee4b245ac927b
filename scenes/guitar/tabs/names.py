"""The titles and track names of binary formats, which state no encoding."""

from collections.abc import Iterable

from viewer.storage.files import decode_text


def decode_names(names: list[str], other_texts: Iterable[str]) -> list[str]:
    """All are decoded with one guess, which the file's other texts help to make. Each character given is a byte."""
    lines = [text.partition("\0")[0].replace("\n", " ") for text in [*names, *other_texts]]
    # The spaces are for a name that is cut short in the middle of a character to swallow.
    decoded = decode_text("   \n".join(lines).encode("latin_1")).split("\n")
    return [name.strip() for name in (decoded + [""] * len(names))[: len(names)]]
