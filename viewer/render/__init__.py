"""From a `Frame` to pixels, on OpenGL 3.3 core. One renderer serves the window, stills and video."""
