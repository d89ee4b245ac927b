"""The jellyfish: tracked motion as an underwater ballet. docs/jellyfish.md describes the method."""
