"""Training: settings, loss, optimiser, schedule, validation, checkpoints and the loop."""
