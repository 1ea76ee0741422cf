"""Word links: the lexical table, the aligner, symmetrisation and the error rate."""
