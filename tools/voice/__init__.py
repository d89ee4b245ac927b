"""Makes the voice network's training corpus, and trains it. `docs/faces.md` has the commands."""
