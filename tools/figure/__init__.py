"""Models the figures in assets/figures. `python -m tools.figure` writes a VRM file for each look in `looks/`.

Lengths are millimetres and angles are degrees throughout, which keeps the tables readable; `vrm` converts to
metres. The figure stands in a T-pose on y = 0 and faces +Z. An azimuth runs from the front (0) to its left (90, at +X).
Whatever comes in pairs is modelled on the left and mirrored.
"""
