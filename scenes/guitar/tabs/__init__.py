"""Readers of tabs and scores. `scenes.guitar.tabs.reading` chooses among them."""

TEXT_SUFFIXES = (".txt", ".tab", ".tsv", ".csv")
GUITAR_PRO_SUFFIXES = (".gp3", ".gp4", ".gp5")
MIDI_SUFFIXES = (".mid", ".midi")
XML_SUFFIXES = (".musicxml", ".xml")
ZIPPED_SUFFIXES = (".gp", ".mxl")
TAB_SUFFIXES = (*TEXT_SUFFIXES, *GUITAR_PRO_SUFFIXES, *MIDI_SUFFIXES, *XML_SUFFIXES, *ZIPPED_SUFFIXES, ".gpx")
