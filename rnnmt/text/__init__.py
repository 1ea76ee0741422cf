"""Reading, cleaning and cutting text. Nothing here imports torch."""
