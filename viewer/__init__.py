"""The host that every scene stands on. docs/architecture.md is the map."""
