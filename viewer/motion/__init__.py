"""Skeletal animation: clips, IK, foot locking, blending, retargeting, motion graphs and mocap files."""
