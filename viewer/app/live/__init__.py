"""Live mocap in the window: listening, sending, and recording against the song."""
