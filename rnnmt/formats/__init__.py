"""Other tools' file formats, a module for each."""
