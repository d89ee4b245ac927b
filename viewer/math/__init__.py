"""Maths that knows nothing of skeletons: quaternions, the ground plane, and filters."""
