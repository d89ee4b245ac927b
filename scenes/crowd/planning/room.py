"""The room that people need, in metres from their hips. A search keeps a little more, which joining may use up."""

FROM_WALLS = 0.26
TO_PASS = 0.3  # from walls, when searching
TO_STAND = 0.33  # from walls, at a start or a goal, since an idle sways

FROM_PEOPLE = 0.5
TO_PASS_PEOPLE = 0.56
TO_STAND_APART = 0.6
