"""Chooses the string, fret and finger of each note. `search.finger_piece` is the entry point; see docs/fingering.md.

Fingers are numbered from 1, the index. A chord shape is a fret for each string, and a grip is a finger for each string,
or 0; both start with string 1. A position, as guitarists use the word, is the fret that the index finger lies over.
"""
