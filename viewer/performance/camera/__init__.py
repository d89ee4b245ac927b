"""The camera work of a performance.

1. `blocking` samples where the performers are, and `suitability` scores how well each kind of shot would show them.
2. `rhythm` finds where cuts may fall, and `coverage` lists the setups for each passage, with their costs.
3. `planning` chooses the whole song's cuts and shots, in the terms of `shots`.
4. `framing` turns one shot into a camera move, and `live` does so for performers whose future is unknown.
5. `director` joins these, and lays the user's edits over its plan. `editing` makes those edits, for the `panel`.
"""
