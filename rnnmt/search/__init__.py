"""Searches, and the constraints that they share. They know a model only as a `backend.Backend`."""
