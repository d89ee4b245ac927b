"""The kiosk: an unattended show, and the supervisor that keeps it running. docs/kiosk.md is its manual."""
