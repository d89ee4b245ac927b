"""The guitar scene: two hands that play any tab, after Handrix (ElKoura and Singh 2003).

`tabs` reads a file into a `piece`, `fingering` chooses its fingers, and `hand` animates them. `performance` runs these
steps when the scene is built, and `drawing` shows the result.
"""
