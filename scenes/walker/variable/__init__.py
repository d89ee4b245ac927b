"""Variable resolution discretisation (Munos and Moore 1999): a value function whose cells are split where it matters.

`kdtree`, `solver` and `refinement` know only a `solver.ControlProblem`. `steering` and `car` are two of those.
"""
