"""Live mocap: from packets to poses, and back. docs/live.md is its manual."""
