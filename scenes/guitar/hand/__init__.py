"""An anatomical hand: its bones, inverse kinematics and skin, and the motions that fret and pick.

Digits are numbered from 0, the index finger, to 4, the thumb. A note's `finger` is one more, since it counts from 1.
"""
