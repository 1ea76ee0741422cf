"""Searches over one stepper interface; none of them knows an architecture."""
