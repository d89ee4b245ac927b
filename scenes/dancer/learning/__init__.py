"""Learns, from pairs of dance and music, to predict motion features from audio features."""
