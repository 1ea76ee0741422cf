"""The networks, their faster forms for decoding, and the model folder."""
