"""The definitions, in torch. Start with bahdanau.py or luong.py, which follow their papers."""
