"""Audio output, and the song time that follows from it. docs/playback.md describes the design.

Device time counts the seconds of audio that the output device has played. A `TimeMapping` converts it to song time.
The audio process and the picture use the same mappings, so they cannot drift apart.
"""
