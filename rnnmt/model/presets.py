"""The named architectures. Training fits the size of `default` to the corpus and the budget."""

from rnnmt.config import ModelConfig

PRESETS = {
    "seq2seq": ModelConfig(decoder="luong", attention="none", cell="lstm", bidirectional=False),
    "rnnencdec": ModelConfig(decoder="bahdanau", attention="none", cell="gru", bidirectional=False),
    "rnnsearch": ModelConfig(decoder="bahdanau", attention="concat", cell="gru"),
    "luong": ModelConfig(decoder="luong", attention="general", cell="lstm", input_feeding=True),
    "default": ModelConfig(
        decoder="stacked", attention="dot", cell="lstm", decoder_layers=2, heads=4, diagonal=True, slots=6
    ),
}
