"""The dancer: choreographs any song from a library of motion. `dance` has the pipeline; see also docs/dancer.md."""
