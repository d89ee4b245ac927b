"""The content that scenes share: figures, stages and diagrams, built on the contract in `viewer.scene`."""
