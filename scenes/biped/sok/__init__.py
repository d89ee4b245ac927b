"""Sok, Kim and Lee (2007): mocap is rectified until a planar body can follow it, and a policy is learned from that."""
