"""What the player, the dancer and scripts share to make a video: a cast, faces, stages, backgrounds and a director."""
