"""Sound out, and song time from it.

Card time counts the seconds of sound that the card has played. A `Course` maps card time to song time, and the
audio process and the picture follow the same courses, so they cannot drift apart.
"""
