"""The prepared corpus: filtering, the data folder and batches."""
