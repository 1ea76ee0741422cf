"""Figures. Importing anything here imports matplotlib."""
