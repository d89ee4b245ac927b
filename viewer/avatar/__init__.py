"""Users' own characters, whatever file they came from: rigs, expressions, spring bones and constraints."""
