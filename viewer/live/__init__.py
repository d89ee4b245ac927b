"""Live mocap: the VMC and mocopi protocols, jitter buffering and recording. docs/live.md is its manual."""
