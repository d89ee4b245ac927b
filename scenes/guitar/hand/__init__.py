"""An anatomical hand: its bones, its skin, and the poses that fret and pick."""
