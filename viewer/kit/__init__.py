"""The content that scenes share: figures, stages, plants and diagrams, built on the contract in `viewer.scene`."""
