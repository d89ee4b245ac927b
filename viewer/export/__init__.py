"""Pictures, video, sound and motion files from a built scene, with no window.

Start at `rendering.render_scene` or `motion.write_motion`. `offscreen` gives the pictures as arrays.
"""
