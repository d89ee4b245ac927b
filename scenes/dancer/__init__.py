"""The dancer: choreographs any song from a library of motion. docs/dancer.md describes the method."""
