"""What a scene sees and gives. Everything here is plain data; docs/architecture.md explains the hooks."""
