"""Extracts one dancer's 2D pose track from a video or from keypoint files, as a fixed camera would have seen it."""
