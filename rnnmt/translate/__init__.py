"""Raw text to raw text. Start with translator.py, then pipeline.py."""
