"""Chooses the strings, frets and fingers that a piece is played with."""
