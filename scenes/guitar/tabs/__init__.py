"""Readers of tabs and scores. The entry points are in `reading`.

Each format's module parses a file into a `score.TabScore`, the music as written, which `timing.build_piece` turns into
a `Piece`, the music as played. A table of notes is already in seconds, so it skips the score.
"""

FORMAT_BY_SUFFIX = {
    **dict.fromkeys((".txt", ".tab", ".tsv", ".csv"), "text"),
    **dict.fromkeys((".gp3", ".gp4", ".gp5"), "guitar pro"),
    **dict.fromkeys((".mid", ".midi"), "midi"),
    **dict.fromkeys((".musicxml", ".xml"), "xml"),
    **dict.fromkeys((".gp", ".mxl"), "zipped xml"),
}
TAB_SUFFIXES = (*FORMAT_BY_SUFFIX, ".gpx")  # a .gpx file is opened only to tell the user how to convert it
