"""The mocap player: takes performed to a song, with tools for checking them."""
