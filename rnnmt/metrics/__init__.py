"""Translation scores and their significance. Nothing here imports torch."""
