"""Beatstage's own scores, moves and shapes."""

from pathlib import Path

ASSETS = Path(__file__).parent
