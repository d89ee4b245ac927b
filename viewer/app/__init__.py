"""The application: the command line, the window and its panels, the kiosk, and the files kept between runs.

`launch` starts `cli`, which runs one of `commands`. `play` opens a `window.Window` on a `session.Session`, whose
`host.SceneHost` holds the current scene.
"""
