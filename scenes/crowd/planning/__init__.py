"""Goal-directed motion synthesis for crowds (Sung, Kovar and Gleicher 2005): from a scenario to a `CrowdPlan`.

`constraints` divides each person's goals into trips. `roadmap` gives a trip's waypoints, and `fine_planning` its clips,
by joining two motions from `greedy_search`. `trips` times those clips and tests them with `collision`. `planner`, the
entry point, decides who is planned next.
"""
