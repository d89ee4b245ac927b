"""The mocap player: plays takes to a song just as they were recorded, with tools for checking them."""
