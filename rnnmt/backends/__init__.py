"""What runs a model. choose.py decides which; search/backend.py says what each must do."""
