"""Fits the beat network in assets/beat_network.npz. docs/beats.md gives the commands."""
