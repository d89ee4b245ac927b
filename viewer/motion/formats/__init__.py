"""Readers and writers of motion files. `viewer.motion.take.load_take` chooses among the readers."""
