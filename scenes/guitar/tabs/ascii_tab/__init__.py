"""Reads ASCII tabs, which players type as text and which follow no standard. `reader` runs the steps in order."""
