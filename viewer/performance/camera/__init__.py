"""The camera work of a performance.

1. `blocking` samples where the performers are, and `suitability` scores how well each kind of shot would show them.
2. `planning` chooses the whole song's shots and cuts, in the terms of `shots`.
3. `framing` turns one shot into a camera move, and `live` does so for performers whose future is unknown.
4. `director` joins these, and lays the user's edits over its plan. `editing` makes those edits, for the `panel`.
"""
