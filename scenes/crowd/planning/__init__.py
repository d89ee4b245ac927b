"""From a scenario and a motion graph to a plan, after Sung, Kovar and Gleicher 2005."""
