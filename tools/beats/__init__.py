"""Makes the beat tracker's training corpus, and trains its networks. `docs/beats.md` has the commands."""
